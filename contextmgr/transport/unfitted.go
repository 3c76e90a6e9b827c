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
	// Loading the conversation makes its erasures known.
	if f.isLargeOneShot(cfg, h) && f.router.load() == nil && !f.router.hadErasure() {
		return "a one-shot request is over the budget", nil
	}
	if f.stated() != (history.Limit{}) || l.budget(cfg.Budget, history.Limit{}) != noBudget || cfg.MaxMessages > 0 || l.fromTable() > 0 || l.overflows > 0 {
		return "", nil
	}
	var learnt history.Limit
	if err := f.router.look(func(conv *engine.Conversation) { learnt = l.learnt(conv) }); err != nil || learnt != (history.Limit{}) || f.router.hadErasure() {
		return "", err
	}
	if f.model.Window > 0 {
		return fmt.Sprintf("no Budget is set, and the output limit takes the whole window of the model %q", f.request.Model), nil
	}
	return fmt.Sprintf("no Budget is set, and no limit is known for the model %q", f.request.Model), nil
}

// isLargeOneShot reports whether [Config.PassOneShots] applies.
func (f *fitter) isLargeOneShot(cfg contextmgr.Config, h engine.History) bool {
	isReply := func(m contextmgr.Message) bool { return m.Role == contextmgr.RoleAssistant }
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
	if (tooBig.Need <= budget || hasPages(h.Messages)) && !f.router.hadErasure() && f.mayFitUnaided(cfg, h, budget) {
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

// leavesPagesToProvider reports whether documents should be priced low. What a page
// costs varies severalfold, and where the only limit is the provider's, it will say
// if they are too long. A high price would hide a document that fits.
func (f *fitter) leavesPagesToProvider() bool {
	return hasPages(f.request.Messages) && f.limits.budget(f.config().Budget, history.Limit{}) == noBudget
}

func hasPages(messages []contextmgr.Message) bool {
	return hasPart(func(p contextmgr.Part) bool { return p.Media != nil && p.Media.Pages > 0 }, messages...)
}

func hasPart(match func(contextmgr.Part) bool, messages ...contextmgr.Message) bool {
	return slices.ContainsFunc(messages, func(m contextmgr.Message) bool { return slices.ContainsFunc(m.Parts, match) })
}
