package transport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/provider"
)

// usualReply is the room kept for a reply when the request sets no limit on it.
const usualReply = 4096

// limit is what overflows have shown of a model. It is saved with conversations,
// so its JSON form is part of the stored format.
type limit struct {
	// Stated is the limit that the provider named, and Shared says that the
	// request's output limit counts against it.
	Stated int  `json:"stated,omitempty"`
	Shared bool `json:"shared,omitempty"`

	// Guessed is an input size that worked after an overflow that named none. It
	// holds for one conversation only, since the fault may lie in our count.
	Guessed int `json:"guessed,omitempty"`

	// Bulky says that the conversation once had too many bytes or attachments. That
	// sets no limit on tokens, but its history can no longer pass through whole.
	Bulky bool `json:"bulky,omitempty"`
}

// input returns the most input tokens allowed, or zero if that is unknown.
func (l limit) input(maxOutput int) int {
	reserve := cmp.Or(maxOutput, min(usualReply, l.Stated/8))
	if !l.Shared {
		// The server takes the prompt regardless, and cuts the reply short.
		reserve = min(reserve, l.Stated/4)
	}
	return least(l.Stated-reserve, l.Guessed)
}

// least returns the smallest positive number, or zero.
func least(numbers ...int) (smallest int) {
	for _, n := range numbers {
		if n > 0 && (smallest == 0 || n < smallest) {
			smallest = n
		}
	}
	return smallest
}

// shrink is the next size to try after one that overflowed.
func shrink(tokens int) int { return max(1, tokens*2/3) }

func (c *call) limitKey() string { return c.scope + "/" + c.request.Model }

// limitLabel has the window, since what was learnt under one says nothing of another.
func (c *call) limitLabel() string {
	if c.request.Window > 0 {
		return fmt.Sprintf("transport/limit/%s/%d", c.request.Model, c.request.Window)
	}
	return "transport/limit/" + c.request.Model
}

// tableLimit returns the input limit that the model table and the request give, or zero.
func (c *call) tableLimit() int {
	known := least(c.model.Budget(cmp.Or(c.request.MaxOutput, min(usualReply, c.model.Window/8))), c.inputWithin(c.request.Window))
	if known == 0 && c.cutsSilently() && c.transport.largestBudget() == noBudget {
		return c.inputWithin(assumedWindow)
	}
	return known
}

// inputWithin returns what a window leaves for the input, beside the reply.
func (c *call) inputWithin(window int) int { return limit{Stated: window}.input(c.request.MaxOutput) }

// inputLimit joins all that limits the input besides the budget, or is zero.
func (c *call) inputLimit(learnt limit) int {
	return least(c.tableLimit(), learnt.input(c.request.MaxOutput), c.guess)
}

// overflowIn reports whether an answer says, in any way, that its request was too big.
func (c *call) overflowIn(status int, body string) (provider.Overflow, bool) {
	overflow, ok := provider.ParseOverflow(status, body)
	return overflow, ok || provider.TooBulky(status, body) || status == http.StatusOK && provider.StoppedByWindow(c.route.Provider, body)
}

// learn notes an overflow for the account's other conversations too. A stated limit
// is a reason to refuse a request, so a server that would cut it has none.
func (c *call) learn(overflow provider.Overflow, key string) {
	if overflow.Limit > 0 && !c.cutsSilently() {
		c.transport.limits.set(c.limitKey(), limit{Stated: overflow.Limit, Shared: overflow.Shared})
	}
	c.transport.report(contextmgr.Event{Kind: EventOverflow, Channel: key, Tokens: overflow.Limit})
}

// learntLimit joins what this process has learnt to what conv has saved.
func (c *call) learntLimit(conv *engine.Conversation) limit {
	var saved limit
	if label := conv.Label(c.limitLabel()); label != "" && json.Unmarshal([]byte(label), &saved) != nil {
		saved = limit{}
	}
	if fresh, ok := c.transport.limits.get(c.limitKey()); ok {
		saved.Stated, saved.Shared = fresh.Stated, fresh.Shared
	}
	return saved
}

// keepGuess saves the guess that has just worked. The provider's count of the view, if
// not zero, is about to calibrate the conversation, so the guess takes on its scale.
func (c *call) keepGuess(conv *engine.Conversation, counted int) {
	if c.guess == 0 {
		return
	}
	c.guess = max(c.guess, int(float64(c.guess)*float64(counted)/float64(max(1, c.sent.view.Tokens))))
	learnt := c.learntLimit(conv)
	if learnt.Bulky = learnt.Bulky || c.tooBulky; !c.tooBulky {
		learnt.Guessed = c.guess
	}
	c.saveLimit(conv, learnt)
}

func (c *call) saveLimit(conv *engine.Conversation, l limit) {
	if l == (limit{}) {
		return
	}
	if label, _ := json.Marshal(l); string(label) != conv.Label(c.limitLabel()) {
		conv.SetLabel(c.limitLabel(), string(label))
	}
}
