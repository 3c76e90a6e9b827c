package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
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
		Currency: cmp.Or(meter.Currency, s.currency), Unpriced: u.MoneySaved == 0 && len(meter.Money) <= 1 && u.TokensSaved != 0,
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
	unreadable     bool
	written, read  time.Time
}

func (f figures) standFor(w written) bool {
	return !f.read.IsZero() && f.written.Equal(w.at) && (!w.at.IsZero() && !f.unreadable || time.Since(f.read) < undatedLife)
}

// tally remembers figures, so that a conversation is loaded again only once it
// has changed. Its map is replaced and never written to.
type tally struct {
	mu    sync.Mutex
	byKey map[string]figures
}

func (s *server) addUp(ctx context.Context, newestFirst []written) totals {
	s.tally.mu.Lock()
	known := s.tally.byKey
	s.tally.mu.Unlock()

	t := totals{Money: []amount{}}
	kept, money, loads := map[string]figures{}, map[string]float64{}, 0
	// Reading counts as use, so the oldest go first and stay the first to leave memory.
	for _, w := range slices.Backward(newestFirst[:min(len(newestFirst), maxTotalled)]) {
		f := known[w.key]
		if !f.standFor(w) && loads < maxLoads {
			f, loads = s.figures(ctx, w), loads+1
		}
		if f.read.IsZero() {
			t.Uncounted++
			continue
		}
		if kept[w.key] = f; f.unreadable {
			continue
		}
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
		for currency, saved := range f.money {
			if saved != 0 {
				money[cmp.Or(currency, s.currency)] += saved
			}
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(money)) {
		t.Money = append(t.Money, amount{currency, finite(money[currency])})
	}
	if ctx.Err() == nil {
		s.tally.mu.Lock()
		defer s.tally.mu.Unlock()
		s.tally.byKey = kept
	}
	return t
}

func (s *server) figures(ctx context.Context, w written) figures {
	f := figures{written: w.at, read: time.Now()}
	err := s.source.Read(ctx, w.key, func(conv *contextmgr.Conversation) error {
		u := conv.Usage()
		f.savings, f.money, f.used = s.savings(conv, u), inner(conv).Meter().Money, u.Used
		f.erasures = inner(conv).LastErasure().Number
		return nil
	})
	f.unreadable = err != nil
	return f
}
