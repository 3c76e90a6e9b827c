package align

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/markup"
)

// Cleaner takes out of a message what a Conversation with this Config, or its
// model, may have put in.
type Cleaner struct {
	Cfg *config.Config

	// Own reports whether what looks like a tag is in the words of the user or a
	// tool, which a reply may quote.
	Own func(tag string) bool

	// NeverTagged says that the messages cannot have come from a view.
	NeverTagged bool
}

// LogCleaner goes by the words in a log. Its Strip needs the lock.
func LogCleaner(cfg *config.Config, s *history.Snapshot) Cleaner {
	return Cleaner{Cfg: cfg, Own: markup.Holding(func(yield func(string) bool) {
		for _, e := range slices.Concat(s.Head, s.Entries) {
			for _, p := range e.Msg.Parts {
				if e.Msg.Role != message.RoleAssistant && !yield(p.Text) {
					return
				}
			}
		}
	})}
}

// HistoryCleaner goes by the words in a history.
func HistoryCleaner(cfg *config.Config, messages []message.Message, neverTagged bool) Cleaner {
	c := Cleaner{Cfg: cfg, NeverTagged: neverTagged || !mayBeTagged(messages)}
	c.Own = markup.Holding(func(yield func(string) bool) {
		for _, m := range messages {
			for _, p := range c.Unmark(m).Parts {
				if m.Role != message.RoleAssistant && !yield(p.Text) {
					return
				}
			}
		}
	})
	return c
}

// mayBeTagged reports whether a history has more sign of being a view than one
// message that starts like a tag, which the user may have written.
func mayBeTagged(messages []message.Message) bool {
	tagged := 0
	for _, m := range messages {
		for _, p := range m.Parts {
			if markup.TrimTags(p.Text) != p.Text {
				tagged++
			}
			if tagged > 1 || content.Instructs(m) && markup.Instructions.Cut(p.Text) != p.Text {
				return true
			}
		}
	}
	return false
}

// Clean returns a message of a history as the log would hold it.
func (c Cleaner) Clean(m message.Message) message.Message { return c.Strip(c.Unmark(m)) }

// Strip takes the Pruner's markup out of a reply.
func (c Cleaner) Strip(m message.Message) message.Message {
	if c.Cfg.Pruner == nil || m.Role != message.RoleAssistant {
		return m
	}
	return content.Rewrite(m, func(p message.Part) string {
		if p.Kind != message.PartText {
			return p.Text
		}
		return markup.StripSparing(p.Text, c.Own, c.Cfg.Pruner.Strip)
	})
}

// Unmark takes out the tags, instructions and recalled text of an earlier view.
func (c Cleaner) Unmark(m message.Message) message.Message {
	return content.Rewrite(m, func(p message.Part) string {
		text := p.Text
		if c.Cfg.Pruner != nil && !c.NeverTagged {
			text = markup.TrimTags(text)
		}
		switch {
		case content.Instructs(m) && c.Cfg.Pruner != nil:
			return markup.Instructions.Cut(text)
		case m.Role == message.RoleUser && p.Kind == message.PartText && c.Cfg.AutoRecall:
			return markup.Recalled.Cut(text)
		}
		return text
	})
}

// IsBare reports whether a reply held nothing but the Pruner's markup.
func (c Cleaner) IsBare(raw, stripped message.Message) bool {
	return c.Cfg.Pruner != nil && raw.Role == message.RoleAssistant && stripped.Empty() &&
		(!content.Same(raw, stripped) || !content.Has(raw, message.PartReasoning))
}
