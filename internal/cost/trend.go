package cost

import "math"

// Trend estimates the bill for the form of a request that was not sent. A fresh estimate
// would wander from request to request, and each wobble would be priced as new, uncached
// text. So it grows with what the provider has counted, and uses the cache as that has
// been seen to work.
type Trend struct {
	// For a model that we do not know, either measure may be nearer to how it counts.
	ByTokens gauge `json:"by_tokens,omitzero"`
	ByBytes  gauge `json:"by_bytes,omitzero"`

	// Of the last request: its count, and how many of our tokens at the end
	// of its fitted form have been edited since.
	Billed int `json:"billed,omitempty"`
	Broken int `json:"broken,omitempty"`

	// head is the size of the view's opening at that edit. Only observing needs it, which stores nothing.
	head int

	// Caches says that the cache has been holding all of a request but Lag tokens.
	Caches bool `json:"caches,omitempty"`
	Lag    int  `json:"lag,omitempty"`
}

// Edited notes an edit that left so many of the view's first tokens as they were, and
// head tokens before its first reply or note.
func (t *Trend) Edited(kept, head int) {
	t.Broken, t.head = max(t.Broken, t.ByTokens.Fitted-kept), head
}

// follow returns the bills of both forms. With no usage, the cache is taken to work.
func (t *Trend) follow(r Request, sent Bill) (_, unsent Bill) {
	last := *t
	kept := max(0, last.ByTokens.Fitted-last.Broken)
	if sent.Estimated {
		read := scale(last.Billed, kept, last.ByTokens.Fitted)
		if r.Cold {
			read = 0
		} else if r.Observed {
			read = last.Billed
		}
		sent.Tokens = Cached(sent.Input, read).Plus(Tokens{Output: sent.Output})
	}
	t.ByTokens.follow(r, r.Whole.Tokens, r.Fitted.Tokens, sent.Input, last)
	t.ByBytes.follow(r, r.Whole.Bytes, r.Fitted.Bytes, sent.Input, last)
	size, previous := t.ByTokens.Unsent, last.ByTokens.Unsent
	if r.Whole.Bytes > 0 && !r.Hidden && t.ByBytes.Wrong < t.ByTokens.Wrong/4 { // One image would mislead it, so it must win by far.
		size, previous = t.ByBytes.Unsent, last.ByBytes.Unsent
	}
	unsent.Input, unsent.Estimated = max(0, int(math.Round(size))), true
	unsent.CacheRead = min(unsent.Input, t.cacheRead(r, sent.Tokens, unsent.Input, int(math.Round(previous))))
	if t.Billed, t.Broken = sent.Input, 0; r.Same {
		return sent, sent
	}
	if r.Observed && last.Broken > 0 {
		if sent.CacheWrite > 0 {
			kept = min(kept, last.head) // A cache that is written at markers is read only up to one.
		}
		unsent.CacheRead = min(unsent.CacheRead, max(0, unsent.Input-(r.Fitted.Tokens-kept)))
	}
	unsent.CacheWrite = min(sent.CacheWrite, unsent.Input-unsent.CacheRead)
	if cached := sent.CacheRead + sent.CacheWrite; sent.CacheWrite > 0 && nearlyAll(cached, sent.Input) {
		unsent.CacheWrite = max(0, unsent.Input-unsent.CacheRead-(sent.Input-cached))
	}
	return sent, unsent
}

// cacheRead estimates what the cache would have held of the form that was not sent, from
// its size now and before.
func (t *Trend) cacheRead(r Request, sent Tokens, size, previous int) int {
	broken := t.Broken > 0 && !r.Observed
	switch {
	case t.Billed == 0:
		// If there was an earlier request, both forms grew alike.
		if t.Caches = sent.CacheRead+sent.CacheWrite > 0; sent.CacheRead > sent.Input/2 {
			return max(0, size-(sent.Input-sent.CacheRead))
		}
	case nearlyAll(sent.CacheRead, t.Billed):
		if t.Caches = true; !broken {
			t.Lag = max(0, t.Billed-sent.CacheRead)
		}
		return max(0, previous-t.Lag)
	case r.Cold:
	case !broken:
		t.Caches = false // The miss was not our doing, so both forms would have had it.
	case t.Caches || sent.CacheRead > 0:
		return max(0, previous-t.Lag)
	}
	return sent.CacheRead
}

// gauge follows the form that was not sent by one measure of length.
type gauge struct {
	// The last request's lengths, and the size of that form in the provider's tokens.
	Whole  int     `json:"whole"`
	Fitted int     `json:"fitted"`
	Unsent float64 `json:"unsent"`

	// Over the steps so far: their length, their tokens, and how badly one foretold the other.
	Length int     `json:"length,omitempty"`
	Tokens int     `json:"tokens,omitempty"`
	Wrong  float64 `json:"wrong,omitempty"`
}

func (g *gauge) follow(r Request, whole, fitted, billed int, last Trend) {
	sent, unsent, sentGrew, unsentGrew := fitted, whole, fitted-g.Fitted, whole-g.Whole
	if r.Observed {
		sent, unsent, sentGrew, unsentGrew = unsent, sent, unsentGrew, sentGrew
	}
	if sent <= 0 {
		return
	}
	rate := float64(billed) / float64(sent)
	if g.Length > 0 {
		rate = float64(g.Tokens) / float64(g.Length)
	}
	switch grew := billed - last.Billed; {
	case r.Hidden:
		g.Unsent = float64(billed + unsent - sent)
	case last.Billed == 0 || whole < g.Whole || last.Broken > 0 && r.Observed:
		g.Unsent = float64(billed) * float64(unsent) / float64(sent)
	case last.Broken == 0 && sentGrew > 0 && grew > 0:
		g.Wrong += math.Round(math.Abs(float64(grew) - rate*float64(sentGrew)))
		g.Length, g.Tokens = g.Length+sentGrew, g.Tokens+grew
		g.Unsent += float64(grew) * float64(unsentGrew) / float64(sentGrew)
	default:
		g.Unsent += rate * float64(unsentGrew)
	}
	if g.Whole, g.Fitted = whole, fitted; r.Same {
		g.Unsent = float64(billed)
	}
}

// nearlyAll allows for a cache that works in blocks.
func nearlyAll(part, whole int) bool { return part > 0 && part >= whole-max(128, whole/10) }

func scale(n, times, over int) int {
	return int(math.Round(float64(n) * float64(times) / float64(max(1, over))))
}
