package contextmgr_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

// minuteSummarizer is a scripted Compressor that takes a minute of test time.
type minuteSummarizer struct {
	deaf  bool // to its context
	err   error
	spans []contextmgr.Span
	ended int
}

func (m *minuteSummarizer) Compress(ctx context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
	m.spans = append(m.spans, span)
	defer func() { m.ended++ }()
	if m.deaf {
		ctx = context.WithoutCancel(ctx)
	}
	select {
	case <-time.After(time.Minute):
		summary, _ := countingSummary(ctx, span)
		return summary, m.err
	case <-ctx.Done():
		return contextmgr.Summary{}, ctx.Err()
	}
}

func (m *minuteSummarizer) config(key string) contextmgr.Config {
	cfg := lastingConfig(key)
	cfg.Compressor, cfg.BackgroundSummaries = m, true
	return cfg
}

// backgroundTalk is a conversation whose first summary has just been started.
type backgroundTalk struct {
	*contextmgr.Conversation
	t *testing.T
	n int
}

func startBackgroundTalk(t *testing.T, m *minuteSummarizer) *backgroundTalk {
	c, err := contextmgr.New(m.config(""))
	require.NoError(t, err)
	t.Cleanup(func() {
		c.CancelSummary()
		require.NoError(t, c.WaitSummary(context.Background()))
	})
	b := &backgroundTalk{Conversation: c, t: t}
	b.until(func() bool { return len(m.spans) > 0 })
	return b
}

// until plays exchanges, none of which may wait, each with its own context.
func (b *backgroundTalk) until(done func() bool) {
	for start := time.Now(); !done(); b.n++ {
		require.Less(b.t, b.n, 100)
		ctx, cancel := context.WithCancel(b.t.Context())
		require.NoError(b.t, playExchange(ctx, b.Conversation, b.n))
		cancel()
		synctest.Wait()
		require.Zero(b.t, time.Since(start))
	}
}

func (b *backgroundTalk) edited() bool { return len(b.Edits()) > 0 }

func (b *backgroundTalk) made(kind contextmgr.EditKind) bool {
	return slices.ContainsFunc(b.Edits(), func(e contextmgr.Edit) bool { return e.Kind == kind })
}

func TestABackgroundSummaryIsReadyInTimeAndKeepsLaterMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &minuteSummarizer{}
		b := startBackgroundTalk(t, m)
		started := b.n
		b.until(func() bool { return b.n > started })
		require.NoError(t, b.WaitSummary(t.Context()))
		require.Empty(t, b.Edits(), "the view keeps its prefix until the trigger")

		b.until(b.edited)
		assert.Equal(t, contextmgr.EditSummary, b.Edits()[0].Kind)
		assert.False(t, b.made(contextmgr.EditDrop))
		view := fmt.Sprint(b.Peek().Messages)
		assert.Contains(t, view, "were discussed")
		for n := started - 1; n < b.n; n++ {
			assert.Contains(t, view, nthQuestion(n).Text())
			assert.Contains(t, view, nthAnswer(n).Text())
		}
	})
}

func TestALateSummaryCoversWhatWasDroppedMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &minuteSummarizer{}
		b := startBackgroundTalk(t, m)
		b.until(b.edited)
		require.Equal(t, contextmgr.EditDrop, b.Edits()[0].Kind)
		require.Len(t, m.spans, 1, "one summary at a time")
		dropped := b.Edits()[0].Messages

		for range 30 {
			require.NoError(t, b.WaitSummary(t.Context()))
			next := b.n + 1
			b.until(func() bool { return b.n == next })
		}
		for _, archived := range b.Archive() {
			if slices.Contains(dropped, archived.Message.ID) {
				assert.Equal(t, contextmgr.EditSummary, archived.Kind, archived.Message.ID)
			}
		}
	})
}

func TestAStaleSummaryIsThrownAway(t *testing.T) {
	for name, spoil := range map[string]func(*backgroundTalk, contextmgr.ID) error{
		"rewound":   func(b *backgroundTalk, covered contextmgr.ID) error { return b.Rewind(covered - 1) },
		"pinned":    func(b *backgroundTalk, covered contextmgr.ID) error { return b.Pin(covered) },
		"cancelled": func(b *backgroundTalk, _ contextmgr.ID) error { b.CancelSummary(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &minuteSummarizer{deaf: true}
				b := startBackgroundTalk(t, m)
				require.NoError(t, spoil(b, m.spans[0].Steps[0][0].ID))
				require.NoError(t, b.WaitSummary(t.Context()))
				require.Equal(t, 1, m.ended)
				b.until(b.edited)
				assert.False(t, b.made(contextmgr.EditSummary))
				assert.Len(t, m.spans, 2, "a fresh one was asked for")
			})
		})
	}
}

func TestABackgroundSummaryCanBeCancelledAndAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &minuteSummarizer{}
		b, start := startBackgroundTalk(t, m), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, b.WaitSummary(ctx), context.DeadlineExceeded)
		b.CancelSummary()
		require.NoError(t, b.WaitSummary(t.Context()))
		assert.Equal(t, 1, m.ended)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestAFailedBackgroundSummaryFallsBackToDropping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startBackgroundTalk(t, &minuteSummarizer{err: errors.New("overloaded")})
		require.NoError(t, b.WaitSummary(t.Context()))
		b.until(b.edited)
		assert.Equal(t, contextmgr.EditDrop, b.Edits()[0].Kind)
	})
}

func TestCloseWaitsForTheSummariesOfConversationsThatHaveLeft(t *testing.T) {
	for name, leave := range map[string]func(context.Context, *contextmgr.Channels) error{
		"still there": func(context.Context, *contextmgr.Channels) error { return nil },
		"deleted":     func(ctx context.Context, s *contextmgr.Channels) error { return s.Delete(ctx, "a") },
		"cleared":     func(ctx context.Context, s *contextmgr.Channels) error { return s.Clear(ctx, "a") },
		"evicted":     func(ctx context.Context, s *contextmgr.Channels) error { return s.Update(ctx, "b", lookAtNothing) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, shared := &minuteSummarizer{deaf: true}, &memstore.Store{}
				s := newReplica(t, contextmgr.ChannelsConfig{Config: m.config, Store: shared, MaxLive: 1})
				for n := 0; len(m.spans) == 0; n++ {
					playExchanges(t, s, "a", n, n+1)
					synctest.Wait()
				}
				require.NoError(t, leave(t.Context(), s))
				require.NoError(t, s.Close(t.Context()))
				assert.Equal(t, 1, m.ended)
				assert.NotContains(t, storedText(t, shared, "a"), "were discussed")
			})
		})
	}
}

func TestAFinishedSummaryOutlastsARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &minuteSummarizer{}
		cfg := contextmgr.ChannelsConfig{Config: m.config, Store: &memstore.Store{}}
		s, n := newReplica(t, cfg), 0
		for ; len(m.spans) == 0; n++ {
			playExchanges(t, s, "a", n, n+1)
			synctest.Wait()
		}
		time.Sleep(2 * time.Minute)
		require.NoError(t, s.Close(t.Context()))

		for s = newReplica(t, cfg); len(readState(t, s, "a").Edits) == 0; n++ {
			playExchanges(t, s, "a", n, n+1)
		}
		assert.Equal(t, contextmgr.EditSummary, readState(t, s, "a").Edits[0].Kind)
	})
}
