package contextmgr

import (
	"context"
	"errors"
)

// History is a whole conversation, and what else is known of the request that
// will carry it. Only Messages is required.
type History struct {
	// Messages starts with the system prompt, if there is one. Replies may be
	// raw or stripped, and an earlier view may stand for the start.
	Messages []Message

	// Tokenizer, ToolTokens and Prices, if set, take the place of the Config's.
	Tokenizer  Tokenizer
	ToolTokens int
	Prices     Prices

	// Limit, if set, caps the input tokens further, such as to the model's
	// window less this request's output.
	Limit int

	// Plain leaves out the instructions, tags and recalled text, for a request
	// whose reply must have an exact form.
	Plain bool
}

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
	s := &historySync{c: c, History: h}
	if h.Tokenizer != nil {
		s.counter = newCounter(h.Tokenizer)
	}
	return c.fit(ctx, s)
}
