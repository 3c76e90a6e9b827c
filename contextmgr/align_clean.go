package contextmgr

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
)

// cleaner takes out of a message what a Conversation with this Config, or its
// model, may have put in.
type cleaner struct{ cfg *Config }

// clean returns a message of a history as the log would hold it.
func (c cleaner) clean(m Message) Message { return c.strip(c.unmark(m)) }

// strip takes the Pruner's markup out of a reply.
func (c cleaner) strip(m Message) Message {
	if c.cfg.Pruner == nil || m.Role != RoleAssistant {
		return m
	}
	return rewrite(m, func(p Part) string {
		if p.Kind != PartText {
			return p.Text
		}
		return c.cfg.Pruner.Strip(p.Text)
	})
}

// unmark takes out the tags, instructions and recalled text of an earlier view.
func (c cleaner) unmark(m Message) Message {
	return rewrite(m, func(p Part) string {
		text := p.Text
		if c.cfg.Pruner != nil {
			text = markup.TrimTags(text)
		}
		switch {
		case m.instructs() && c.cfg.Pruner != nil:
			return markup.Instructions.Cut(text)
		case m.Role == RoleUser && p.Kind == PartText && c.cfg.AutoRecall:
			return markup.Recalled.Cut(text)
		}
		return text
	})
}

// isBare reports whether a reply held nothing but the Pruner's markup.
func (c cleaner) isBare(raw, stripped Message) bool {
	return c.cfg.Pruner != nil && raw.Role == RoleAssistant && stripped.Empty() &&
		(!sameContent(raw, stripped) || !raw.has(PartReasoning))
}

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
