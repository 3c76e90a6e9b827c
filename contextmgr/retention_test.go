package contextmgr_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

const retained = 20

// retaining returns a Config with a retention limit, and notes its events.
func retaining(events map[contextmgr.EventKind][]contextmgr.ID) func(string) contextmgr.Config {
	return func(key string) contextmgr.Config {
		cfg := lastingConfig(key)
		cfg.MaxHidden = retained
		if events != nil {
			cfg.OnEvent = func(e contextmgr.Event) { events[e.Kind] = append(events[e.Kind], e.Messages...) }
		}
		return cfg
	}
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // The first only moves pooled buffers aside.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestRetentionIsOffByDefault(t *testing.T) {
	s := replicaOn(t, &memstore.Store{})
	playExchanges(t, s, "a", 0, 100)
	require.NoError(t, s.Read(t.Context(), "a", func(c *contextmgr.Conversation) error {
		for id := range contextmgr.ID(200) {
			_, ok := c.Message(id + 1)
			require.True(t, ok)
		}
		return nil
	}))
}

func TestErasedTextIsGoneFromMemoryAndTheStore(t *testing.T) {
	events, shared := map[contextmgr.EventKind][]contextmgr.ID{}, &memstore.Store{}
	s := newReplica(t, contextmgr.ChannelsConfig{Store: shared, Config: func(key string) contextmgr.Config {
		cfg := retaining(events)(key)
		cfg.AutoRecall = true // Recall quotes hidden text in later messages.
		return cfg
	}})
	secret := func(n int) string { return fmt.Sprintf("the parcel is with neighbour %c%c", 'a'+n/26, 'a'+n%26) }
	secrets := map[contextmgr.ID]string{}
	for n := range 120 {
		require.NoError(t, s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error {
			_, err := c.Add(contextmgr.User("Where is " + markOf(max(0, n-12)) + "? " + nthQuestion(n).Text()))
			require.NoError(t, err)
			_, err = c.Fit(t.Context())
			require.NoError(t, err)
			reply, err := c.AddReply(contextmgr.Assistant(secret(n) + " " + nthAnswer(n).Text()))
			secrets[reply.ID] = secret(n)
			return err
		}))
		hidden := slices.DeleteFunc(readState(t, s, "a").Archive, func(a contextmgr.Archived) bool { return a.Shortened })
		require.LessOrEqual(t, len(hidden), 2*retained, "only those that the view quotes may be over the limit")
	}
	require.Greater(t, len(events[contextmgr.EventErased]), 150)
	require.NotEmpty(t, events[contextmgr.EventRecalled])

	stored := storedText(t, shared, "a")
	require.NoError(t, s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error {
		saved, err := c.Save()
		for _, id := range events[contextmgr.EventErased] {
			_, ok := c.Message(id)
			require.False(t, ok)
			require.ErrorIs(t, c.Restore(id), contextmgr.ErrNotFound)
			if text, isReply := secrets[id]; isReply {
				require.False(t, strings.Contains(stored+string(saved), text), "%v is still stored", id)
				require.NotContains(t, fmt.Sprint(c.Search(text, 100)), text)
			}
		}
		return err
	}))
}

func TestAnEndlessConversationTakesBoundedRoom(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 1,000 requests to fill the statistics")
	}
	shared := &memstore.Store{}
	s := newReplica(t, contextmgr.ChannelsConfig{Store: shared, Config: retaining(nil)})
	peak := func(from int) (stored, heap int) {
		for n := from; n < from+50; n += 5 {
			playExchanges(t, s, "a", n, n+5)
			stored, heap = max(stored, len(storedText(t, shared, "a"))), max(heap, liveHeap())
		}
		return stored, heap
	}
	playExchanges(t, s, "a", 0, 1000)
	stored, heap := peak(1000)
	playExchanges(t, s, "a", 1050, 2500)
	laterStored, laterHeap := peak(2500)
	assert.Less(t, laterStored, stored*11/10)
	assert.Less(t, laterHeap-heap, 100_000, "the text added meanwhile is 650,000 bytes")
}

func TestAHistoryIsRecognisedAfterErasure(t *testing.T) {
	events := map[contextmgr.EventKind][]contextmgr.ID{}
	cfg := contextmgr.ChannelsConfig{Store: &memstore.Store{}, Config: retaining(events)}
	history := []contextmgr.Message{contextmgr.System("Be brief.")}
	fit := func() (view contextmgr.View) {
		require.NoError(t, newReplica(t, cfg).Update(t.Context(), "a", func(c *contextmgr.Conversation) (err error) {
			view, err = c.FitHistory(t.Context(), contextmgr.History{Messages: history})
			return err
		}))
		return view
	}
	for n := range 80 {
		history = append(history, nthQuestion(n))
		view := fit()
		require.EqualValues(t, len(history), view.Messages[len(view.Messages)-1].ID)
		history = append(history, nthAnswer(n))
	}
	require.Contains(t, events[contextmgr.EventErased], contextmgr.ID(11))
	require.Empty(t, events[contextmgr.EventRewound])

	history[10] = contextmgr.Assistant("Something else, where the erased message was.")
	history = append(history, nthQuestion(80))
	view := fit()
	assert.NotEmpty(t, events[contextmgr.EventRewound])
	assert.Contains(t, view.Messages[len(view.Messages)-1].Text(), markOf(80))
}

func TestRetentionSparesPinnedMessages(t *testing.T) {
	s := newReplica(t, contextmgr.ChannelsConfig{Store: &memstore.Store{}, Config: retaining(nil)})
	playExchanges(t, s, "a", 0, 2)
	require.NoError(t, s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error { return c.Pin(4) }))
	playExchanges(t, s, "a", 2, 100)
	assert.Contains(t, readTexts(t, s, "a"), nthAnswer(1).Text())
}

func TestAViewIsRecognisedOnceAllItsEditsHaveExpired(t *testing.T) {
	s := newScene(t, contextmgr.Config{Budget: 1000, MaxHidden: 1})
	held := []contextmgr.Message{contextmgr.User("Go.")}
	expired := false
	for n := range 30 {
		id := fmt.Sprint("call", n)
		held = append(held, calling(id), contextmgr.ToolResult(id, wordy(id, 90)))
		held = s.fitHistory(contextmgr.History{Messages: held}).Messages
		expired = expired || len(s.reported(contextmgr.EventErased)) > 0 && len(s.Edits()) == 0
	}
	require.True(t, expired)
	assert.Empty(t, s.reported(contextmgr.EventRewound))
}
