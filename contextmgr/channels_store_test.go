package contextmgr_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

var errStoreDown = errors.New("the store is down")

func TestAfterAFailedWriteMemoryHoldsWhatTheStoreHolds(t *testing.T) {
	for name, tc := range map[string]struct {
		fail func(context.Context, func() error) error
		want []string
	}{
		"refused": {
			func(context.Context, func() error) error { return errStoreDown },
			[]string{"one", "three"},
		},
		"written but not confirmed": {
			func(_ context.Context, write func() error) error { return errors.Join(write(), errStoreDown) },
			[]string{"one", "two", "three"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			shared := &watchedStore{}
			s := replicaOn(t, shared)
			require.NoError(t, s.Update(t.Context(), "a", adding("one")))
			shared.onAppend = tc.fail
			require.ErrorIs(t, s.Update(t.Context(), "a", adding("two")), errStoreDown)
			assert.Equal(t, readState(t, replicaOn(t, shared), "a"), readState(t, s, "a"))

			shared.onAppend = nil
			require.NoError(t, s.Update(t.Context(), "a", adding("three")))
			assert.Equal(t, tc.want, readTexts(t, replicaOn(t, shared), "a"))
		})
	}
}

func TestAFailedFirstWriteLeavesNoConversation(t *testing.T) {
	s := replicaOn(t, &watchedStore{onAppend: func(context.Context, func() error) error { return errStoreDown }})
	require.ErrorIs(t, s.Update(t.Context(), "a", adding("one")), errStoreDown)
	require.ErrorIs(t, s.Read(t.Context(), "a", lookAtNothing), contextmgr.ErrNotFound)
}

func TestAPanicLeavesMemoryAsTheStoreIs(t *testing.T) {
	s := replicaOn(t, &memstore.Store{})
	require.NoError(t, s.Update(t.Context(), "a", adding("one")))
	require.PanicsWithValue(t, "oops", func() {
		_ = s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error {
			require.NoError(t, adding("half done")(c))
			panic("oops")
		})
	})
	require.NoError(t, s.Update(t.Context(), "a", adding("two")))
	assert.Equal(t, []string{"one", "two"}, readTexts(t, s, "a"))
}

func TestChangesAreStoredWhenTheCallerFailsOrHangsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := &watchedStore{}
		hangUp := func(text string) error {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			return replicaOn(t, shared).Update(ctx, "a", func(c *contextmgr.Conversation) error {
				cancel()
				return errors.Join(adding(text)(c), ctx.Err())
			})
		}
		require.ErrorIs(t, hangUp("kept"), context.Canceled)

		shared.onAppend = func(ctx context.Context, _ func() error) error { <-ctx.Done(); return errStoreDown }
		start := time.Now()
		require.ErrorIs(t, hangUp("lost"), errStoreDown)
		assert.Equal(t, 5*time.Second, time.Since(start))
		assert.Equal(t, []string{"kept"}, readTexts(t, replicaOn(t, shared), "a"))
	})
}

func TestALogThatCannotBeReadIsNeverTakenForANewOne(t *testing.T) {
	type log = []contextmgr.Batch
	for want, onLoad := range map[string]func(log) (log, error){
		"the store is down": func(log) (log, error) { return nil, errStoreDown },
		"left out batch 1":  func(l log) (log, error) { return l[1:], nil },
		"left out batch 2":  func(l log) (log, error) { return slices.Delete(l, 1, 2), nil },
		"damaged":           func(l log) (log, error) { l[1].Data = l[1].Data[:20]; return l, nil },
		"version 4":         func(l log) (log, error) { l[2].Data = []byte(`{"winnow":4}`); return l, nil },
	} {
		t.Run(want, func(t *testing.T) {
			shared := &watchedStore{}
			playExchanges(t, replicaOn(t, shared), "a", 0, 3)
			before, s := storedText(t, &shared.Store, "a"), replicaOn(t, shared)
			shared.onLoad = onLoad
			require.ErrorContains(t, s.Update(t.Context(), "a", adding("more")), want)
			require.ErrorContains(t, s.Read(t.Context(), "a", lookAtNothing), want)
			assert.Equal(t, before, storedText(t, &shared.Store, "a"))
			require.NoError(t, s.Delete(t.Context(), "a"))
			requireKeys(t, s)
		})
	}
}

