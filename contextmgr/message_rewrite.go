package contextmgr

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
)

// rewrite returns m with the text of its parts changed, and without the text
// parts that this leaves blank. It copies only if something changes.
func rewrite(m Message, change func(Part) string) Message {
	var parts []Part
	changed := false
	for i, p := range m.Parts {
		text := p.Text
		if !p.Sealed && (p.Kind == PartText || p.Kind == PartToolResult) {
			text = change(p)
		}
		if text == p.Text && !changed {
			continue
		}
		if !changed {
			parts, changed = slices.Clone(m.Parts[:i]), true
		}
		if text == p.Text || p.Kind != PartText || strings.TrimSpace(text) != "" {
			p.Text = text
			parts = append(parts, p)
		}
	}
	if changed {
		m.Parts, m.Edited = parts, true
	}
	return m
}

// withoutTags returns what all copies of a message share, whichever of the tags in
// it were taken for the user's own.
func withoutTags(m Message) Message {
	return rewrite(m, func(p Part) string { return markup.WithoutTags(p.Text) })
}
