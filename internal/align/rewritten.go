package align

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// change is what a client has done to a message that it keeps.
type change int

const (
	unrelated change = iota // it is another message
	restated                // it says the same, with other call IDs or as a reference
	shortened               // it holds less of a tool's output
)

func (g Aligner) changeOf(m message.Message, e *history.Entry) change {
	switch {
	case m.Role != e.Msg.Role || e.Blank || content.OtherSpeaker(&m, new(e.Message())):
		return unrelated
	case content.SameButForCallIDs(m, e.Message()) || refersTo(m, e.Message()) || e.Msg.ID == g.Status.Reply && SameReply(m, e.Message()):
		return restated
	case g.shortens(m, e.Message()) && !pointsTo(m, e.Msg.ID):
		return shortened
	}
	return unrelated
}

// SameReply reports whether m is what a client has kept of a reply.
func SameReply(m, reply message.Message) bool {
	if content.Has(m, message.PartOpaque) || content.Has(m, message.PartMedia) {
		return content.SameButForCallIDs(m, reply) || refersTo(m, reply)
	}
	return !m.Empty() && content.ReplyDigest(m) == content.ReplyDigest(reply)
}

// refersTo reports whether m names items of the reply, and otherwise holds only
// what the reply does.
func refersTo(m, reply message.Message) bool {
	isReference := func(p message.Part) bool { return p.Kind == message.PartOpaque && p.Name == content.Reference }
	if !slices.ContainsFunc(m.Parts, isReference) || slices.ContainsFunc(reply.Parts, isReference) {
		return false
	}
	return !slices.ContainsFunc(m.Parts, func(p message.Part) bool {
		if isReference(p) {
			return p.CallID == "" || !strings.Contains(reply.Native, `"`+p.CallID+`"`)
		}
		own := content.ReplyDigest(message.Message{Parts: []message.Part{p}})
		return !slices.ContainsFunc(reply.Parts, func(q message.Part) bool {
			return p.Kind == q.Kind && own == content.ReplyDigest(message.Message{Parts: []message.Part{q}})
		})
	})
}
