package contextmgr

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Erase removes messages for good, with all that was derived from them: the
// record, stubs, recalled quotes, and every summary, breadcrumb and reason that a
// model wrote while they were in the log. What such a summary covered stays hidden,
// and goes into the next one. Other IDs, pins and edits stay.
//
// A message with tool calls takes their results with it. A result whose call
// stays, or a user's message that is the newest, leaves "[erased]" in its place.
// What other messages repeat of it is theirs, and stays.
//
// A digest of each message is kept, so that [Conversation.FitHistory] leaves it
// out of a history that still holds it. Erasing a message twice does no harm.
func (c *Conversation) Erase(messages ...ID) error {
	c.mu.Lock()
	defer c.unlock()
	messages, err := c.log.currentIDs(messages)
	if err != nil {
		return err
	}
	// One that went for MaxHidden, or by a rewind, may still have left text behind.
	chosen := slices.DeleteFunc(messages, func(id ID) bool {
		e := c.log.lookup(id)
		return (e == nil || e.Blank) && slices.ContainsFunc(c.log.erasures, func(x erasure) bool { return x.Message == id })
	})
	if len(chosen) == 0 {
		return nil
	}
	erased := slices.Sorted(maps.Keys(c.log.erasedWith(chosen)))
	c.job.outdate()
	c.touch()
	for _, e := range c.log.entries {
		if m := withoutStrippedText(e.message(), c.cfg.Pruner); m.Native != e.msg.Native {
			c.log.commit(record{Renew: &m})
		}
	}
	c.log.commit(record{Erase: erased})
	c.log.prefixChanged()
	c.log.noteErasure()
	c.emit(Event{Kind: EventErased, Messages: erased, Detail: "asked for"})
	return nil
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withoutStrippedText takes a reply's suggestions out of its Native too. They are
// never sent from there, but are saved with it.
func withoutStrippedText(m Message, pruner Pruner) Message {
	if pruner == nil || m.Role != RoleAssistant || !m.Edited || !json.Valid([]byte(m.Native)) {
		return m
	}
	m.Native = jsonString.ReplaceAllStringFunc(m.Native, func(quoted string) string {
		var raw string
		_ = json.Unmarshal([]byte(quoted), &raw) // The whole is valid.
		stripped := pruner.Strip(raw)
		// Reasoning and arguments are sent as they are, whatever they hold.
		if stripped == raw || slices.ContainsFunc(m.Parts, func(p Part) bool {
			return strings.Contains(p.Text, raw) || strings.Contains(p.Text, quoted)
		}) {
			return quoted
		}
		requoted, _ := json.Marshal(stripped)
		return string(requoted)
	})
	return m
}
