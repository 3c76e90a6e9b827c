package contextmgr_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

func requireSwept(t *testing.T, s *contextmgr.Channels, idle time.Duration, want ...string) {
	t.Helper()
	swept, err := s.Sweep(t.Context(), idle)
	require.NoError(t, err)
	require.Equal(t, want, swept)
}

func TestSweepTakesOnlyWhatIsIdle(t *testing.T) {
	for name, open := range map[string]func(*testing.T) contextmgr.Store{
		"no store": func(*testing.T) contextmgr.Store { return nil },
		"memstore": func(*testing.T) contextmgr.Store { return &memstore.Store{} },
		"files":    func(t *testing.T) contextmgr.Store { return filesIn(t, t.TempDir()) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, start := replicaOn(t, open(t)), time.Now()
				for _, key := range []string{"read", "idle", "busy", "written"} {
					require.NoError(t, s.Update(t.Context(), key, adding("one")))
				}
				time.Sleep(time.Hour)
				requireSwept(t, s, time.Hour)
				require.NoError(t, s.Update(t.Context(), "written", adding("two")))
				require.NoError(t, s.Read(t.Context(), "read", lookAtNothing))
				time.Sleep(time.Second)

				times, err := s.LastWrites(t.Context())
				require.NoError(t, err)
				assert.Len(t, times, 4)
				assert.WithinDuration(t, start, times["read"], 0)
				assert.WithinDuration(t, start.Add(time.Hour), times["written"], 0)

				require.NoError(t, s.Update(t.Context(), "busy", func(c *contextmgr.Conversation) error {
					requireSwept(t, s, time.Hour, "idle", "read")
					return adding("two")(c)
				}))
				requireKeys(t, s, "busy", "written")
				assert.Equal(t, []string{"one", "two"}, readTexts(t, s, "busy"))
				require.ErrorIs(t, s.Read(t.Context(), "idle", lookAtNothing), contextmgr.ErrNotFound)
			})
		})
	}
}

func TestSweepErasesDamageAndWhatWasSetAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		files := filesIn(t, dir)
		s := replicaOn(t, files)
		for _, key := range []string{"abandoned", "restarted", "unnoticed"} {
			require.NoError(t, s.Update(t.Context(), key, adding("words of "+key)))
			appendRawBatch(t, files, key, "{}")
		}
		time.Sleep(2 * time.Hour)
		require.NoError(t, errors.Join(s.SetAside(t.Context(), "abandoned"), s.SetAside(t.Context(), "restarted")))
		require.NoError(t, s.Update(t.Context(), "restarted", adding("words of a new start")))
		requireSwept(t, s, time.Hour, "unnoticed")
		assert.Contains(t, folderText(t, dir), "words of abandoned")
		assert.Contains(t, folderText(t, dir), "words of restarted")

		time.Sleep(2 * time.Hour)
		requireSwept(t, s, time.Hour, "restarted")
		assert.Empty(t, folderText(t, dir))
	})
}

func TestAPlainStoreHasNoTimes(t *testing.T) {
	s := replicaOn(t, plainStore{&memstore.Store{}})
	require.NoError(t, s.Update(t.Context(), "a", adding("one")))
	_, err := s.Sweep(t.Context(), time.Nanosecond)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "plainStore is no ExpiringStore")
	times, err := s.LastWrites(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[string]time.Time{"a": {}}, times)
}

func TestSweepRefusesToTakeEverything(t *testing.T) {
	for _, idle := range []time.Duration{0, -time.Hour} {
		_, err := replicaOn(t, nil).Sweep(t.Context(), idle)
		require.ErrorContains(t, err, "above zero")
	}
}
