package engine

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
)

func (c *Conversation) Erase(messages ...message.ID) error {
	c.mu.Lock()
	defer c.unlock()
	messages, err := c.log.CurrentIDs(messages)
	if err != nil {
		return err
	}
	// One that went for MaxHidden, or by a rewind, may still have left text behind.
	chosen := slices.DeleteFunc(messages, func(id message.ID) bool {
		e := c.log.Lookup(id)
		return (e == nil || e.Blank) && slices.ContainsFunc(c.log.Erasures, func(x history.Erasure) bool { return x.Message == id })
	})
	if len(chosen) == 0 {
		return nil
	}
	erased := c.log.ErasedWith(chosen...)
	c.job.outdate()
	c.touch()
	for _, e := range c.log.Entries {
		if m := withoutStrippedText(e.Message(), c.cfg.Pruner); m.Native != e.Msg.Native {
			c.log.Renew(m)
		}
	}
	c.log.Erase(erased)
	c.log.PrefixChanged()
	c.log.NoteErasure()
	c.emit(config.Event{Kind: config.EventErased, Messages: erased, Detail: "asked for"})
	return nil
}

// clear erases all but the system prompt, the settings and the labels.
func (c *Conversation) clear() error {
	c.CancelSummary()
	c.mu.Lock()
	defer c.unlock()
	c.rewind(0, false)
	c.log.SetProposals(nil)
	c.log.SetErasures(nil)
	c.log.Expire(nil)
	c.log.NoteErasure()
	return nil
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withoutStrippedText takes a reply's suggestions out of its Native too. They are
// never sent from there, but are saved with it.
func withoutStrippedText(m message.Message, pruner config.Pruner) message.Message {
	if pruner == nil || m.Role != message.RoleAssistant || !m.Edited || !json.Valid([]byte(m.Native)) {
		return m
	}
	m.Native = jsonString.ReplaceAllStringFunc(m.Native, func(quoted string) string {
		var raw string
		_ = json.Unmarshal([]byte(quoted), &raw) // The whole is valid.
		stripped := pruner.Strip(raw)
		// Reasoning and arguments are sent as they are, whatever they hold.
		if stripped == raw || slices.ContainsFunc(m.Parts, func(p message.Part) bool {
			return strings.Contains(p.Text, raw) || strings.Contains(p.Text, quoted)
		}) {
			return quoted
		}
		requoted, _ := json.Marshal(stripped)
		return string(requoted)
	})
	return m
}
