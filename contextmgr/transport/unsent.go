package transport

import (
	"math"

	"github.com/winnow/winnow/contextmgr"
)

// A fresh estimate of the form that was not sent would wander from request to
// request, and each wobble would be priced as new, uncached text. So while a
// history only grows, the estimate grows with what the provider has measured.

// forms is a figure for the form of a request that was sent, and for the other.
type forms struct{ sent, unsent int }

// ruler follows the unsent form by one measure of length.
type ruler struct {
	size, previous float64 // in the provider's tokens

	// Over the steps so far: their length, their tokens, and how badly one foretold the other.
	length, tokens, wrong float64
}

func (r *ruler) rate() float64 {
	if r.length == 0 {
		return 1
	}
	return r.tokens / r.length
}

// step takes a step of that length, which the provider counted as tokens.
func (r *ruler) step(length forms, tokens int) {
	r.wrong += math.Abs(float64(tokens) - r.rate()*float64(length.sent))
	r.length, r.tokens = r.length+float64(length.sent), r.tokens+float64(tokens)
	r.size += float64(tokens) * float64(length.unsent) / float64(length.sent)
}

// sizer follows a conversation by our tokens and by bytes, since for a model that
// we do not know either may be nearer to how it counts.
type sizer struct {
	byTokens, byBytes ruler

	// Of the last request.
	measured        int
	bytes           forms
	messages, shown int
}

// sizeUnsent estimates the form that was not sent from the provider's count of the
// other. It also returns what that of the last request is now thought to have been.
func (c *call) sizeUnsent(s *sizer, measured int) (size, previous int) {
	observing, history, view := c.transport.cfg.Observe, c.request.Messages, c.fitter.sent.view.Messages
	pair := func(whole, fitted int) forms {
		if observing {
			return forms{whole, fitted}
		}
		return forms{fitted, whole}
	}
	bytes, counted := pair(len(c.request.Body), len(c.fitter.sent.body)), pair(c.fitter.sent.whole, c.fitter.sent.view.Tokens)
	longer := forms{bytes.sent - s.bytes.sent, bytes.unsent - s.bytes.unsent}
	wholeLonger := longer.unsent
	if observing {
		wholeLonger = longer.sent
	}
	added := history[min(s.messages, len(history)):]
	grew := s.measured > 0 && len(added) > 0 && accountsFor(added, wholeLonger) && !c.request.HiddenSize
	s.byTokens.previous, s.byBytes.previous = s.byTokens.size, s.byBytes.size

	switch {
	case grew && !c.edited() && len(view) > s.shown && measured > s.measured && longer.sent > 0:
		s.byTokens.step(pair(c.count(added), c.count(view[s.shown:])), measured-s.measured)
		s.byBytes.step(longer, measured-s.measured)
	case grew && !observing:
		s.byTokens.size += s.byTokens.rate() * float64(c.count(added))
		s.byBytes.size += s.byBytes.rate() * float64(wholeLonger)
	case c.request.HiddenSize:
		*s = sizer{byTokens: ruler{size: float64(max(0, measured+counted.unsent-counted.sent)), previous: s.byTokens.size}}
	default:
		s.byTokens.size = float64(scale(counted.unsent, measured, counted.sent))
		s.byBytes.size = float64(scale(bytes.unsent, measured, bytes.sent))
		if s.byBytes.length == 0 {
			s.byBytes.length, s.byBytes.tokens = float64(bytes.sent), float64(measured)
		}
	}
	s.measured, s.bytes, s.messages, s.shown = measured, bytes, len(history), len(view)
	best := s.byTokens
	if s.byBytes.wrong < s.byTokens.wrong/4 { // One image would mislead it, so it must win by far.
		best = s.byBytes
	}
	return int(math.Round(best.size)), int(math.Round(best.previous))
}

// accountsFor reports whether new messages explain why a body is so many bytes longer.
func accountsFor(added []contextmgr.Message, longer int) bool {
	const slack = 128 // for commas, and a cache marker that has moved
	for _, m := range added {
		longer -= len(m.Native)
	}
	return max(longer, -longer) <= slack+len(added)
}

func (c *call) count(messages []contextmgr.Message) int {
	tokens := 0
	for _, m := range messages {
		tokens += c.fitter.sent.counter.CountMessage(m)
	}
	return max(1, tokens)
}
