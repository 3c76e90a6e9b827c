package content

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/view/markup"
)

// Rewrite returns m with the text of its parts changed, and without the text
// parts that this leaves blank. It copies only if something changes.
func Rewrite(m message.Message, change func(message.Part) string) message.Message {
	var parts []message.Part
	changed := false
	for i, p := range m.Parts {
		text := p.Text
		if !p.Sealed && (p.Kind == message.PartText || p.Kind == message.PartToolResult) {
			text = change(p)
		}
		if text == p.Text && !changed {
			continue
		}
		if !changed {
			parts, changed = slices.Clone(m.Parts[:i]), true
		}
		if text == p.Text || p.Kind != message.PartText || strings.TrimSpace(text) != "" {
			p.Text = text
			parts = append(parts, p)
		}
	}
	if changed {
		m.Parts, m.Edited = parts, true
	}
	return m
}

// WithoutTags returns what all copies of a message share, whichever of the tags in
// it were taken for the user's own.
func WithoutTags(m message.Message) message.Message {
	return Rewrite(m, func(p message.Part) string { return markup.WithoutTags(p.Text) })
}
