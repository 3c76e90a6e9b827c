package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/render"
)

// sending is one request to the provider.
type sending struct {
	// managed is false if the client's body went as it was, with no view.
	managed bool
	view    render.View
	body    []byte

	// For a Report: our count of the client's request, and what counted it.
	whole   int
	counter messageCounter

	// untouched says that no edit has been due yet, so the request and its reply pass as they are.
	untouched bool

	reserve reserve
	own     bool // the client's body went in place of the view
	trimmed bool // recall steps were taken out of the view

	plain  bool              // the reply is to be left alone
	pruner contextmgr.Pruner // nil unless the model was asked for suggestions

	ownTool string // the recall tool's name, if the view was fitted for it

	strippedThrough contextmgr.ID // zero unless thinking is being stripped
	askedToDrop     bool          // the provider was asked to drop stale thinking
}

// counted reports whether the provider's count is of the view.
func (s sending) counted() bool { return s.reserve < holdAll && !s.trimmed }

// prepare returns the next request to send, which is never one that was refused.
func (c *call) prepare() (*http.Request, error) {
	defer c.meter.addTime(time.Now())
	for {
		req, err := c.prepareOnce()
		if err != nil || !c.repeatsRefused() {
			return req, err
		}
		if c.sent.reserve == holdAll {
			c.blameClient()
			return nil, errNothingElse
		}
		c.fallback.reserve = c.sent.reserve + 1
	}
}

func (c *call) prepareOnce() (*http.Request, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	cfg := c.transport.conversationConfig(c.locator.at.key)
	history := c.history(cfg.Tokenizer)
	if c.goesWhole(cfg, history) {
		return c.passThrough("a one-shot request is over the budget", nil)
	}
	if limited, err := c.limited(cfg); err != nil {
		return nil, err
	} else if !limited {
		why := "no Budget is set, and no limit is known for the model %q"
		if c.model.Window > 0 {
			why = "no Budget is set, and the output limit takes the whole window of the model %q"
		}
		return c.passThrough(fmt.Sprintf(why, c.request.Model), nil)
	}
	c.findTool(cfg)
	var next sending
	var fitErr error
	var budget int
	err := c.update(true, func(conv *engine.Conversation) error {
		budget = c.budget(conv.Settings().Budget-cfg.ReplyTokens, c.learntLimit(conv))
		if next, fitErr = c.fit(conv, history); errors.Is(fitErr, engine.ErrElsewhere) {
			return fitErr
		}
		return nil
	})
	if c.ctx.Err() != nil {
		return nil, c.ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("transport: %w", err)
	}
	if tooBig, ok := errors.AsType[*plan.BudgetError](fitErr); ok {
		return c.overBudget(cfg, history, budget, (*contextmgr.BudgetError)(tooBig))
	}
	if fitErr != nil {
		return c.passThrough("the history cannot be fitted", fitErr) // The provider may still take it.
	}
	if !next.plain && !next.untouched {
		next.pruner = cfg.Pruner
	}
	c.sent, c.overflow = next, nil
	for _, e := range next.view.Edits {
		c.meter.edits = append(c.meter.edits, contextmgr.Edit{
			Number: e.Number, Kind: contextmgr.EditKind(e.Kind), Messages: e.Messages, Reason: e.Reason, Saved: e.Saved, Text: e.Text, After: e.After,
		})
	}
	req, err := c.encode()
	if err != nil {
		return c.passThrough("the fitted request cannot be written", err)
	}
	return req, nil
}

// goesWhole reports whether [Config.PassOneShots] applies.
func (c *call) goesWhole(cfg contextmgr.Config, history engine.History) bool {
	if !c.transport.cfg.PassOneShots || c.overflows > 0 || c.hasReply() {
		return false
	}
	size := wholeSize(history)
	learnt, _ := c.transport.limits.get(c.limitKey())
	window := c.inputLimit(learnt)
	// An estimate is held to less than the budget, so one that is near it would be cut too.
	if size <= c.budget(cfg.Budget-cfg.ReplyTokens, learnt)/10*9 || window != 0 && size > window {
		return false
	}
	// Loading the conversation makes its erasures known.
	err := c.despiteStore(func() error {
		_, err := c.locator.exists(c.ctx, c.locator.at)
		return err
	})
	return err == nil && !c.hadErasure()
}

// wholeSize estimates the client's request, with no calibration.
func wholeSize(history engine.History) int {
	size := history.ToolTokens
	for _, m := range history.Messages {
		size += history.Tokenizer.(messageCounter).CountMessage(m)
	}
	return size
}

// hasReply reports whether the model has spoken in the history.
func (c *call) hasReply() bool {
	return slices.ContainsFunc(c.request.Messages, func(m contextmgr.Message) bool { return m.Role == contextmgr.RoleAssistant })
}

