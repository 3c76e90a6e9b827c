package inspect

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

type savings struct {
	Model       string  `json:"model"`
	TokensSaved int     `json:"tokens_saved"`
	MoneySaved  float64 `json:"money_saved"`
	Currency    string  `json:"currency"`

	// Unpriced says that tokens were saved or spent, and no price was put on them.
	Unpriced bool `json:"unpriced"`

	// Unmeasured says that a request had no usage. Every one since MeasuredSince has had it.
	Unmeasured    bool      `json:"savings_estimated"`
	MeasuredSince time.Time `json:"measured_since,omitzero"`

	Untouched bool `json:"untouched"`
	Misses    int  `json:"misses,omitempty"`
}

func (s *server) savings(conv *contextmgr.Conversation, u contextmgr.Usage) savings {
	meter, transport := inner(conv).Meter(), inner(conv).Transport()
	return savings{
		Model: transport.Model, TokensSaved: u.TokensSaved, MoneySaved: finite(u.MoneySaved),
		Currency: cmp.Or(meter.Currency, s.Currency), Unpriced: u.MoneySaved == 0 && len(meter.Money) <= 1 && u.TokensSaved != 0,
		Unmeasured: meter.Estimated, MeasuredSince: meter.MeasuredSince, Untouched: inner(conv).Untouched(), Misses: transport.Misses,
	}
}

const (
	// maxTotalled is how many of the newest conversations the totals cover.
	maxTotalled = 1_000

	// undatedLife is how long figures stand if the store cannot say when it wrote.
	undatedLife = 5 * time.Minute
)

type totals struct {
	// Counted is how many conversations are in the totals, and Uncounted how many
	// more will be if they are asked for again.
	Counted     int      `json:"counted"`
	Uncounted   int      `json:"uncounted"`
	Used        int      `json:"used"`
	TokensSaved int      `json:"tokens_saved"`
	Money       []amount `json:"money"`
	Unpriced    int      `json:"unpriced"`
	Misses      int      `json:"misses,omitempty"`
	Erasures    int      `json:"erasures"`

	// Estimated is how many have had a request with no usage. MeasuredSince is the earliest of any.
	Estimated     int       `json:"estimated"`
	MeasuredSince time.Time `json:"measured_since,omitzero"`
}

type amount struct {
	Currency   string  `json:"currency"`
	MoneySaved float64 `json:"money_saved"`
}

// figures are one conversation's share of the totals. They hold none of its text.
type figures struct {
	savings
	money          map[string]float64 // in every currency that it has had
	used, erasures int
	readable       bool
	written, read  time.Time
}

// tally remembers figures by key, so that a conversation is loaded again only once it
// has changed. Its map is replaced and never written to.
type tally = atomic.Pointer[map[string]figures]

func (r request) addUp(newestFirst []string, written map[string]time.Time) totals {
	known, kept := *cmp.Or(r.tally.Load(), new(map[string]figures)), map[string]figures{}
	t, money, loads := totals{Money: []amount{}}, map[string]float64{}, 0
	// Reading counts as use, so the oldest go first and stay the first to leave memory.
	for _, key := range slices.Backward(newestFirst[:min(len(newestFirst), maxTotalled)]) {
		f, have := known[key]
		stands := have && f.written.Equal(written[key]) && (!f.written.IsZero() && f.readable || time.Since(f.read) < undatedLife)
		if !stands && loads < maxLoads {
			f, loads = r.figures(key, written[key]), loads+1
		} else if !have {
			t.Uncounted++
			continue
		}
		if kept[key] = f; f.readable {
			t.add(f)
		}
		for currency, saved := range f.money {
			if saved != 0 {
				money[cmp.Or(currency, r.Currency)] += saved
			}
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(money)) {
		t.Money = append(t.Money, amount{currency, finite(money[currency])})
	}
	if r.ctx.Err() == nil {
		r.tally.Store(&kept)
	}
	return t
}

func (t *totals) add(f figures) {
	t.Counted, t.Used, t.TokensSaved = t.Counted+1, t.Used+f.used, t.TokensSaved+f.TokensSaved
	t.Misses, t.Erasures = t.Misses+f.Misses, t.Erasures+f.erasures
	if f.Unpriced {
		t.Unpriced++
	}
	if f.Unmeasured {
		t.Estimated++
	}
	if since := f.MeasuredSince; t.MeasuredSince.IsZero() || !since.IsZero() && since.Before(t.MeasuredSince) {
		t.MeasuredSince = since
	}
}

func (r request) figures(key string, written time.Time) figures {
	f := figures{written: written, read: time.Now()}
	f.readable = r.source.Read(r.ctx, key, func(conv *contextmgr.Conversation) error {
		u := conv.Usage()
		f.savings, f.money, f.used, f.erasures = r.savings(conv, u), inner(conv).Meter().Money, u.Used, inner(conv).LastErasure().Number
		return nil
	}) == nil
	return f
}
