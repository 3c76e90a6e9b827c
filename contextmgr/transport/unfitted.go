package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/provider"
)

// Some requests are not fitted: they go as the client wrote them, or are refused.

func (f *fitter) passThrough(why string, err error) (*http.Request, error) {
	if f.router.hadErasure() {
		return nil, errors.Join(fmt.Errorf("%w: %s", errErased, why), err)
	}
	f.router.report(contextmgr.Event{Kind: EventPassedThrough, Detail: why, Err: err})
	f.sent = attempt{}
	return withBody(f.original.Context(), f.original, f.unedited(f.retries.fallback)), nil
}

// whyNotFit returns "" unless the request goes whole, or there is no limit to fit it to
// and nothing to leave out.
func (f *fitter) whyNotFit(cfg contextmgr.Config, h engine.History) (string, error) {
	l := f.limits
	var why string
	var learnt history.Limit
	oneShot := f.isLargeOneShot(cfg, h)
	switch {
	case oneShot:
		why = "a one-shot request is over the budget"
	case l.input(f.stated()) == 0 && l.budget(cfg.Budget, f.stated()) == noBudget && cfg.MaxMessages == 0 && l.overflows == 0:
		why = fmt.Sprintf("no Budget is set, and the model %q is unknown or its output limit fills its window", f.request.Model)
	default:
		return "", nil
	}
	err := f.router.look(func(conv *engine.Conversation) { learnt = l.learnt(conv) })
	if err != nil || f.router.hadErasure() || !oneShot && learnt != (history.Limit{}) {
		return "", err
	}
	return why, nil
}

// isLargeOneShot reports whether [Config.PassOneShots] applies.
func (f *fitter) isLargeOneShot(cfg contextmgr.Config, h engine.History) bool {
	if !f.transport.cfg.PassOneShots || f.limits.overflows > 0 || slices.ContainsFunc(h.Messages, isReply) {
		return false
	}
	size, window := wholeSize(h), f.limits.input(f.stated())
	// An estimate is held to less than the budget, so one that is near it would be cut too.
	return size > f.limits.budget(cfg.Budget-cfg.ReplyTokens, f.stated())/10*9 && (window == 0 || size <= window)
}

// wholeSize estimates the client's request, with no calibration.
func wholeSize(h engine.History) int {
	size := h.ToolTokens
	for _, m := range h.Messages {
		size += h.Tokenizer.(messageCounter).CountMessage(m)
	}
	return size
}

// overBudget deals with a request that no edit brings within the budget. A refusal is
// worded so that clients know it for an overflow, and says whose limit it is.
func (f *fitter) overBudget(cfg contextmgr.Config, h engine.History, budget int, tooBig *contextmgr.BudgetError) (*http.Request, error) {
	hasPages := hasPart(func(p contextmgr.Part) bool { return p.Media != nil && p.Media.Pages > 0 }, h.Messages...)
	if (tooBig.Need <= budget || hasPages) && !f.router.hadErasure() && f.mayFitUnaided(cfg, h, budget) {
		return f.passThrough("the request cannot be shortened, but the provider may take it as it is", tooBig)
	}
	if f.limits.tooBulky || f.retries.refused != nil {
		return nil, errNothingElse // The provider's error names the true cause, and ours would not.
	}
	f.router.report(contextmgr.Event{Kind: EventRefused, Tokens: tooBig.Need, Err: tooBig})
	api := f.route.Provider.Traits()
	wording := api.TooLong
	if tooBig.Unit != "tokens" || tooBig.Limit-cfg.ReplyTokens >= budget {
		wording = cmp.Or(api.OverBudget, api.TooLong) + " That limit is the budget set in Winnow."
	}
	message := fmt.Sprintf(wording, tooBig.Need, tooBig.Limit, tooBig.Unit) +
		" Winnow cannot shorten the request any further: the largest part is " + tooBig.Largest + "."
	return nil, &provider.Refusal{Status: http.StatusBadRequest, Message: message, Overflow: true}
}

// mayFitUnaided reports whether only Winnow's caution stands in the way of the
// client's own request: a guessed limit, a margin, room kept for the reply, or a high
// price for the pages of a document.
func (f *fitter) mayFitUnaided(cfg contextmgr.Config, h engine.History, budget int) bool {
	if f.limits.overflows > 0 && len(f.sent.body) <= len(f.request.Body) || cfg.MaxMessages > 0 && len(h.Messages) > cfg.MaxMessages {
		return false
	}
	light := *f.request
	light.LightPages = true
	size := min(wholeSize(h), light.Estimate(cmp.Or(cfg.Tokenizer, f.model.Tokenizer)).Total(h.Messages))
	window := least(f.stated().Stated, f.model.Window)
	return size+size/4 <= budget && (window == 0 || size <= window+window/2) // Estimates err high.
}
