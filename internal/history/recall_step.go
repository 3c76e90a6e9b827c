package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// A recall step is a reply that calls the transport's own tool, and one message with
// those calls' results. The client sees neither. It gets one reply, its copy, for a
// run of such steps and the reply that ends them, which may be a step that calls
// the client's tools as well.

// CallsOwnTool reports whether p is a call that the client never saw.
func (e *Entry) CallsOwnTool(p message.Part) bool {
	return e.Marks().OwnTool != "" && p.Kind == message.PartToolCall && slices.Contains(strings.Fields(string(e.Marks().OwnTool)), p.Name)
}

// IsOwnResult goes by the message before, since an erased result keeps no mark.
func (s *Snapshot) IsOwnResult(e *Entry) bool {
	return e.Index > 0 && s.Entries[e.Index-1].Marks().OwnTool != "" && e.Msg.AnswersCall()
}

// LeadsOn reports whether e is part of a step that more of the reply follows.
func (s *Snapshot) LeadsOn(e *Entry) bool {
	if s.IsOwnResult(e) {
		e = s.Entries[e.Index-1]
	}
	return e.Marks().OwnTool != "" && e.Marks().Copy == 0
}

// JoinedReply returns what the client was given for last and the steps that lead to it.
func (s *Snapshot) JoinedReply(last *Entry) message.Message {
	first := last.Index
	for first > 0 && s.LeadsOn(s.Entries[first-1]) {
		first--
	}
	joined := message.Message{Role: message.RoleAssistant}
	for _, e := range append(slices.Clone(s.Entries[first:last.Index]), last) {
		if e.Msg.Role != message.RoleAssistant {
			continue
		}
		joined.Native += e.Msg.Native
		for _, p := range e.Msg.Parts {
			if p.Sealed = false; !e.CallsOwnTool(p) {
				joined.Parts = append(joined.Parts, p)
			}
		}
	}
	return joined
}

// MarkRecallStep notes what part an entry that is about to be appended plays in a recall
// step. Strip gives a reply as the client gets it.
func (s *Snapshot) MarkRecallStep(e *Entry, strip func(message.Message) message.Message) {
	e.Index = len(s.Entries)
	ownTool := e.Marks().OwnTool
	isClientCall := func(p message.Part) bool { return p.Kind == message.PartToolCall && !e.CallsOwnTool(p) }
	switch {
	case s.IsOwnResult(e):
		e.Optional = true
	case e.Msg.Role != message.RoleAssistant:
	case ownTool != "" && !slices.ContainsFunc(e.Msg.Parts, isClientCall):
		e.Optional = true
	case ownTool != "" || e.Index > 0 && s.LeadsOn(s.Entries[e.Index-1]):
		e.SetMarks(RecallMarks{OwnTool: ownTool, Copy: content.DigestOf(strip(s.JoinedReply(e)))})
	}
}

// WithoutLatestReply returns the log's last entries, less a reply that no history
// has held yet and its recall steps.
func (s *Snapshot) WithoutLatestReply(entries []*Entry) []*Entry {
	n := len(entries)
	if n > 0 && s.IsOwnResult(entries[n-1]) {
		n--
	}
	if n > 0 && (entries[n-1].Msg.ID == s.Status.Reply || entries[n-1].Marks().Copy != 0) {
		n--
	}
	for n > 0 && s.LeadsOn(entries[n-1]) {
		n--
	}
	return entries[:n]
}

// clientDigest identifies the entry as a history will hold it.
func (e *Entry) clientDigest() content.Digest {
	return cmp.Or(e.Marks().Copy, content.DigestOf(content.WithoutTags(e.Message())))
}

// unmanagedSize is what the entry would add to a request with no Winnow.
func (e *Entry) unmanagedSize() int {
	if e.Optional {
		return 0
	}
	return e.Size
}
