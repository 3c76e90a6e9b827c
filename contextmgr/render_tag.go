package contextmgr

import (
	"slices"

	"github.com/winnow/winnow/internal/view/markup"
)

// tag labels an entry that comes after before tokens. It also takes the tags
// carried over from messages that had no place for their own.
func (r *renderer) tag(e *entry, before int, carried string) *tagCache {
	tokens := r.counter.entry(e)
	// A view of twice the budget is never sent, so from there on the tag is
	// counted apart, and the text not again.
	exact := before+tokens <= 2*r.budget.counted
	if t := e.tagged; exact && t != nil && t.probe == r.counter.probe && t.before == before && t.carried == carried {
		return t
	}
	t := &tagCache{probe: r.counter.probe, before: before, carried: carried, msg: e.current(), tokens: tokens}
	line := func(total int) string {
		return carried + markup.Tag(int(e.msg.ID), e.scale.size(tokens), e.scale.total(total))
	}
	part := taggablePart(t.msg)
	if part < 0 {
		t.passed, e.tagged = line(before+tokens), t
		return t
	}
	t.tokens += r.counter.Count(line(before + tokens))
	t.msg.Parts, t.msg.Edited = slices.Clone(t.msg.Parts), true
	t.msg.Parts[part].Text = line(before+t.tokens) + t.msg.Parts[part].Text
	if exact {
		t.tokens, e.tagged = r.counter.message(t.msg), t
	}
	return t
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
