package contextmgr

import "github.com/winnow/winnow/internal/count/framing"

// Usage says where the tokens go. They are as the provider is expected to count.
type Usage struct {
	// Used is the size of the view as it stands, Budget the most that a request
	// may take, and Trigger where editing starts.
	Used, Budget, Trigger int

	// These add up to Used. Tools includes whatever else the provider adds, and
	// Summary the breadcrumb and the ledger.
	System, Tools, Summary, Messages int

	// Estimated says that the Tokenizer is not exact.
	Estimated bool

	// Saved is how much smaller the view is than the whole history.
	Saved int

	// TokensSaved and MoneySaved are over all requests so far, against sending
	// everything each time, and net of summaries, instructions, tags and broken
	// caches. MoneySaved needs [Prices].
	TokensSaved int
	MoneySaved  float64

	// PerMessage is the size of each message that [Conversation.Peek] returns.
	PerMessage []int

	// Turns holds the last 1,000 requests.
	Turns []Turn

	// Revision changes whenever anything else does. It is not saved.
	Revision int64
}

// Turn is one fitted request.
type Turn struct {
	// After is its newest message.
	After ID

	// Sent is its size, and Unmanaged that of the whole history at the time.
	Sent, Unmanaged int
}

// Archived is a message that the view lacks, or holds only in part.
type Archived struct {
	// Message is the original.
	Message Message

	// Edit and Kind say which edit did it.
	Edit int
	Kind EditKind

	// Reason and Confidence are the model's, for a message that it pruned.
	Reason     string
	Confidence float64

	Saved int

	// Shortened says that the view still holds a stub or a clip of it.
	Shortened bool
}

// Peek returns the view as it stands. It makes no edit, so the view may be over
// the budget.
func (c *Conversation) Peek() View {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.export(c.renderCurrent())
}

// Message returns the original of a message, hidden or not.
func (c *Conversation) Message(id ID) (Message, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.lookup(id); e != nil {
		return e.msg.clone(), true
	}
	return Message{}, false
}

// Edits returns every edit, oldest first.
func (c *Conversation) Edits() []Edit {
	c.mu.Lock()
	defer c.mu.Unlock()
	edits := make([]Edit, len(c.edits))
	for i, ed := range c.edits {
		edits[i] = ed.export()
	}
	return edits
}

// Archive returns every hidden or shortened message, oldest first.
func (c *Conversation) Archive() []Archived {
	c.mu.Lock()
	defer c.mu.Unlock()
	var archive []Archived
	for _, e := range c.entries {
		if e.archived() {
			archive = append(archive, c.archive(e))
		}
	}
	return archive
}

func (c *Conversation) archive(e *entry) Archived {
	ed, saved := e.hiddenBy, e.size
	if ed == nil {
		ed, saved = e.cutBy(), e.size-c.counter.entry(e)
	}
	a := Archived{
		Message: e.msg.clone(), Edit: ed.Number, Kind: ed.Kind, Reason: ed.Reason,
		Saved: c.currentScale().size(saved), Shortened: !e.hidden(),
	}
	for s := range live(ed.From) {
		if s.Message == e.msg.ID {
			a.Confidence = s.Confidence
			if s.Reason != "" {
				a.Reason = s.Reason
			}
		}
	}
	return a
}

// Usage returns the figures for the view as it stands.
func (c *Conversation) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, model, scale := c.renderCurrent(), c.calibration(), c.currentScale()
	u := Usage{
		Used: model.Predict(r.total), Budget: c.inputBudget(), Trigger: model.Predict(max(0, c.limits(r.fixed).trigger)),
		Estimated: c.counter.estimated, TokensSaved: c.status.TokensSaved, MoneySaved: c.status.MoneySaved,
		PerMessage: make([]int, len(r.items)), Turns: make([]Turn, len(c.turns)), Revision: c.revision,
	}
	u.Saved = max(0, model.Predict(c.unmanagedSize())-u.Used)
	for i, it := range r.items {
		tokens := scale.size(it.tokens)
		u.PerMessage[i] = tokens
		switch {
		case it.msg.instructs():
			u.System += tokens
		case it.msg.ID == 0:
			u.Summary += tokens
		default:
			u.Messages += tokens
		}
	}
	u.Tools = u.Used - u.System - u.Summary - u.Messages
	if u.Tools < 0 {
		u.Messages, u.Tools = u.Messages+u.Tools, 0
	}
	for i, t := range c.turns {
		u.Turns[i] = Turn{t.After, t.Sent, t.Unmanaged}
	}
	return u
}

// unmanagedSize is our count of a request that holds the whole history.
func (c *Conversation) unmanagedSize() int {
	n := framing.Request + c.toolTokens() + c.fullSize
	for _, e := range c.head {
		n += c.counter.entry(e)
	}
	return n
}

const pricedTokens = 1e6

// input is the price of a request whose first tokens are cached.
func (p Prices) input(tokens, cached int) float64 {
	cached = min(cached, tokens)
	return (float64(cached)*p.CacheRead + float64(tokens-cached)*p.CacheWrite) / pricedTokens
}

func (p Prices) output(tokens int) float64 { return float64(tokens) * p.Output / pricedTokens }
