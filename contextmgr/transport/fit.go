package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/clip"
)

// attempt is one request to the provider.
type attempt struct {
	// managed is false if the client's body went as it was, with no view.
	managed bool
	view    render.View
	body    []byte

	counter messageCounter    // of the view
	prices  contextmgr.Prices // that Configure set

	// untouched says that no edit has been due yet, so the request and its reply pass as they are.
	untouched bool
	cold      bool // the provider's cache has expired

	fallback fallback
	own      bool // the client's body went in place of the view
	trimmed  bool // recall steps were taken out of the view

	plain  bool              // the reply is to be left alone
	pruner contextmgr.Pruner // nil unless the model was asked for suggestions

	ownTool string         // the recall tool's name, if the view was fitted for it
	tools   provider.Offer // zero unless some of the client's are deferred

	strippedThrough contextmgr.ID // zero unless thinking is being stripped
	askedToDrop     bool          // the provider was asked to drop stale thinking
}

// counted reports whether the provider's count is of the view.
func (a attempt) counted() bool { return a.fallback < withoutWinnow && !a.trimmed }

// fitter makes a call's attempts.
type fitter struct {
	*clientRequest
	router  *router
	limits  *limits
	retries *retrier
	recalls *recaller
	tools   *deferrer

	sent  attempt        // the latest
	edits []history.Edit // of them all
}

func (f *fitter) config() contextmgr.Config { return f.transport.conversationConfig(f.router.at.key) }

func (f *fitter) prepare() (*http.Request, error) {
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	cfg := f.config()
	if f.retries.attempts == 0 {
		// What a page costs varies severalfold, and where the only limit is the provider's, it
		// will say if a document is too long. A high price would hide one that fits.
		f.request.LightPages = f.limits.budget(cfg.Budget, history.Limit{}) == noBudget
	}
	h := f.history(cfg.Tokenizer)
	if why, err := f.whyNotFit(cfg, h); err != nil {
		return nil, err
	} else if why != "" {
		return f.passThrough(why, nil)
	}
	f.recalls.findTool(cfg)
	var next attempt
	var fitErr error
	var budget int
	err := f.router.update(true, func(conv *engine.Conversation) error {
		budget = f.limits.budget(conv.Settings().Budget-cfg.ReplyTokens, f.limits.learnt(conv))
		if next, fitErr = f.fit(conv, h); errors.Is(fitErr, engine.ErrElsewhere) {
			return fitErr
		}
		return nil
	})
	if f.ctx.Err() != nil {
		return nil, f.ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("transport: %w", err)
	}
	if tooBig, ok := errors.AsType[*plan.BudgetError](fitErr); ok {
		return f.overBudget(cfg, h, budget, (*contextmgr.BudgetError)(tooBig))
	}
	if fitErr != nil {
		return f.passThrough("the history cannot be fitted", fitErr) // The provider may still take it.
	}
	if next.prices = cfg.Prices; !next.plain && !next.untouched {
		next.pruner = cfg.Pruner
	}
	f.sent, f.limits.overflow, f.edits = next, nil, append(f.edits, next.view.Edits...)
	f.tools.report()
	req, err := f.encode()
	if err != nil {
		return f.passThrough("the fitted request cannot be written", err)
	}
	return req, nil
}

type messageCounter interface{ CountMessage(contextmgr.Message) int }

// history counts with the Tokenizer that Configure set, or else with the model's.
// The provider's framing is added, unless it counts whole messages itself.
func (f *fitter) history(own contextmgr.Tokenizer) engine.History {
	estimate := f.request.Estimate(cmp.Or(own, f.model.Tokenizer))
	if _, frames := own.(messageCounter); !frames {
		own = estimate.Tokenizer
	}
	h := f.router.identity()
	h.Tokenizer, h.ToolTokens, h.Prices, h.Share, h.Start = own, estimate.ToolTokens, cost.Prices(f.prices), f.request.Share, history.Lazy
	if h.Currency, h.Charged = f.tariff(contextmgr.Prices{}).Currency, true; f.transport.cfg.Eager {
		h.Start = history.Eager
	}
	// The reply to a background request is fetched later, past the filter.
	h.Plain = f.request.Plain || f.route.Unreadable || f.request.Background
	return h
}

