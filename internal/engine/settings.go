package engine

import (
	"slices"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
)

func (c *Conversation) Settings() config.Settings { return c.Status().InForce(&c.cfg) }

// ReplyTokens is what the Config keeps free for the reply.
func (c *Conversation) ReplyTokens() int { return c.cfg.ReplyTokens }

func (c *Conversation) SetSettings(s config.Settings) error {
	if err := s.Validate(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.touch()
	c.changeTerms(func(status *history.Status) { status.Settings = &s })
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

// LoadTools ends the deferral of these tools.
func (c *Conversation) LoadTools(names []string) {
	loaded := func(name string) bool { return slices.Contains(names, name) }
	c.locked(func() {
		c.log.Update(func(s *history.Status) { s.Deferral.Tools = slices.DeleteFunc(slices.Clone(s.Deferral.Tools), loaded) })
	})
}
