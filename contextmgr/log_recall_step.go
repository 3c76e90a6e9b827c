package contextmgr

import (
	"cmp"
	"slices"
)

// A recall step is a reply that calls the transport's own tool, and one message with
// those calls' results. The client sees neither. It gets one reply, its copy, for a
// run of such steps and the reply that ends them, which may be a step that calls
// the client's tools as well.

// callsOwnTool reports whether p is a call that the client never saw.
func (e *entry) callsOwnTool(p Part) bool {
	return e.marks().OwnTool != "" && p.Kind == PartToolCall && p.Name == string(e.marks().OwnTool)
}

// isOwnResult goes by the message before, since an erased result keeps no mark.
func (s *snapshot) isOwnResult(e *entry) bool {
	return e.index > 0 && s.entries[e.index-1].marks().OwnTool != "" && e.msg.answersCall()
}

// leadsOn reports whether e is part of a step that more of the reply follows.
func (s *snapshot) leadsOn(e *entry) bool {
	if s.isOwnResult(e) {
		e = s.entries[e.index-1]
	}
	return e.marks().OwnTool != "" && e.marks().Copy == 0
}

// joinedReply returns what the client was given for last, were it at index.
func (s *snapshot) joinedReply(last *entry, index int) Message {
	first := index
	for first > 0 && s.leadsOn(s.entries[first-1]) {
		first--
	}
	joined := Message{Role: RoleAssistant}
	for _, e := range append(slices.Clone(s.entries[first:index]), last) {
		if e.msg.Role != RoleAssistant {
			continue
		}
		joined.Native += e.msg.Native
		for _, p := range e.msg.Parts {
			if p.Sealed = false; !e.callsOwnTool(p) {
				joined.Parts = append(joined.Parts, p)
			}
		}
	}
	return joined
}

// withoutLatestReply returns the log's last entries, less a reply that no history
// has held yet and its recall steps.
func (s *snapshot) withoutLatestReply(entries []*entry) []*entry {
	n := len(entries)
	if n > 0 && s.isOwnResult(entries[n-1]) {
		n--
	}
	if n > 0 && (entries[n-1].msg.ID == s.status.Reply || entries[n-1].marks().Copy != 0) {
		n--
	}
	for n > 0 && s.leadsOn(entries[n-1]) {
		n--
	}
	return entries[:n]
}

// eraseWithCopies is applyErase, but knows a reply that ended recall steps by the
// client's copy, which is what a history will hold.
func (l *log) eraseWithCopies(messages []ID) {
	copies := map[ID]digest{}
	for _, id := range messages {
		if e := find(l.entries, id); e != nil {
			copies[id] = e.marks().Copy
		}
	}
	l.applyErase(messages)
	for i, x := range l.erasures {
		l.erasures[i].Digest = cmp.Or(copies[x.Message], x.Digest)
	}
}

// unmanagedSize is what the entry would add to a request with no Winnow.
func (e *entry) unmanagedSize() int {
	if e.Optional {
		return 0
	}
	return e.size
}
