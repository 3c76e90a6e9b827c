package transport

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/provider"
)

// overBudget deals with a request that no edit brings within the budget.
func (c *call) overBudget(cfg contextmgr.Config, history engine.History, budget int, tooBig *contextmgr.BudgetError) (*http.Request, error) {
	if (tooBig.Need <= budget || c.hasPages()) && !c.hadErasure() && c.mayFitUnaided(cfg, history, budget) {
		return c.passThrough("the request cannot be shortened, but the provider may take it as it is", tooBig)
	}
	if c.tooBulky {
		return nil, errNothingElse // The provider's error names the true limit, and ours would not.
	}
	c.report(contextmgr.Event{Kind: EventRefused, Tokens: tooBig.Need, Err: tooBig})
	return nil, refuse(c.route.Provider.Traits(), tooBig, tooBig.Unit != "tokens" || tooBig.Limit-cfg.ReplyTokens >= budget)
}

// mayFitUnaided reports whether only Winnow's caution stands in the way of the
// client's own request: a guessed limit, a margin, room kept for the reply, or a high
// price for the pages of a document.
func (c *call) mayFitUnaided(cfg contextmgr.Config, history engine.History, budget int) bool {
	if c.overflows > 0 && len(c.sent.body) <= len(c.request.Body) || cfg.MaxMessages > 0 && len(c.request.Messages) > cfg.MaxMessages {
		return false
	}
	learnt, _ := c.transport.limits.get(c.limitKey())
	light := *c.request
	light.LightPages = true
	size := min(wholeSize(history), light.Estimate(cmp.Or(cfg.Tokenizer, c.model.Tokenizer)).Total(c.request.Messages))
	window := least(learnt.Stated, c.model.Window)
	return size+size/4 <= budget && (window == 0 || size <= window+window/2) // Estimates err high.
}

// hasPages reports whether the request holds a document that is priced by its pages.
func (c *call) hasPages() bool {
	return slices.ContainsFunc(c.request.Messages, func(m contextmgr.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p contextmgr.Part) bool { return p.Media != nil && p.Media.Pages > 0 })
	})
}

// leavesPagesToProvider reports whether documents should be priced low. What a page
// costs varies severalfold, and where the only limit is the provider's, it will say
// if they are too long. A high price would hide a document that fits.
func (c *call) leavesPagesToProvider() bool {
	return c.hasPages() && c.budget(c.transport.conversationConfig(c.locator.at.key).Budget, limit{}) == noBudget
}

// refuse words the error so that clients know it for an overflow, and says whose limit it is.
func refuse(api provider.Traits, tooBig *contextmgr.BudgetError, byBudget bool) error {
	wording := api.TooLong
	if byBudget {
		wording = cmp.Or(api.OverBudget, api.TooLong) + " That limit is the budget set in Winnow."
	}
	message := fmt.Sprintf(wording, tooBig.Need, tooBig.Limit, tooBig.Unit) +
		" Winnow cannot shorten the request any further: the largest part is " + tooBig.Largest + "."
	return &provider.Refusal{Status: http.StatusBadRequest, Message: message, Overflow: true}
}
