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

// tag returns an entry that comes after before tokens, with its tag and any that
// were carried over, and its count.
func (g *tagger) tag(e *entry, before int) (Message, int) {
	tokens := g.counter.entry(e)
	// A view of twice the budget is never sent, so from there on the tag is counted
	// apart, and the text neither counted again nor, unless it is wanted, copied.
	if before+tokens > 2*g.budget.counted {
		msg, added := e.current(), g.countTag(e, tokens, before+tokens)
		if g.all {
			t := g.write(e, tokens, before)
			msg, g.carried = t.msg, t.passed
		}
		return msg, tokens + added
	}
	t := e.tagged
	if t == nil || t.probe != g.counter.probe || t.before != before || t.carried != g.carried {
		if t = g.write(e, tokens, before); t.passed == "" {
			t.tokens = g.counter.message(t.msg)
		}
		e.tagged = t
	}
	g.carried = t.passed
	return t.msg, t.tokens
}

func (g *tagger) write(e *entry, tokens, before int) *tagCache {
	t := &tagCache{probe: g.counter.probe, before: before, carried: g.carried, msg: e.current(), tokens: tokens}
	line := func(total int) string {
		return g.carried + markup.Tag(int(e.msg.ID), e.scale.size(tokens), e.scale.total(total))
	}
	part := taggablePart(t.msg)
	if part < 0 {
		t.passed = line(before + tokens)
		return t
	}
	t.tokens += g.counter.Count(line(before + tokens))
	t.msg.Parts, t.msg.Edited = slices.Clone(t.msg.Parts), true
	t.msg.Parts[part].Text = line(before+t.tokens) + t.msg.Parts[part].Text
	return t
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
