package contextmgr_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/winnow/winnow/internal/history"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

func lookAtNothing(*contextmgr.Conversation) error { return nil }

func withAndWithoutStore(t *testing.T, test func(*testing.T, contextmgr.Store)) {
	t.Run("in memory", func(t *testing.T) { test(t, nil) })
	t.Run("stored", func(t *testing.T) { test(t, &memstore.Store{}) })
}

func requireKeys(t *testing.T, s *contextmgr.Channels, want ...string) {
	t.Helper()
	keys, err := s.Keys(t.Context())
	require.NoError(t, err)
	require.Equal(t, want, keys)
}

func TestChannelsRefuseABadConfig(t *testing.T) {
	_, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{})
	require.ErrorContains(t, err, "Config is required")
	_, err = contextmgr.NewChannels(contextmgr.ChannelsConfig{Config: lastingConfig, MaxLive: -1})
	require.ErrorContains(t, err, "negative")

	s := newReplica(t, contextmgr.ChannelsConfig{Config: func(string) contextmgr.Config { return contextmgr.Config{} }})
	require.ErrorContains(t, s.Update(t.Context(), "a", lookAtNothing), "Budget")
	requireKeys(t, s)
}

func TestChannelsHaveTheirOwnMemoryBudgetAndEvents(t *testing.T) {
	withAndWithoutStore(t, func(t *testing.T, store contextmgr.Store) {
		heard := map[string]int{}
		s := newReplica(t, contextmgr.ChannelsConfig{Store: store, Config: func(key string) contextmgr.Config {
			return contextmgr.Config{Budget: 1000 * len(key), OnEvent: func(e contextmgr.Event) { heard[e.Channel]++ }}
		}})
		for _, key := range []string{"bb", "a", "bb"} {
			require.NoError(t, s.Update(t.Context(), key, adding("for "+key)))
		}
		assert.Equal(t, []string{"for a"}, readTexts(t, s, "a"))
		assert.Equal(t, []string{"for bb", "for bb"}, readTexts(t, s, "bb"))
		assert.Equal(t, 2000, readState(t, s, "bb").Usage.Budget)
		assert.Equal(t, map[string]int{"a": 1, "bb": 2}, heard)

		require.ErrorIs(t, s.Read(t.Context(), "c", lookAtNothing), contextmgr.ErrNotFound)
		require.NoError(t, s.Clear(t.Context(), "c"))
		require.NoError(t, s.Delete(t.Context(), "c"))
		requireKeys(t, s, "a", "bb")

		require.NoError(t, s.Delete(t.Context(), "bb"))
		require.ErrorIs(t, s.Read(t.Context(), "bb", lookAtNothing), contextmgr.ErrNotFound)
		requireKeys(t, s, "a")
	})
}

func TestClearErasesAllButThePromptSettingsAndLabels(t *testing.T) {
	store := &memstore.Store{}
	s, other := replicaOn(t, store), replicaOn(t, store)
	require.NoError(t, s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error {
		(*engine.Conversation)(c).UpdateTransport(func(kept *history.Transport) { kept.Model = "Kept" })
		_, err := c.Add(contextmgr.System("Be brief."))
		return errors.Join(err, c.SetSettings(contextmgr.Settings{Budget: 2100, ManualApproval: true}))
	}))
	playExchanges(t, s, "a", 0, 30)
	require.NoError(t, s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error {
		_, err := c.AddReply(withSuggestion(nthAnswer(30), 59))
		return err
	}))
	before := readState(t, other, "a")
	require.NotEmpty(t, before.Archive)
	require.NotEmpty(t, before.Pending)

	require.NoError(t, s.Clear(t.Context(), "a"))
	for _, gone := range []string{"zq", "discussed", "settled"} {
		assert.NotContains(t, storedText(t, store, "a"), gone)
	}
	for _, replica := range []*contextmgr.Channels{s, other} {
		after := readState(t, replica, "a")
		assert.Equal(t, []string{"Be brief."}, readTexts(t, replica, "a"))
		assert.Len(t, after.Messages, 1)
		assert.Empty(t, after.Archive)
		assert.Equal(t, before.Settings, after.Settings)
		assert.Equal(t, "Kept", after.Title)
	}
}

func TestASlowUpdateHoldsUpOnlyUpdatesOfItsKey(t *testing.T) {
	withAndWithoutStore(t, func(t *testing.T, store contextmgr.Store) {
		synctest.Test(t, func(t *testing.T) {
			s, start := replicaOn(t, store), time.Now()
			go func() {
				assert.NoError(t, s.Update(t.Context(), "slow", func(c *contextmgr.Conversation) error {
					defer time.Sleep(time.Hour)
					return adding("first")(c)
				}))
			}()
			synctest.Wait()
			require.NoError(t, s.Update(t.Context(), "quick", adding("hello")))
			assert.Equal(t, []string{"first"}, readTexts(t, s, "slow"))
			assert.Zero(t, time.Since(start))

			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			require.ErrorIs(t, s.Update(ctx, "slow", adding("never")), context.DeadlineExceeded)
			require.NoError(t, s.Update(t.Context(), "slow", adding("second")))
			assert.Equal(t, []string{"first", "second"}, readTexts(t, s, "slow"))
		})
	})
}

func TestConversationsLeaveMemoryAndComeBack(t *testing.T) {
	for name, cfg := range map[string]contextmgr.ChannelsConfig{
		"too many": {MaxLive: 2},
		"too big":  {MaxBytes: 30_000},
		"idle":     {},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				loads := map[string]int{}
				cfg.Store = &memstore.Store{}
				cfg.Config = func(key string) contextmgr.Config { loads[key]++; return lastingConfig(key) }
				s, states := newReplica(t, cfg), map[string]outwardState{}
				for _, key := range []string{"a", "b", "c"} {
					time.Sleep(20 * time.Minute)
					playExchanges(t, s, key, 0, 30)
					states[key] = readState(t, s, key)
				}
				for _, key := range []string{"c", "b", "a"} {
					assert.Equal(t, states[key], readState(t, s, key))
				}
				assert.Equal(t, map[string]int{"a": 2, "b": 1, "c": 1}, loads)
			})
		})
	}
}

func TestWithNoStoreOnlyCrowdingForgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newReplica(t, contextmgr.ChannelsConfig{MaxLive: 2, MaxBytes: 100})
		require.NoError(t, s.Update(t.Context(), "a", adding("one")))
		time.Sleep(time.Hour)
		require.NoError(t, s.Update(t.Context(), "b", adding("two")))
		require.ErrorIs(t, s.Read(t.Context(), "unknown", lookAtNothing), contextmgr.ErrNotFound)
		requireKeys(t, s, "a", "b")

		require.NoError(t, s.Update(t.Context(), "a", func(*contextmgr.Conversation) error {
			return s.Update(t.Context(), "c", adding("three"))
		}))
		requireKeys(t, s, "a", "c")
		require.NoError(t, s.Update(t.Context(), "huge", adding(strings.Repeat("x", 200))))
		requireKeys(t, s, "huge")
	})
}
