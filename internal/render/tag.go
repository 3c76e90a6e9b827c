package render

import (
	"slices"
	"strconv"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/markup"
)

// tagger labels the messages of one view, in their order.
type tagger struct {
	*Renderer
	all bool // every tag is written, however long the view

	// carried holds the tags of messages that had no place for their own.
	carried string

	// The widths of the numbers in the last tag that was only counted, and its count.
	widths     [3]int
	lineTokens int
}

// tag returns the parts of an entry that comes after before tokens, with its tag and
// any that were carried over, or nil if it gets none. It also returns its count.
func (g *tagger) tag(e *history.Entry, before int) (tagged []message.Part, tokens int) {
	tokens = g.Counter.Entry(e)
	// A view of twice the budget is never sent, so from there on the tag is counted
	// apart, and the text neither counted again nor, unless it is wanted, copied.
	if before+tokens > 2*g.Budget.Counted {
		added := g.countTag(e, tokens, before+tokens)
		if g.all {
			t := g.write(e, tokens, before)
			tagged, g.carried = t.Parts, t.Passed
		}
		return tagged, tokens + added
	}
	t := e.Tagged
	if t == nil || t.Fingerprint != g.Counter.Fingerprint || t.Before != before || t.Carried != g.carried+g.ask(e) || t.Parts == nil && t.Tokens != tokens {
		g.Checkpoint()
		if t = g.write(e, tokens, before); t.Parts != nil {
			t.Tokens = g.Counter.Message(shownWith(e, t.Parts))
		}
		e.Tagged = t
	}
	g.carried = t.Passed
	return t.Parts, t.Tokens
}

// ask returns the line that follows an entry's tag, if it has one.
func (g *tagger) ask(e *history.Entry) string {
	if e.Msg.ID == g.Status.AskedIn {
		return markup.Ask
	}
	return ""
}

func (g *tagger) write(e *history.Entry, tokens, before int) *history.TagCache {
	t, m := &history.TagCache{Fingerprint: g.Counter.Fingerprint, Before: before, Carried: g.carried + g.ask(e), Tokens: tokens}, e.Current()
	line := func(total int) string {
		return g.carried + markup.Tag(int(e.Msg.ID), e.Scale.Size(tokens), e.Scale.Total(total)) + g.ask(e)
	}
	part := taggablePart(m)
	if part < 0 {
		// One that is asked only before an edit names results and ranges, and needs no
		// more, unless a reply is large enough to be worth naming alone.
		const large = 500
		if !g.AsksOnce() || g.ask(e) != "" || tokens >= large {
			t.Passed = line(before + tokens)
		}
		return t
	}
	t.Tokens += g.Counter.Count(line(before + tokens))
	t.Parts = slices.Clone(m.Parts)
	t.Parts[part].Text = line(before+t.Tokens) + t.Parts[part].Text
	return t
}

// shownWith returns the entry's current form, with its tagged parts if it has any.
func shownWith(e *history.Entry, tagged []message.Part) message.Message {
	if tagged == nil {
		return e.Current()
	}
	m := e.Message()
	m.Parts, m.Edited = tagged, true
	return m
}

// countTag returns what an entry's tag would add, and the first time also those
// carried over from the exact part of the view.
// Tags whose numbers are as wide are taken to cost the same.
func (g *tagger) countTag(e *history.Entry, tokens, total int) int {
	carried := 0
	if g.widths == [3]int{} && g.carried != "" {
		carried = g.Counter.Count(g.carried)
	}
	id, size, tally := int(e.Msg.ID), e.Scale.Size(tokens), e.Scale.Total(total)
	if widths := [...]int{digits(id), digits(size), digits(tally)}; widths != g.widths {
		g.widths, g.lineTokens = widths, g.Counter.Count(markup.Tag(id, size, tally))
	}
	return g.lineTokens + carried
}

func digits(n int) int {
	var buffer [20]byte
	return len(strconv.AppendInt(buffer[:0], int64(n), 10))
}

// taggablePart returns the part to put a tag in, or -1. A message with
// reasoning takes none, since signatures may cover the text around them.
func taggablePart(m message.Message) int {
	if content.Has(m, message.PartReasoning) {
		return -1
	}
	return slices.IndexFunc(m.Parts, func(p message.Part) bool {
		return !p.Sealed && (p.Kind == message.PartToolResult && m.Role != message.RoleAssistant || p.Kind == message.PartText && p.Text != "")
	})
}
