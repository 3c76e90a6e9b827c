package contextmgr

import (
	"maps"
	"strings"

	"github.com/winnow/winnow/internal/link"
)

// Settings returns the settings in force.
func (c *Conversation) Settings() Settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.status.settings(&c.cfg)
}

// SetSettings changes the settings from the next Fit on.
func (c *Conversation) SetSettings(s Settings) error {
	if err := s.validate(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t := s.Thresholds
	stored := &storedSettings{s.Budget, s.PausePruning, s.ManualApproval, t.User, t.Assistant, t.Tool}
	c.touch()
	c.changeTerms(func(s *status) { s.Settings = stored })
	return nil
}

// touch has a change of the caller's count as the first edit.
func (c *Conversation) touch() {
	if c.log.status.Start == link.Lazy {
		c.changeTerms(func(s *status) { s.Start = link.Eager })
	}
}

// changeTerms updates the status, and notes if that rewords the instructions.
func (c *Conversation) changeTerms(change func(*status)) {
	before := c.renderer()
	c.log.update(change)
	if after := c.renderer(); after.tagsWanted != before.tagsWanted || after.tagsWanted && after.budget.stated != before.budget.stated {
		c.log.prefixChanged()
	}
}

// Label returns what [Conversation.SetLabel] stored under key.
func (c *Conversation) Label(key string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.status.Labels[strings.ToValidUTF8(key, "\uFFFD")]
}

// SetLabel keeps a short text of the caller's, such as a title, with the
// Conversation. The model never sees it. An empty value removes it.
func (c *Conversation) SetLabel(key, value string) {
	key, value = strings.ToValidUTF8(key, "\uFFFD"), strings.ToValidUTF8(value, "\uFFFD")
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.log.status.Labels[key] == value {
		return
	}
	labels := map[string]string{}
	maps.Copy(labels, c.log.status.Labels)
	labels[key] = value
	if value == "" {
		delete(labels, key)
	}
	c.log.update(func(s *status) { s.Labels = labels })
}
