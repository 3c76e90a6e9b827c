package transport

import (
	"context"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/history"
)

// Of the client's request and the fitted one, the provider bills only one. The
// other's bill is estimated from it: its size by the ratio of our two counts, and
// its use of the cache by how the cache has been seen to work.

// tab is what a conversation's next Report needs from before.
type tab struct {
	summaries Bill
	trend
}

// trend is what a conversation's requests have shown so far.
type trend struct {
	sizer sizer
	forms // the sizes of the last

	// caches says that the cache has been holding all of a request but lag tokens.
	caches bool
	lag    int

	// view has a checksum for each message of the last view, when observing.
	view []uint32
}

type tabs struct {
	mu   sync.Mutex
	open recent[tab]
}

func (t *tabs) change(key string, change func(*tab)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	current := t.open.get(key)
	change(&current)
	t.open.set(key, current)
}

func (t *tabs) charge(key string, bill Bill) {
	t.change(key, func(t *tab) { t.summaries.add(bill) })
}

// collect returns the cost of the summaries that no Report has had yet.
func (t *tabs) collect(key string) (summaries Bill) {
	t.change(key, func(t *tab) { summaries, t.summaries = t.summaries, Bill{} })
	return summaries
}

func (t *tabs) charging(key string, compressor contextmgr.Compressor) contextmgr.Compressor {
	return contextmgr.CompressorFunc(func(ctx context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
		summary, err := compressor.Compress(ctx, span)
		t.charge(key, Bill{Input: summary.InputTokens, Output: summary.OutputTokens})
		return summary, err
	})
}

// reckon returns the bill for the input of the form that was not sent.
func (c *call) reckon(sent Bill) (unsent Bill) {
	if !c.fitter.sent.managed {
		return sent
	}
	observing := c.transport.cfg.Observe
	// Counting is too slow to do under a lock that all conversations share.
	var t trend
	c.transport.tabs.change(c.router.at.key, func(held *tab) { t = held.trend })
	t.sent = t.sizer.measured
	unsent.Input, t.unsent = c.sizeUnsent(&t.sizer, sent.Input)
	unsent.CacheRead = min(unsent.Input, t.cacheRead(sent, unsent.Input, c.edited() && !observing, c.fitter.sent.cold))
	if observing {
		if rest := t.changedIn(c.fitter.sent.view.Messages); c.edited() {
			unsent.CacheRead = min(unsent.CacheRead, scale(max(0, c.fitter.sent.view.Tokens-c.count(rest)), unsent.Input, c.fitter.sent.view.Tokens))
		}
	}
	c.transport.tabs.change(c.router.at.key, func(held *tab) { held.trend = t })
	if string(c.fitter.sent.body) == c.request.Body {
		return sent
	}
	unsent.CacheWrite = min(sent.CacheWrite, unsent.Input-unsent.CacheRead)
	if sent.CacheWrite > 0 && nearlyAll(sent.CacheRead+sent.CacheWrite, sent.Input) {
		unsent.CacheWrite = max(0, unsent.Input-unsent.CacheRead-(sent.Input-sent.CacheRead-sent.CacheWrite))
	}
	return unsent
}

// changedIn returns a view from its first message that the last view lacked, and notes it.
func (t *trend) changedIn(view []contextmgr.Message) []contextmgr.Message {
	sums, same := make([]uint32, len(view)), 0
	for i, m := range view {
		sums[i] = uint32(m.ID)
		for _, p := range m.Parts {
			sums[i] = crc32.Update(sums[i], crc32.IEEETable, []byte(p.Text))
		}
		if i == same && (i < len(t.view) && t.view[i] == sums[i] || t.view == nil && m.Role == contextmgr.RoleSystem) {
			same++
		}
	}
	t.view = sums
	return view[same:]
}

// edited reports whether the call changed more of the view than its end.
func (c *call) edited() bool {
	return slices.ContainsFunc(c.fitter.edits, func(e history.EditReport) bool { return e.Kind != history.EditRecall })
}

// cacheRead estimates what the cache would have held of the form that was not sent.
// Broken says that Winnow changed the start of the one that was.
func (t *trend) cacheRead(sent Bill, unsent int, broken, cold bool) int {
	switch {
	case t.sent == 0:
		// This process has seen no earlier request. If there was one, both forms grew alike.
		t.caches = sent.CacheRead+sent.CacheWrite > 0
		if sent.CacheRead > sent.Input/2 || broken && t.caches && !cold {
			return max(0, unsent-(sent.Input-sent.CacheRead))
		}
	case nearlyAll(sent.CacheRead, t.sent):
		if t.caches = true; !broken {
			t.lag = max(0, t.sent-sent.CacheRead)
		}
		return max(0, t.unsent-t.lag)
	case cold:
	case !broken:
		t.caches = false // The miss was not our doing, so both forms would have had it.
	case t.caches || sent.CacheRead > 0:
		return max(0, t.unsent-t.lag)
	}
	return sent.CacheRead
}

// nearlyAll allows for a cache that works in blocks.
func nearlyAll(part, whole int) bool { return part > 0 && part >= whole-max(128, whole/10) }
