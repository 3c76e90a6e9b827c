package engine

import (
	"errors"

	"github.com/winnow/winnow/internal/history"
)

// ErrEditDue answers a History that is to be fitted only if that takes no edit.
var ErrEditDue = errors.New("an edit is due")

// OffersTool reports whether the last view was fitted for the transport's tool.
func (c *Conversation) OffersTool() (offers bool) {
	c.locked(func() { offers = c.renderer().OwnToolTokens() > 0 })
	return offers
}

// LoadTools ends the deferral of these tools.
func (c *Conversation) LoadTools(names []string) {
	c.locked(func() { c.log.Update(func(s *history.Status) { s.Deferral = s.Deferral.Without(names) }) })
}

// adoptDeferral needs the lock. Tools lead the prompt, so a change in them is one to all of it.
func (s *historySync) adoptDeferral() {
	l := &s.c.log
	if l.Status.Deferral.Tokens != s.Deferral.Tokens {
		l.PrefixChanged()
	}
	l.Update(func(status *history.Status) { status.Deferral = s.Deferral })
}
