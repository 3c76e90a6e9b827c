package transport

import (
	"fmt"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
)

// overBudget deals with a request that no edit brings within the budget.
func (c *call) overBudget(cfg contextmgr.Config, history contextmgr.History, budget int, tooBig *contextmgr.BudgetError) (*http.Request, error) {
	if tooBig.Need <= budget && c.mayFitUnaided(cfg, history, budget) {
		return c.passThrough("the request cannot be shortened, but the provider may take it as it is", tooBig), nil
	}
	if c.tooBulky {
		return nil, errNothingElse // The provider's error names the true limit, and ours would not.
	}
	c.report(contextmgr.Event{Kind: EventRefused, Tokens: tooBig.Need, Err: tooBig})
	return nil, refuse(c.route.Provider, tooBig)
}

// mayFitUnaided reports whether only Winnow's caution stands in the way of the
// client's own request: a guessed limit, a margin, or room kept for the reply.
func (c *call) mayFitUnaided(cfg contextmgr.Config, history contextmgr.History, budget int) bool {
	if c.overflows > 0 && len(c.sent.body) <= len(c.request.Body) || cfg.MaxMessages > 0 && len(c.request.Messages) > cfg.MaxMessages {
		return false
	}
	learnt, _ := c.transport.limits.get(c.limitKey())
	size, window := wholeSize(history), least(learnt.Stated, c.model.Window)
	return size+size/4 <= budget && (window == 0 || size <= window+window/2) // Estimates err high.
}

// refuse words the error so that clients know it for an overflow.
func refuse(p provider.Provider, tooBig *contextmgr.BudgetError) error {
	message := fmt.Sprintf(p.Traits().TooLong, tooBig.Need, tooBig.Limit, tooBig.Unit) +
		" Winnow cannot shorten the request any further: the largest part is " + tooBig.Largest + "."
	return &provider.Refusal{Status: http.StatusBadRequest, Message: message, Overflow: true}
}