func TestReplicasWritingOneConversationLoseNothing(t *testing.T) {
	const writers, each = 4, 25
	dir := t.TempDir()
	open := func() *contextmgr.Channels {
		files, err := store.OpenFiles(dir)
		require.NoError(t, err)
		return replicaOn(t, files)
	}
	replicas := []*contextmgr.Channels{open(), open()}
	var want []string
	var running sync.WaitGroup
	for w := range writers {
		for n := range each {
			want = append(want, fmt.Sprint(w, "/", n))
		}
		own := want[w*each:]
		running.Go(func() {
			for _, text := range own {
				assert.NoError(t, replicas[w%2].Update(t.Context(), "a", adding(text)))
			}
		})
	}
	running.Wait()
	stored := readTexts(t, open(), "a")
	assert.ElementsMatch(t, want, stored)
	for _, replica := range replicas {
		assert.Equal(t, stored, readTexts(t, replica, "a"))
	}
}

func TestTheLoserOfARaceCatchesUpAndRunsAgain(t *testing.T) {
	shared := &memstore.Store{}
	a, b, runs := replicaOn(t, shared), replicaOn(t, shared), 0
	require.NoError(t, a.Update(t.Context(), "k", func(c *contextmgr.Conversation) error {
		if runs++; runs <= 2 {
			require.NoError(t, b.Update(t.Context(), "k", adding("winner")))
		}
		return adding("loser")(c)
	}))
	assert.Equal(t, []string{"winner", "winner", "loser"}, readTexts(t, b, "k"))

	require.ErrorIs(t, a.Update(t.Context(), "k", func(c *contextmgr.Conversation) error {
		return errors.Join(b.Update(t.Context(), "k", adding("always first")), adding("never")(c))
	}), contextmgr.ErrConflict)
	assert.NotContains(t, readTexts(t, a, "k"), "never")
}

func TestADeleteByAnotherReplicaIsNoticed(t *testing.T) {
	for _, during := range []bool{false, true} {
		for written := range 5 { // Short of the first replica's place in the log, level with it, and past it.
			t.Run(fmt.Sprintf("during an update %t, then %d writes", during, written), func(t *testing.T) {
				shared := &memstore.Store{}
				a, b := replicaOn(t, shared), replicaOn(t, shared)
				playExchanges(t, a, "k", 0, 2)
				recreate := sync.OnceFunc(func() {
					require.NoError(t, b.Delete(t.Context(), "k"))
					for range written {
						require.NoError(t, b.Update(t.Context(), "k", adding("new")))
					}
				})
				if !during {
					recreate()
				}
				require.NoError(t, a.Update(t.Context(), "k", func(c *contextmgr.Conversation) error {
					recreate()
					return adding("last")(c)
				}))
				want := append(slices.Repeat([]string{"new"}, written), "last")
				assert.Equal(t, want, readTexts(t, a, "k"))
				assert.Equal(t, want, readTexts(t, b, "k"))

				require.NoError(t, b.Delete(t.Context(), "k"))
				require.ErrorIs(t, a.Read(t.Context(), "k", lookAtNothing), contextmgr.ErrNotFound)
			})
		}
	}
}

func TestALookThatFindsNothingNewReadsLittleAndWritesNothing(t *testing.T) {
	shared := &watchedStore{}
	s := replicaOn(t, shared)
	require.NoError(t, s.Update(t.Context(), "a", adding(strings.Repeat("long ", 100_000))))
	shared.onAppend = func(context.Context, func() error) error { return errStoreDown }
	shared.onLoad = func(batches []contextmgr.Batch) ([]contextmgr.Batch, error) {
		require.Len(t, batches, 1)
		assert.Less(t, len(batches[0].Data), 1000)
		return batches, nil
	}
	require.NoError(t, s.Read(t.Context(), "a", lookAtNothing))
	require.NoError(t, s.Update(t.Context(), "a", lookAtNothing))
}

func TestAChangingSystemPromptDoesNotFillTheStore(t *testing.T) {
	shared := &memstore.Store{}
	s := replicaOn(t, shared)
	for n := range 300 {
		prompt := contextmgr.System(fmt.Sprint(strings.Repeat("Be brief. ", 300), "The time is ", n))
		require.NoError(t, s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error {
			_, err := c.FitHistory(t.Context(), contextmgr.History{Messages: []contextmgr.Message{prompt, nthQuestion(0)}})
			return err
		}))
		require.Less(t, len(storedText(t, shared, "a")), 100_000)
	}
	assert.Equal(t, readState(t, s, "a"), readState(t, replicaOn(t, shared), "a"))
}
