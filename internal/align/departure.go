package align

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// Departure says where a history parts from a log. Its counts include the system prompt.
type Departure struct {
	// Shared is how many of the history's first messages the log holds, and Exact how
	// many come before any that the client has rewritten.
	Shared, Exact int

	// Last is the log's message at which those end, or zero. Beyond is how many the log
	// has after it, and OnlyReply says that they are just the latest reply.
	Last      message.ID
	Beyond    int
	OnlyReply bool

	// Loses says that the log would give up messages, more than a reply. Closing
	// says that they only closed the last request, and the history has moved on.
	Loses, Closing bool

	// Erased says that the log has lost messages, so that a history which seems to
	// go on from it may be a fork's.
	Erased bool

	// Related says that the history is the log's own, with messages changed or taken out.
	Related bool

	// Redacts says that the history is the log's own, with text masked.
	Redacts bool

	// OtherPrompt says that the history is Unnamed, and that its system prompt or its
	// tools are not the log's.
	OtherPrompt bool
}

// Departure describes where a history parts from the log.
func (g Aligner) Departure(a Alignment, system, body []message.Message) Departure {
	d := Departure{Shared: len(system) + a.Shared, Exact: len(system) + a.exact, Erased: g.Status.LastErasure().Number > 0}
	d.OtherPrompt, d.Last, d.Beyond, d.OnlyReply = g.OtherPrompt, a.Last, len(g.beyond(a)), g.lacksOnlyReply(a)
	lost := g.WithoutLatestReply(g.beyond(a))
	if d.Loses = len(lost) > 0; !d.Loses {
		return d
	}
	rest := body[a.Shared:]
	movedOn := len(rest) > len(lost) || slices.ContainsFunc(rest, func(m message.Message) bool { return m.Role == message.RoleAssistant })
	d.Closing = movedOn && !slices.ContainsFunc(lost, func(e *history.Entry) bool { return e.Msg.Role == message.RoleAssistant })

	// A request for a title may quote the opening, under a prompt of its own.
	samePrompt := g.HasPrompt(system)
	d.Related = !d.Closing && (samePrompt || 2*len(body) >= len(g.Entries)) && g.sharesExchange(a, body)
	if len(rest) > 0 && samePrompt && (a.Cleared && lost[0].Marks().OwnTool != "" || IsMasked(g.Clean(rest[0]), lost[0].Message())) {
		newest := lost[len(lost)-1].Message()
		d.Redacts = slices.ContainsFunc(rest[min(1, len(lost)-1):], func(m message.Message) bool { return content.Same(m, newest) || IsMasked(m, newest) })
	}
	return d
}

// HasPrompt reports whether system is the log's system prompt, apart from our markup.
func (g Aligner) HasPrompt(system []message.Message) bool {
	return slices.EqualFunc(system, g.Head, func(m message.Message, e *history.Entry) bool {
		return content.Same(g.Unmark(m), g.Unmark(e.Message()))
	})
}

// sharesExchange reports whether the history holds any reply of the log's, together
// with the message that it answers.
func (g Aligner) sharesExchange(a Alignment, body []message.Message) bool {
	exchanges := map[[2]content.Digest]bool{}
	for i := 1; i < len(body); i++ {
		if body[i].Role != message.RoleAssistant {
			continue
		}
		if i < a.Shared {
			return true
		}
		exchanges[[2]content.Digest{content.DigestOf(g.Clean(body[i-1])), content.DigestOf(g.Clean(body[i]))}] = true
	}
	for i := 1; i < len(g.Entries) && len(exchanges) > 0; i++ {
		if m := g.Entries[i].Message(); m.Role == message.RoleAssistant && exchanges[[2]content.Digest{content.DigestOf(g.Entries[i-1].Message()), content.DigestOf(m)}] {
			return true
		}
	}
	return false
}
