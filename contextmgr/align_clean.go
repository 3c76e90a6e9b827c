package contextmgr

import (
	"slices"

	"github.com/winnow/winnow/internal/view/markup"
)

// cleaner takes out of a message what a Conversation with this Config, or its
// model, may have put in.
type cleaner struct {
	cfg *Config

	// own reports whether what looks like a tag is in the words of the user or a
	// tool, which a reply may quote.
	own func(tag string) bool

	// neverTagged says that the messages cannot have come from a view.
	neverTagged bool
}

// logCleaner goes by the words in a log. Its strip needs the lock.
func logCleaner(cfg *Config, s *snapshot) cleaner {
	return cleaner{cfg: cfg, own: markup.Holding(func(yield func(string) bool) {
		for _, e := range slices.Concat(s.head, s.entries) {
			for _, p := range e.msg.Parts {
				if e.msg.Role != RoleAssistant && !yield(p.Text) {
					return
				}
			}
		}
	})}
}

// historyCleaner goes by the words in a history.
func historyCleaner(cfg *Config, history []Message, neverTagged bool) cleaner {
	c := cleaner{cfg: cfg, neverTagged: neverTagged || !mayBeTagged(history)}
	c.own = markup.Holding(func(yield func(string) bool) {
		for _, m := range history {
			for _, p := range c.unmark(m).Parts {
				if m.Role != RoleAssistant && !yield(p.Text) {
					return
				}
			}
		}
	})
	return c
}

// mayBeTagged reports whether a history has more sign of being a view than one
// message that starts like a tag, which the user may have written.
func mayBeTagged(history []Message) bool {
	tagged := 0
	for _, m := range history {
		for _, p := range m.Parts {
			if markup.TrimTags(p.Text) != p.Text {
				tagged++
			}
			if tagged > 1 || m.instructs() && markup.Instructions.Cut(p.Text) != p.Text {
				return true
			}
		}
	}
	return false
}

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
		return markup.StripSparing(p.Text, c.own, c.cfg.Pruner.Strip)
	})
}

// unmark takes out the tags, instructions and recalled text of an earlier view.
func (c cleaner) unmark(m Message) Message {
	return rewrite(m, func(p Part) string {
		text := p.Text
		if c.cfg.Pruner != nil && !c.neverTagged {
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
