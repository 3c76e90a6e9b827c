package engine

import (
	"strings"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
)

func (c *Conversation) Settings() config.Settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Status.InForce(&c.cfg)
}

func (c *Conversation) SetSettings(s config.Settings) error {
	if err := s.Validate(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t := s.Thresholds
	stored := &history.StoredSettings{Budget: s.Budget, PausePruning: s.PausePruning, ManualApproval: s.ManualApproval, User: t.User, Assistant: t.Assistant, Tool: t.Tool}
	c.touch()
	c.changeTerms(func(s *history.Status) { s.Settings = stored })
	return nil
}

// touch has a change of the caller's count as the first edit.
func (c *Conversation) touch() {
	if c.log.Status.Start == history.Lazy {
		c.changeTerms(func(s *history.Status) { s.Start = history.Eager })
	}
}

// changeTerms updates the status, and notes if that rewords the instructions.
func (c *Conversation) changeTerms(change func(*history.Status)) {
	before := c.renderer()
	c.log.Update(change)
	if after := c.renderer(); after.TagsWanted != before.TagsWanted || after.TagsWanted && after.Budget.Stated != before.Budget.Stated {
		c.log.PrefixChanged()
	}
}

// Label returns what [Conversation.SetLabel] stored under key.
func (c *Conversation) Label(key string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Status.Labels[strings.ToValidUTF8(key, "\uFFFD")]
}

// SetLabel keeps a short text of the transport's with the Conversation. The
// model never sees it. An empty value removes it.
func (c *Conversation) SetLabel(key, value string) {
	c.locked(func() { c.log.SetLabel(strings.ToValidUTF8(key, "\uFFFD"), strings.ToValidUTF8(value, "\uFFFD")) })
}
