package contextmgr_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

// Work is measured in calls of the Tokenizer and of Redact, and cancelled from one.
func TestFitHistoryStopsSoonAfterItIsCancelled(t *testing.T) {
	var history contextmgr.History
	for n := range 300 {
		history.Messages = append(history.Messages, nthQuestion(n), nthAnswer(n))
	}
	history.Messages = append(history.Messages, nthQuestion(7))

	start := func(onCall func()) *contextmgr.Conversation {
		cfg, started := lastingConfig(""), false
		count, called := cfg.Tokenizer.Count, func() {
			if started {
				onCall()
			}
		}
		cfg.Tokenizer = contextmgr.TokenizerFunc(func(text string) int { called(); return count(text) })
		cfg.Redact = func(text string) string { called(); return text }
		cfg.AutoRecall, cfg.Compressor = true, nil
		c, err := contextmgr.New(cfg)
		require.NoError(t, err)
		started = true
		return c
	}
	all := 0
	whole := start(func() { all++ })
	want, err := whole.FitHistory(t.Context(), history)
	require.NoError(t, err)
	wantSaved, err := whole.Save()
	require.NoError(t, err)

	for cancelAt := 1; cancelAt < all*9/10; cancelAt += all / 12 {
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		c := start(func() {
			if calls++; calls == cancelAt {
				cancel()
			}
		})
		_, err := c.FitHistory(ctx, history)
		cancel()
		require.ErrorIs(t, err, context.Canceled, "at call %d of %d", cancelAt, all)
		require.Less(t, calls-cancelAt, all/10, "at call %d of %d", cancelAt, all)

		got, err := c.FitHistory(t.Context(), history)
		require.NoError(t, err)
		require.Equal(t, want, got, "after call %d of %d", cancelAt, all)
		saved, err := c.Save()
		require.NoError(t, err)
		require.Equal(t, string(wantSaved), string(saved), "after call %d of %d", cancelAt, all)
	}
}