// limited reports whether there is any limit to fit the request to, or anything to leave out.
func (c *call) limited(cfg contextmgr.Config) (bool, error) {
	_, learnt := c.transport.limits.get(c.limitKey())
	if learnt || c.budget(cfg.Budget, limit{}) != noBudget || cfg.MaxMessages > 0 || c.tableLimit() > 0 || c.overflows > 0 {
		return true, nil
	}
	err := c.despiteStore(func() error {
		if err := c.locator.descend(c.ctx); err != nil {
			return err
		}
		_, err := c.locator.read(c.ctx, c.locator.at.key, func(conv *engine.Conversation) error {
			learnt = c.learntLimit(conv) != limit{}
			return nil
		})
		return err
	})
	return learnt || c.hadErasure(), err
}

func (c *call) passThrough(why string, err error) (*http.Request, error) {
	if c.hadErasure() {
		return nil, errors.Join(fmt.Errorf("%w: %s", errErased, why), err)
	}
	c.report(contextmgr.Event{Kind: EventPassedThrough, Detail: why, Err: err})
	c.sent = sending{}
	return withBody(c.original.Context(), c.original, readOnly(c.request.Body)), nil
}

type messageCounter interface{ CountMessage(contextmgr.Message) int }

// history counts with the Tokenizer that Configure set, or else with the model's.
// The provider's framing is added, unless it counts whole messages itself.
func (c *call) history(own contextmgr.Tokenizer) engine.History {
	prices := c.request.Estimate(cmp.Or(own, c.model.Tokenizer))
	if _, frames := own.(messageCounter); !frames {
		own = prices.Tokenizer
	}
	h := c.locator.identity()
	h.Tokenizer, h.ToolTokens, h.Prices, h.Share, h.Start = own, prices.ToolTokens, config.Prices(c.model.Prices), c.request.Share, history.Lazy
	if c.transport.cfg.Eager {
		h.Start = history.Eager
	}
	// The reply to a background request is fetched later, past the filter.
	h.Plain = c.request.Plain || c.route.Unreadable || c.request.Background
	return h
}

// fit may run more than once for an attempt, if another replica writes first.
func (c *call) fit(conv *engine.Conversation, history engine.History) (sending, error) {
	c.cold = c.cacheExpired(conv)
	history.Cold = c.cold
	next, err := c.fitReserved(conv, history)
	if err != nil {
		return sending{}, err
	}
	c.noteRequestTime(conv)
	c.noteModel(conv)
	c.measure(conv, &next)
	next.counter = history.Tokenizer.(messageCounter)
	next.strippedThrough = c.thinkingToStrip(conv, next.view)
	next.untouched = next.untouched && next.strippedThrough == 0
	return next, nil
}

// fitShorter makes sure that a view which follows an overflow is smaller.
func (c *call) fitShorter(conv *engine.Conversation, history engine.History) (render.View, error) {
	if c.overflow != nil {
		c.heedOverflow(conv, history)
	}
	view, err := c.fitWithin(conv, history)
	if err == nil && c.overflow != nil && len(view.Edits) == 0 && textBytes(view) > textBytes(c.sent.view)*9/10 {
		// By our count it fits the provider's limit, so our count is too low.
		c.guess = shrink(view.Tokens)
		return c.fitWithin(conv, history)
	}
	return view, err
}

// heedOverflow takes in what the provider said of the last attempt's size.
func (c *call) heedOverflow(conv *engine.Conversation, history engine.History) {
	if !c.sent.managed {
		// With no tags and no limit, the view is the request that was sent.
		history.Plain = true
		c.sent.view, _ = c.locator.fitHistory(c.ctx, conv, history)
	}
	if c.overflow.InputTokens > 0 && !c.request.HiddenSize && c.sent.counted() {
		conv.Calibrate(c.sent.view.Stamp, c.overflow.InputTokens)
	}
	if c.overflow.Limit == 0 {
		c.guess = shrink(c.sent.view.Tokens)
	}
}

func (c *call) fitWithin(conv *engine.Conversation, history engine.History) (render.View, error) {
	for {
		learnt := c.learntLimit(conv)
		history.Limit = c.budget(c.inputLimit(learnt), learnt)
		view, err := c.locator.fitHistory(c.ctx, conv, history)
		if !errors.Is(err, engine.ErrElsewhere) {
			c.saveLimit(conv, learnt)
		}
		// A summary's request may have found a lower limit meanwhile.
		if err != nil || least(c.learntLimit(conv).Stated, learnt.Stated) == learnt.Stated {
			return view, err
		}
	}
}

func textBytes(view render.View) (n int) {
	for _, m := range view.Messages {
		for _, p := range m.Parts {
			n += len(p.Text)
		}
	}
	return n
}