// fit may run more than once for an attempt, if another replica writes first.
func (f *fitter) fit(conv *engine.Conversation, h engine.History) (attempt, error) {
	kept := conv.Transport()
	saved := kept.Fallbacks[f.request.Model]
	next := attempt{
		managed: true, cold: f.cacheExpired(kept.LastRequest), counter: h.Tokenizer.(messageCounter),
		fallback: min(max(f.retries.fallback, fallback(saved.Level)), withoutWinnow),
	}
	if kept.Cleared > 0 && (!f.providerShortens() || f.limits.overflows > 0) {
		conv.UpdateTransport(func(t *history.Transport) { t.Cleared = 0 })
	}
	h.Cold, h.Plain = next.cold, h.Plain || next.fallback > noFallback
	view, offered, err := f.recalls.offering(conv, h, func(h engine.History) (render.View, error) { return f.fitShorter(conv, h) })
	if err != nil {
		return attempt{}, err
	}
	if fallback(saved.Level) == withoutWinnow && saved.LastEdit != view.LastEdit {
		// The fault lay in the edits, and these are others.
		saved, next.fallback = history.Fallback{}, max(f.retries.fallback, withoutMarkup)
	}
	next.view, next.plain, next.tools = view, h.Plain, f.tools.latest
	if offered {
		if next.ownTool = f.recalls.tool.Name; f.recalls.exhausted() {
			next.view.Messages, next.trimmed = f.recalls.withAnswersQuoted(view.Messages), true
		}
	}
	f.fallBack(conv, &next)
	next.strippedThrough = f.thinkingToStrip(kept.StrippedThrough, next.view)
	next.untouched = view.Untouched && next.strippedThrough == 0
	conv.UpdateTransport(func(t *history.Transport) {
		const longestName = 200
		t.Model = strings.ToValidUTF8(f.request.Model[:min(len(f.request.Model), longestName)], "")
		t.API, t.MediaDetail = f.route.Provider.Traits().Name, strings.ToValidUTF8(clip.Head(f.request.MediaDetail, longestName), "")
		t.LastRequest, t.StrippedThrough = f.began.UTC(), next.strippedThrough
		t.Fallbacks.Set(f.request.Model, saved)
	})
	return next, nil
}

// fallBack takes out of a view what its fallback says, besides the markup.
func (f *fitter) fallBack(conv *engine.Conversation, a *attempt) {
	if a.fallback == noFallback {
		return
	}
	messages := f.recalls.withoutSteps(a.view.Messages)
	a.view.Messages, a.trimmed = messages, len(messages) < len(a.view.Messages)
	if a.fallback < withoutWinnow {
		return
	}
	size := a.view.Tokens + (*contextmgr.Conversation)(conv).Usage().Saved
	if a.own = !f.router.hadErasure() && f.limits.allowWhole(conv, f.config(), size); a.own {
		a.view.Tokens = size
		return
	}
	a.view.Messages = slices.DeleteFunc(messages, func(m contextmgr.Message) bool {
		return m.ID == 0 && m.Native == "" && !isReply(m)
	})
}

// fitShorter makes sure that a view which follows an overflow is smaller.
func (f *fitter) fitShorter(conv *engine.Conversation, h engine.History) (render.View, error) {
	overflow := f.limits.overflow
	if overflow == nil {
		return f.fitWithin(conv, h)
	}
	if !f.sent.managed {
		// With no tags and no limit, the view is the request that was sent.
		plain := h
		plain.Plain = true
		f.sent.view, _ = f.router.fitHistory(conv, plain)
	}
	if overflow.InputTokens > 0 && !f.request.HiddenSize && f.sent.counted() {
		conv.Calibrate(f.sent.view.Stamp, overflow.InputTokens)
	}
	if overflow.Limit == 0 {
		f.limits.guess = shrink(f.sent.view.Tokens)
	}
	view, err := f.fitWithin(conv, h)
	if err == nil && len(view.Edits) == 0 && f.tools.news == nil && textBytes(view) > textBytes(f.sent.view)*9/10 {
		// By our count it fits the provider's limit, so our count is too low.
		f.limits.guess = shrink(view.Tokens)
		return f.fitWithin(conv, h)
	}
	return view, err
}

func (f *fitter) fitWithin(conv *engine.Conversation, h engine.History) (render.View, error) {
	learnt := f.limits.learnt(conv)
	h.Limit = f.limits.budget(f.limits.input(learnt), learnt)
	view, err := f.tools.fit(conv, h)
	if !errors.Is(err, engine.ErrElsewhere) {
		f.limits.save(conv, learnt)
	}
	return view, err
}

func textBytes(view render.View) (n int) {
	for _, m := range view.Messages {
		for _, p := range m.Parts {
			n += len(p.Text)
		}
	}
	return n
}
