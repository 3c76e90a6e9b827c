package render

import (
	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// Package contextmgr documents these three.

type Usage struct {
	Used, Budget, Trigger            int
	System, Tools, Summary, Messages int
	Estimated                        bool
	Saved                            int
	TokensSaved                      int
	MoneySaved                       float64
	Turns                            []Turn
	DeferredTools                    []string
}

type Turn struct {
	After           message.ID
	Sent, Unmanaged int
}

type Archived struct {
	Message    message.Message
	Edit       int
	Kind       history.EditKind
	Reason     string
	Confidence float64
	Saved      int
	Shortened  bool
}

func (r *Renderer) Archive(e *history.Entry) Archived {
	ed, saved := e.HiddenBy, e.Size
	if ed == nil {
		ed, saved = e.CutBy(), e.Size-r.Counter.Entry(e)
	}
	a := Archived{
		Message: content.Clone(e.Message()), Edit: ed.Number, Kind: ed.Kind, Reason: ed.Reason,
		Saved: r.Scale.Size(saved), Shortened: !e.Hidden(),
	}
	for s := range history.Live(ed.From) {
		if s.Message == e.Msg.ID {
			a.Confidence = s.Confidence
			if s.Reason != "" {
				a.Reason = s.Reason
			}
		}
	}
	return a
}

// Usage returns the figures that follow from a view.
func (r *Renderer) Usage(v Rendering) Usage {
	meter := r.Status.Meter
	meter.Close()
	u := Usage{
		Used: r.Calibration.Predict(v.Total), Budget: r.Budget.Input,
		Estimated: r.Counter.Estimated, TokensSaved: meter.Tokens, MoneySaved: meter.Money[meter.Currency],
		Turns: make([]Turn, len(r.Turns)), DeferredTools: r.Status.Deferral.InForce(),
	}
	u.Saved = max(0, r.Calibration.Predict(r.WholeSize())-u.Used)
	for i, m := range v.items {
		tokens := r.Scale.Size(v.tokens[i])
		switch {
		case content.Instructs(m):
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
	for i, t := range r.Turns {
		u.Turns[i] = Turn{t.After, t.Sent, t.Unmanaged}
	}
	return u
}

// Turn returns the turn that sending a view is.
func (r *Renderer) Turn(sent Rendering) history.Turn {
	predict := r.Calibration.Predict
	return history.Turn{After: r.Tail(), Counted: sent.Total, Sent: predict(sent.Total), Unmanaged: predict(r.WholeSize())}
}

// Sizes returns the tokens of each message, as the provider is expected to count them.
func (r *Renderer) Sizes(v Rendering) []int {
	sizes := make([]int, len(v.tokens))
	for i, tokens := range v.tokens {
		sizes[i] = r.Scale.Size(tokens)
	}
	return sizes
}
