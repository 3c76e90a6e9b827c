package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/tokenizer"
)

type fitter struct {
	name   string
	model  tokenizer.Model
	known  bool
	budget int
}

func newFitter(request *wire.Request, model string) *fitter {
	f := &fitter{name: cmp.Or(model, request.Model)}
	f.model, f.known = tokenizer.Lookup(f.name)
	return f
}

func (f *fitter) size(request *wire.Request) wire.Size {
	request.Model = f.name
	return request.Size(f.model.Tokenizer)
}

func (f *fitter) count(request *wire.Request) int { return f.size(request).Tokens }

// modelBudget leaves room for the reply, even if the request sets no limit on it.
func (f *fitter) modelBudget(request *wire.Request) (int, error) {
	if window := request.Window; window > 0 {
		return window - min(cmp.Or(request.MaxOutput, window/8), window/4), nil
	}
	if f.name == "" {
		return 0, fmt.Errorf("%w or -model: the request names no model", errNoBudget)
	}
	if !f.known {
		return 0, fmt.Errorf("%w: the limits of the model %q are not known", errNoBudget, f.name)
	}
	reply := cmp.Or(request.MaxOutput, min(f.model.MaxOutput, f.model.Window/8))
	if budget := f.model.Budget(reply); budget > 0 {
		return budget, nil
	}
	return 0, fmt.Errorf("%w: a reply of %d tokens leaves no room in a window of %d", errCannotFit, reply, f.model.Window)
}

// result is a request as it would be written, and its size counted from that.
type result struct {
	// body is nil if the request fits as it is.
	body   []byte
	tokens int
	edits  []contextmgr.Edit

	lostThinking bool
}

func (f *fitter) fit(ctx context.Context, request *wire.Request) (result, error) {
	whole := f.size(request)
	size := whole.Tokens
	switch {
	case size <= f.budget:
		return result{tokens: size}, nil
	case request.Partial:
		return result{}, fmt.Errorf("%w: the server holds the earlier history, and the new messages alone take %d tokens, %d over the budget",
			errCannotFit, size, size-f.budget)
	case !whole.BindsReasoning || !slices.ContainsFunc(request.Messages, hasReasoning):
		return f.keepMost(ctx, request)
	}
	// Any edit would invalidate bound thinking, so its room goes to the rest.
	res, request, err := f.write(request, withoutReasoning(request.Messages))
	if err == nil && res.tokens > f.budget {
		res, err = f.keepMost(ctx, request)
	}
	res.lostThinking = true
	return res, err
}

func isReasoning(p contextmgr.Part) bool     { return p.Kind == contextmgr.PartReasoning }
func hasReasoning(m contextmgr.Message) bool { return slices.ContainsFunc(m.Parts, isReasoning) }

func withoutReasoning(msgs []contextmgr.Message) (kept []contextmgr.Message) {
	for _, m := range msgs {
		if !hasReasoning(m) {
			kept = append(kept, m)
		} else if !m.Empty() {
			m.Parts, m.Edited = slices.DeleteFunc(slices.Clone(m.Parts), isReasoning), true
			kept = append(kept, m)
		}
	}
	return kept
}

// target leaves a little of the budget for the error of the estimate. Only a
// request that cannot be smaller goes above it.
func (f *fitter) target() int { return f.budget - f.budget*3/100 }

// keepMost gives up the record of hidden steps when the room
// held for it costs more than it is worth, as when little has to go.
func (f *fitter) keepMost(ctx context.Context, request *wire.Request) (result, error) {
	cfg := contextmgr.Config{Trigger: 1, LowWater: 0.99, ClipRequest: true}
	best, err := f.search(ctx, request, cfg)
	if err != nil || best.tokens >= f.target()*9/10 {
		return best, err
	}
	cfg.NoRecord = true
	res, err := f.search(ctx, request, cfg)
	if res.tokens > best.tokens {
		best = res
	}
	return best, err
}

// search raises the Conversation's limit for as long as the result fits, since
// it stops short of that limit to leave room for more turns.
func (f *fitter) search(ctx context.Context, request *wire.Request, cfg contextmgr.Config) (result, error) {
	target := f.target()
	best, low, err := f.firstFit(ctx, request, cfg)
	if err != nil {
		return result{}, err
	}
	const rounds = 6
	for round, high := 0, 2*low; round < rounds && best.tokens < target-target/50; round++ {
		limit := (low + high) / 2
		res, err := f.shrink(ctx, request, cfg, limit)
		_, tooLow := errors.AsType[*contextmgr.BudgetError](err)
		switch {
		case err != nil && !tooLow:
			return result{}, err
		case res.tokens > target:
			high = limit
		case res.tokens > best.tokens:
			best, low = res, limit
		default:
			low = limit
		}
	}
	return best, nil
}

// firstFit returns some result within the budget, and the limit that gave it.
func (f *fitter) firstFit(ctx context.Context, request *wire.Request, cfg contextmgr.Config) (result, int, error) {
	var tooBig *contextmgr.BudgetError
	for limit := f.target(); ; {
		res, err := f.shrink(ctx, request, cfg, limit)
		switch {
		case errors.As(err, &tooBig):
			// Its figure has a safety margin in it, so the smallest view may yet fit.
			limit = max(tooBig.Need, limit+1)
		case err != nil || res.tokens <= f.budget:
			return res, limit, err
		case tooBig != nil:
			return res, limit, fmt.Errorf("%w: what may not be left out takes %d tokens, %d over the budget of %d; its largest part is %s",
				errCannotFit, res.tokens, res.tokens-f.budget, f.budget, tooBig.Largest)
		default:
			// Writing a view can add a little to its cost.
			limit = max(1, limit-(res.tokens-f.budget))
		}
	}
}

func (f *fitter) shrink(ctx context.Context, request *wire.Request, cfg contextmgr.Config, limit int) (result, error) {
	size := f.size(request)
	cfg.Budget, cfg.Tokenizer = limit, size.Tokenizer
	conv, err := contextmgr.New(cfg)
	if err != nil {
		return result{}, err
	}
	view, err := conv.FitHistory(ctx, contextmgr.History{Messages: request.Messages, ToolTokens: size.ToolTokens, Plain: true})
	if err != nil {
		return result{}, err
	}
	res, _, err := f.write(request, view.Messages)
	res.edits = view.Edits
	return res, err
}

// write returns the request with other messages, as a result and read again.
func (f *fitter) write(request *wire.Request, msgs []contextmgr.Message) (result, *wire.Request, error) {
	body, err := request.Encode(msgs)
	if err != nil {
		return result{}, nil, err
	}
	if request, err = wire.ParseRequest(request.API, body); err != nil {
		return result{}, nil, err
	}
	return result{body: body, tokens: f.count(request)}, request, nil
}
