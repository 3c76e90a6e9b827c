package contextmgr

// Usage says where the tokens go. They are as the provider is expected to count.
type Usage struct {
	// Used is the size of the view as it stands, Budget the most that a request
	// may take, and Trigger where editing starts.
	Used, Budget, Trigger int

	// These add up to Used. Tools includes whatever else the provider adds, and
	// Summary the breadcrumb and the record.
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

func (r *renderer) archive(e *entry) Archived {
	ed, saved := e.hiddenBy, e.size
	if ed == nil {
		ed, saved = e.cutBy(), e.size-r.counter.entry(e)
	}
	a := Archived{
		Message: e.message().clone(), Edit: ed.Number, Kind: ed.Kind, Reason: ed.Reason,
		Saved: r.scale.size(saved), Shortened: !e.hidden(),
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

// usage returns the figures that follow from a view.
func (r *renderer) usage(v rendering) Usage {
	u := Usage{
		Used: r.calibration.Predict(v.total), Budget: r.budget.input,
		Estimated: r.counter.estimated, TokensSaved: r.status.TokensSaved, MoneySaved: r.status.MoneySaved,
		PerMessage: make([]int, len(v.items)), Turns: make([]Turn, len(r.turns)),
	}
	u.Saved = max(0, r.calibration.Predict(r.unmanagedSize())-u.Used)
	for i, m := range v.items {
		tokens := r.scale.size(v.tokens[i])
		u.PerMessage[i] = tokens
		switch {
		case m.instructs():
			u.System += tokens
		case m.ID == 0:
			u.Summary += tokens
		default:
			u.Messages += tokens
		}
	}
	u.Tools = u.Used - u.System - u.Summary - u.Messages
	if u.Tools < 0 {
		u.Messages, u.Tools = u.Messages+u.Tools, 0
	}
	for i, t := range r.turns {
		u.Turns[i] = Turn{t.After, t.Sent, t.Unmanaged}
	}
	return u
}

// account returns the turn that sending a view is, and the money that it saves.
// No edit has just changed its first unedited tokens.
func (r *renderer) account(sent rendering, unedited int, prices Prices) (turn, float64) {
	last, predict := r.lastTurn(), r.calibration.Predict
	t := turn{After: r.tail(), Counted: sent.total, Sent: predict(sent.total), Unmanaged: predict(r.unmanagedSize())}
	cached := min(last.Sent, predict(unedited))
	return t, prices.input(t.Unmanaged, last.Unmanaged) - prices.input(t.Sent, cached)
}
