package contextmgr

import (
	"context"
	"errors"

	"github.com/winnow/winnow/internal/link"
)

// Match compares a history with the log and changes nothing. It serves to tell
// a conversation that has grown from another that starts alike.
func (c *Conversation) Match(history []Message) Match {
	system, body := splitSystem(history)
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.aligner()
	return g.match(g.align(body), len(system))
}

// FitHistory is [Conversation.Fit] for callers who keep their own history. It
// works out what is new and adds that. Where the history departs from the log,
// it rewinds the log first. A changed system prompt keeps all IDs and edits.
//
// Suggestions are read from new replies that the history holds raw. To keep
// them from the user, pass each reply through [Conversation.AddReply] as well.
func (c *Conversation) FitHistory(ctx context.Context, h History) (View, error) {
	if h.ToolTokens < 0 || h.Limit < 0 {
		return View{}, errors.New("contextmgr: ToolTokens and Limit cannot be negative")
	}
	if err := validateAll(h.Messages); err != nil {
		return View{}, err
	}
	if err := h.Prices.validate(); err != nil {
		return View{}, err
	}
	s := &historySync{c: c, History: h, counter: c.ownCounter}
	if h.Tokenizer != nil {
		s.counter = newCounter(h.Tokenizer)
	}
	s.link, ctx = link.Take(ctx)
	s.link.Unchanged = s.unchanged
	if s.link.Steps == 0 {
		return c.fit(ctx, s)
	}
	var before turn
	c.locked(func() { before = c.log.lastTurn() })
	view, err := c.fit(ctx, s)
	if err == nil {
		c.locked(func() { s.correctSavings(before) })
	}
	return view, err
}
