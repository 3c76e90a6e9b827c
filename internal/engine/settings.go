package engine

import (
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
)

func (c *Conversation) Settings() config.Settings { return c.Status().InForce(&c.cfg) }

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

// Transport returns what the transport keeps with the conversation. The model never sees it.
func (c *Conversation) Transport() history.Transport { return c.Status().Transport }

func (c *Conversation) UpdateTransport(change func(*history.Transport)) {
	c.locked(func() { c.log.Update(func(s *history.Status) { change(&s.Transport) }) })
}
