package contextmgr

import (
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
)

// Usage says where the tokens go. They are as the provider is expected to count.
type Usage struct {
	// Used is the size of the view as it stands, Budget the most that a request
	// may take, and Trigger where editing starts.
	Used, Budget, Trigger int

	// These add up to Used. Tools includes whatever else the provider adds, and
	// Summary the prune note and the record.
	System, Tools, Summary, Messages int

	// DeferredTools are those that a transport now sends only by name, in the client's order.
	DeferredTools []string

	// Estimated says that the Tokenizer is not exact.
	Estimated bool

	// Saved is how much smaller the view is than the whole history.
	Saved int

	// TokensSaved and MoneySaved are over all requests that have had a reply, against
	// sending everything each time, and net of summaries, instructions, tags and broken
	// caches. MoneySaved needs [Prices], and takes the cache to work unless
	// [Conversation.Billed] says otherwise. If a transport's models have been priced in
	// several currencies, it is the sum in the latest.
	TokensSaved int
	MoneySaved  float64

	// Turns holds the last 1,000 requests.
	Turns []Turn
}

// Turn is one fitted request.
type Turn struct {
	// After is its newest message.
	After ID

	// Sent is its size, and Unmanaged that of the whole history at the time.
	Sent, Unmanaged int
}

// Usage returns the figures for the view as it stands.
func (c *Conversation) Usage() Usage { return engine.Look(c.engine(), usageOf) }

func usageOf(p plan.Planner) Usage {
	view, sizes := p.Peek()
	meter := p.Status.Meter
	meter.Close()
	u := Usage{
		Used: view.Tokens, Budget: p.Budget.Input, Trigger: p.Calibration.Predict(max(0, p.Limits(p.Preamble(p.HasTags())).Trigger)),
		Estimated: p.Counter.Estimated, DeferredTools: p.Status.Deferral.InForce(),
		Saved: max(0, p.Calibration.Predict(p.WholeSize())-view.Tokens), TokensSaved: meter.Tokens, MoneySaved: meter.Money[meter.Currency],
		Turns: convert(p.Turns, func(t history.Turn) Turn { return Turn{t.After, t.Sent, t.Unmanaged} }),
	}
	for i, m := range view.Messages {
		switch {
		case content.Instructs(m):
			u.System += sizes[i]
		case m.ID == 0:
			u.Summary += sizes[i]
		default:
			u.Messages += sizes[i]
		}
	}
	// Rounding may leave the parts a little over the whole.
	rest := u.Used - u.System - u.Summary - u.Messages
	u.Tools, u.Messages = max(0, rest), u.Messages+min(0, rest)
	return u
}

// Billed is [Conversation.Calibrate] for a provider that also says how many of the input
// tokens it read from its prompt cache, and wrote to it. The savings in [Usage] then go
// by those figures. Call it before the next Fit.
func (c *Conversation) Billed(view View, inputTokens, cacheRead, cacheWrite int) {
	c.engine().Billed(view.stamp, cost.Tokens{Input: inputTokens, CacheRead: cacheRead, CacheWrite: cacheWrite})
}

// Peek returns the view as it stands. It makes no edit, so the view may be over
// the budget.
func (c *Conversation) Peek() View {
	view, _ := c.engine().Peek()
	return viewOf(view)
}

// Message returns the original of a message, hidden or not.
func (c *Conversation) Message(id ID) (Message, bool) { return c.engine().Message(id) }

// Find returns the IDs of the messages that match, hidden ones too, oldest first:
// those with a [Message.Key], say, or all of one speaker's.
//
// A message that went for [Config.MaxHidden] may live on in the notes. If it had a
// Speaker or a Key, match sees it with no parts, and its ID is good only for Erase.
// That holds for the last 1,000 such messages, and for each speaker's first.
func (c *Conversation) Find(match func(Message) bool) []ID { return c.engine().Find(match) }

// Edits returns every edit, oldest first.
func (c *Conversation) Edits() []Edit {
	return engine.Look(c.engine(), func(p plan.Planner) []Edit {
		return convert(p.Edits, func(ed *history.Edit) Edit { return editOf(*ed) })
	})
}
