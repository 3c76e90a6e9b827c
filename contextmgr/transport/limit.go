package transport

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/provider"
)

const (
	// usualReply is the room kept for a reply when the request sets no limit on it.
	usualReply = 4096

	// assumedWindow is for a server that cuts prompts, if there is no other limit. Only a
	// managed conversation can find the true one.
	assumedWindow, assumedHostedWindow = 256 << 10, 1 << 20
)

// limits joins all that bounds one call's input: the budget, the model table, the
// request itself, and overflows.
type limits struct {
	*clientRequest
	overflows int
	overflow  *provider.Overflow // of the last attempt, until the next is fitted
	guess     int                // an input limit to try, where the provider named none
	tooBulky  bool               // the guess is about bytes or attachments, and says nothing of tokens
}

// budget lowers a limit, or zero for none, to what is set for the request's model.
func (l *limits) budget(most int, learnt history.Limit) int {
	cfg := &l.transport.cfg
	if own := cmp.Or(cfg.ModelBudgets[l.request.Model], cfg.ModelBudgets[l.model.Name], cfg.Budget); own < l.transport.largestBudget {
		most = least(most, own)
	}
	if share := cfg.WindowShare * float64(least(l.model.Window, l.request.Window, learnt.Stated)); share > 0 {
		most = least(most, max(1, int(share)))
	}
	return most
}

// input joins all that limits the input besides the budget, or is zero.
func (l *limits) input(learnt history.Limit) int {
	return least(l.fromTable(), l.within(learnt.Stated, learnt.Shared), learnt.Guessed, l.guess)
}

// fromTable returns the input limit that the model table and the request give, or zero.
func (l *limits) fromTable() int {
	known := least(l.model.Budget(cmp.Or(l.request.MaxOutput, min(usualReply, l.model.Window/8))), l.within(l.request.Window, false))
	if known == 0 && l.cutsSilently() && l.transport.largestBudget == noBudget {
		if l.request.Hosted || l.route.Hosted {
			return l.within(assumedHostedWindow, false)
		}
		return l.within(assumedWindow, false)
	}
	return known
}

// within returns what a window leaves for the input, beside the reply. Shared says
// that the request's output limit counts against it.
func (l *limits) within(window int, shared bool) int {
	reply := cmp.Or(l.request.MaxOutput, min(usualReply, window/8))
	if !shared {
		// The server takes the prompt regardless, and cuts the reply short.
		reply = min(reply, window/4)
	}
	return max(0, window-reply)
}

// allowWhole reports whether the client's whole history, which we count as size,
// is safely within every limit.
func (l *limits) allowWhole(conv *engine.Conversation, cfg contextmgr.Config, size int) bool {
	size += conv.Transport().Undercount + size/10
	learnt := l.learnt(conv)
	return size <= l.budget(least(conv.Settings().Budget-cfg.ReplyTokens, l.input(learnt)), learnt) &&
		(cfg.MaxMessages == 0 || len(l.request.Messages) <= cfg.MaxMessages)
}

// storedName has the window, since what was learnt under one says nothing of another.
func (l *limits) storedName() string {
	if l.request.Window > 0 {
		return fmt.Sprintf("%s/%d", l.request.Model, l.request.Window)
	}
	return l.request.Model
}

// learnt joins what this process has learnt to what conv has saved.
func (l *limits) learnt(conv *engine.Conversation) history.Limit {
	saved := conv.Transport().Limits[l.storedName()]
	if fresh := l.stated(); fresh.Stated > 0 {
		saved.Stated, saved.Shared = fresh.Stated, fresh.Shared
	}
	return saved
}

func (l *limits) save(conv *engine.Conversation, learnt history.Limit) {
	if learnt != (history.Limit{}) {
		conv.UpdateTransport(func(t *history.Transport) { t.Limits.Set(l.storedName(), learnt) })
	}
}

// guessAfter takes a small step first, as a conversation that grows is refused when
// it is just too long.
func (l *limits) guessAfter(overflow provider.Overflow, size, refusals int) int {
	guess := max(1, size-size/8)
	if refusals > 0 {
		guess = shrink(size)
	}
	if overflow.InputTokens > 0 {
		return least(guess, int(float64(size)*float64(l.within(overflow.Limit, false))/float64(overflow.InputTokens)))
	}
	return guess
}

// keepGuess saves the guess that has just worked for a view of that size. The provider's
// count, if not zero, is about to calibrate the conversation, so the guess takes on its scale.
func (l *limits) keepGuess(conv *engine.Conversation, size, counted int) {
	if l.guess == 0 {
		return
	}
	l.guess = max(l.guess, int(float64(l.guess)*float64(counted)/float64(max(1, size))))
	learnt := l.learnt(conv)
	if learnt.Bulky = learnt.Bulky || l.tooBulky; !l.tooBulky {
		learnt.Guessed = l.guess
	}
	l.save(conv, learnt)
}

// overflowIn reports whether an answer says, in any way, that its request was too big.
func (r *clientRequest) overflowIn(status int, body string) (provider.Overflow, bool) {
	overflow, inTokens := provider.ParseOverflow(status, body)
	return overflow, inTokens || provider.TooBulky(status, body) || status == http.StatusOK && provider.StoppedByWindow(r.route.Provider, body)
}

// learn notes an overflow for the account's other conversations too. A stated limit
// is a reason to refuse a request, so a server that would cut it has none.
func (r *clientRequest) learn(overflow provider.Overflow, key string) {
	if overflow.Limit > 0 && !r.cutsSilently() {
		r.transport.limits.set(r.modelKey(), history.Limit{Stated: overflow.Limit, Shared: overflow.Shared})
	}
	r.transport.report(contextmgr.Event{Kind: EventOverflow, Channel: key, Tokens: overflow.Limit})
}

// stated returns what learn has noted.
func (r *clientRequest) stated() history.Limit { return r.transport.limits.get(r.modelKey()) }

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
