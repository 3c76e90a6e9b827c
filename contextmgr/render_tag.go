package contextmgr

import (
	"slices"
	"strconv"

	"github.com/winnow/winnow/internal/view/markup"
)

// tagger labels the messages of one view, in their order.
type tagger struct {
	*renderer
	all bool // every tag is written, however long the view

	// carried holds the tags of messages that had no place for their own.
	carried string

	// The widths of the numbers in the last tag that was only counted, and its count.
	widths     [3]int
	lineTokens int
}

// tag returns the parts of an entry that comes after before tokens, with its tag and
// any that were carried over, or nil if it gets none. It also returns its count.
func (g *tagger) tag(e *entry, before int) (tagged []Part, tokens int) {
	tokens = g.counter.entry(e)
	// A view of twice the budget is never sent, so from there on the tag is counted
	// apart, and the text neither counted again nor, unless it is wanted, copied.
	if before+tokens > 2*g.budget.counted {
		added := g.countTag(e, tokens, before+tokens)
		if g.all {
			t := g.write(e, tokens, before)
			tagged, g.carried = t.parts, t.passed
		}
		return tagged, tokens + added
	}
	t := e.tagged
	if t == nil || t.probe != g.counter.probe || t.before != before || t.carried != g.carried {
		g.checkpoint()
		if t = g.write(e, tokens, before); t.passed == "" {
			t.tokens = g.counter.message(e.shownWith(t.parts))
		}
		e.tagged = t
	}
	g.carried = t.passed
	return t.parts, t.tokens
}

func (g *tagger) write(e *entry, tokens, before int) *tagCache {
	t, m := &tagCache{probe: g.counter.probe, before: before, carried: g.carried, tokens: tokens}, e.current()
	line := func(total int) string {
		return g.carried + markup.Tag(int(e.msg.ID), e.scale.size(tokens), e.scale.total(total))
	}
	part := taggablePart(m)
	if part < 0 {
		t.passed = line(before + tokens)
		return t
	}
	t.tokens += g.counter.Count(line(before + tokens))
	t.parts = slices.Clone(m.Parts)
	t.parts[part].Text = line(before+t.tokens) + t.parts[part].Text
	return t
}

// shownWith returns the entry's current form, with its tagged parts if it has any.
func (e *entry) shownWith(tagged []Part) Message {
	if tagged == nil {
		return e.current()
	}
	m := e.message()
	m.Parts, m.Edited = tagged, true
	return m
}

// countTag returns what an entry's tag would add, and the first time also those
// carried over from the exact part of the view.
// Tags whose numbers are as wide are taken to cost the same.
func (g *tagger) countTag(e *entry, tokens, total int) int {
	carried := 0
	if g.widths == [3]int{} && g.carried != "" {
		carried = g.counter.Count(g.carried)
	}
	id, size, tally := int(e.msg.ID), e.scale.size(tokens), e.scale.total(total)
	if widths := [...]int{digits(id), digits(size), digits(tally)}; widths != g.widths {
		g.widths, g.lineTokens = widths, g.counter.Count(markup.Tag(id, size, tally))
	}
	return g.lineTokens + carried
}

func digits(n int) int {
	var buffer [20]byte
	return len(strconv.AppendInt(buffer[:0], int64(n), 10))
}

// taggablePart returns the part to put a tag in, or -1. A message with
// reasoning takes none, since signatures may cover the text around them.
func taggablePart(m Message) int {
	if m.has(PartReasoning) {
		return -1
	}
	return slices.IndexFunc(m.Parts, func(p Part) bool {
		return !p.Sealed && (p.Kind == PartToolResult && m.Role != RoleAssistant || p.Kind == PartText && p.Text != "")
	})
}
