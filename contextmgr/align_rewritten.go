package contextmgr

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/link"
)

// change is what a client has done to a message that it keeps.
type change int

const (
	unrelated change = iota // it is another message
	restated                // it says the same, with other call IDs or as a reference
	shortened               // it holds less of a tool's output
)

func (g aligner) changeOf(m Message, e *entry) change {
	switch {
	case m.Role != e.msg.Role || e.Blank || otherSpeaker(&m, new(e.message())):
		return unrelated
	case sameButForCallIDs(m, e.message()) || refersTo(m, e.message()) || e.msg.ID == g.status.Reply && sameReply(m, e.message()):
		return restated
	case g.shortens(m, e.message()) && !pointsTo(m, e.msg.ID):
		return shortened
	}
	return unrelated
}

// sameReply reports whether m is what a client has kept of a reply.
func sameReply(m, reply Message) bool {
	if m.has(PartOpaque) || m.has(PartMedia) {
		return sameButForCallIDs(m, reply) || refersTo(m, reply)
	}
	return !m.Empty() && replyDigest(m) == replyDigest(reply)
}

// refersTo reports whether m names items of the reply, and otherwise holds only
// what the reply does.
func refersTo(m, reply Message) bool {
	isReference := func(p Part) bool { return p.Kind == PartOpaque && p.Name == link.Reference }
	if !slices.ContainsFunc(m.Parts, isReference) || slices.ContainsFunc(reply.Parts, isReference) {
		return false
	}
	return !slices.ContainsFunc(m.Parts, func(p Part) bool {
		if isReference(p) {
			return p.CallID == "" || !strings.Contains(reply.Native, `"`+p.CallID+`"`)
		}
		own := replyDigest(Message{Parts: []Part{p}})
		return !slices.ContainsFunc(reply.Parts, func(q Part) bool {
			return p.Kind == q.Kind && own == replyDigest(Message{Parts: []Part{q}})
		})
	})
}

// departure describes where a history parts from the log.
func (g aligner) departure(a alignment, system, body []Message) link.Departure {
	d := link.Departure{Shared: len(system) + a.shared, Exact: len(system) + a.exact, Erased: g.status.Labels[link.ErasureLabel] != ""}
	d.OtherPrompt = g.otherPrompt
	lost := g.withoutLatestReply(g.beyond(a))
	if d.Loses = len(lost) > 0; !d.Loses {
		return d
	}
	rest := body[a.shared:]
	movedOn := len(rest) > len(lost) || slices.ContainsFunc(rest, func(m Message) bool { return m.Role == RoleAssistant })
	d.Closing = movedOn && !slices.ContainsFunc(lost, func(e *entry) bool { return e.msg.Role == RoleAssistant })

	// A request for a title may quote the opening, under a prompt of its own.
	samePrompt := g.hasPrompt(system)
	d.Related = !d.Closing && (samePrompt || 2*len(body) >= len(g.entries)) && g.sharesExchange(a, body)
	if len(rest) > 0 && samePrompt && (a.cleared && lost[0].marks().OwnTool != "" || isMasked(g.clean(rest[0]), lost[0].message())) {
		newest := lost[len(lost)-1].message()
		d.Redacts = slices.ContainsFunc(rest[min(1, len(lost)-1):], func(m Message) bool { return sameContent(m, newest) || isMasked(m, newest) })
	}
	return d
}

func (g aligner) hasPrompt(system []Message) bool {
	return slices.EqualFunc(system, g.head, func(m Message, e *entry) bool {
		return sameContent(g.unmark(m), g.unmark(e.message()))
	})
}

// sharesExchange reports whether the history holds any reply of the log's, together
// with the message that it answers.
func (g aligner) sharesExchange(a alignment, body []Message) bool {
	exchanges := map[[2]digest]bool{}
	for i := 1; i < len(body); i++ {
		if body[i].Role != RoleAssistant {
			continue
		}
		if i < a.shared {
			return true
		}
		exchanges[[2]digest{contentDigest(g.clean(body[i-1])), contentDigest(g.clean(body[i]))}] = true
	}
	for i := 1; i < len(g.entries) && len(exchanges) > 0; i++ {
		if m := g.entries[i].message(); m.Role == RoleAssistant && exchanges[[2]digest{contentDigest(g.entries[i-1].message()), contentDigest(m)}] {
			return true
		}
	}
	return false
}
