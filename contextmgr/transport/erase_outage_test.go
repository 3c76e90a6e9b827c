package transport_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/memstore"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const badge = "Badge 7741-ZX."

func holdsBadge(m contextmgr.Message) bool { return strings.Contains(m.Text(), badge) }

// outageStore fails reads and writes with the errors that are set.
type outageStore struct {
	memstore.Store
	reads, writes error
}

var errDown = errors.New("down")

func (s *outageStore) Load(ctx context.Context, key string, from int64) ([]contextmgr.Batch, error) {
	if s.reads != nil {
		return nil, s.reads
	}
	return s.Store.Load(ctx, key, from)
}

func (s *outageStore) Append(ctx context.Context, key string, batch contextmgr.Batch) error {
	if s.writes != nil {
		return s.writes
	}
	return s.Store.Append(ctx, key, batch)
}

// sendsBadge takes a turn, which may be refused.
func (r *rig) sendsBadge(a *agenttest.Agent) bool {
	before := len(r.provider.Requests())
	_, _ = a.Say(r.t.Context(), prose(len(a.History), 3))
	return slices.ContainsFunc(r.provider.Requests()[before:], func(req strict.Request) bool { return strings.Contains(string(req.Body), badge) })
}

func TestErasureHoldsWhileTheStoreIsDown(t *testing.T) {
	ways := map[string]func(r *rig, key string) error{
		"by name": func(r *rig, _ string) error {
			_, err := r.Erase(r.t.Context(), "job", nil, holdsBadge)
			return err
		},
		"by key": func(r *rig, key string) error { return r.Channels().Erase(r.t.Context(), key, 4) },
	}
	for way, erase := range ways {
		for _, id := range []string{"job", ""} {
			for _, outage := range [][2]error{{errDown, nil}, {nil, errDown}, {errDown, errDown}} {
				for _, when := range []string{"before", "before a restart", "during"} {
					if id == "" && way == "by name" {
						continue
					}
					t.Run(fmt.Sprint(way, id, outage, when), func(t *testing.T) {
						disk := &outageStore{}
						r := newDefaultRig(t, transport.Config{Budget: 2000, Store: disk, FailOpen: true, MaxLive: 1})
						a, other := r.agentOf("ann", id), r.agentOf("bob", "other")
						r.say(a, "Hello.")
						key := r.keys()[0]
						r.say(a, badge)
						fork := *a
						fork.History = slices.Clone(a.History)
						r.say(a, "Left.")
						r.say(&fork, "Right.")
						if when != "during" {
							require.NoError(t, erase(r, key))
						}
						if when == "before a restart" {
							r.restart()
							require.False(t, r.sendsBadge(a))
						}
						r.say(other, "This sends the others out of memory.")
						if disk.reads, disk.writes = outage[0], outage[1]; when == "during" {
							require.ErrorIs(t, erase(r, key), contextmgr.ErrUnavailable)
						}
						assert.False(t, r.sendsBadge(a))
						assert.False(t, r.sendsBadge(&fork))
						r.say(other, "Others go on.")
						assert.Equal(t, 1, r.count(transport.EventFailedOpen))
					})
				}
			}
		}
	}
}

func TestWhatWasSaidInAnOutageStaysErasedAfterIt(t *testing.T) {
	disk := &outageStore{}
	r := newDefaultRig(t, transport.Config{Budget: 2000, Store: disk, FailOpen: true})
	a := r.agentOf("ann", "job")
	r.say(a, "Hello.")
	disk.writes = errDown
	r.say(a, badge)
	_, err := r.Erase(t.Context(), "job", nil, holdsBadge)
	require.ErrorIs(t, err, contextmgr.ErrUnavailable)
	assert.False(t, r.sendsBadge(a))

	disk.writes = nil
	erased, err := r.Erase(t.Context(), "job", nil, holdsBadge)
	require.NoError(t, err)
	assert.Equal(t, 1, erased)
	r.say(a, "Go on.")
	assert.NotContains(t, r.last()+disk.Dump(), badge)
}

func TestTheClientsOwnBytesNeverCarryErasedText(t *testing.T) {
	start := func(t *testing.T, cfg transport.Config) (*rig, *agenttest.Agent, *outageStore) {
		disk := &outageStore{}
		cfg.Store = disk
		r := newDefaultRig(t, cfg)
		a := r.agentOf("ann", "job")
		a.AddUser(badge)
		r.say(a, "Hello.")
		_, err := r.Erase(t.Context(), "job", nil, holdsBadge)
		require.NoError(t, err)
		return r, a, disk
	}
	t.Run("no limit", func(t *testing.T) {
		r, a, _ := start(t, transport.Config{Budget: 2000})
		r.cfg.Budget, a.Model = 0, "unheard-of"
		r.restart()
		r.say(a, "Go on.")
		assert.NotContains(t, r.last(), badge)
	})
	t.Run("falling back", func(t *testing.T) {
		r, a, _ := start(t, transport.Config{Budget: 2000})
		r.refuse(func(string) string { return "No." })
		assert.False(t, r.sendsBadge(a))
	})
	t.Run("one shot", func(t *testing.T) {
		r, a, _ := start(t, transport.Config{Budget: 2000, PassOneShots: true})
		r.restart()
		a.History = a.History[:2]
		a.AddUser(prose(1, 3000))
		assert.False(t, r.sendsBadge(a))
	})
	t.Run("damage", func(t *testing.T) {
		r, a, disk := start(t, transport.Config{Budget: 2000, FailOpen: true})
		key := r.keys()[0]
		batches, err := disk.Load(t.Context(), key, 1)
		require.NoError(t, err)
		last := batches[len(batches)-1]
		require.NoError(t, disk.Append(t.Context(), key, contextmgr.Batch{Seq: last.Seq + 1, Origin: last.Origin, Data: []byte("{")}))
		assert.False(t, r.sendsBadge(a))
		require.NoError(t, r.Delete(t.Context(), "job", nil))
		r.say(a, "Afresh.")
	})
	t.Run("unreadable", func(t *testing.T) {
		r, a, _ := start(t, transport.Config{Budget: 2000})
		req, err := http.NewRequest(http.MethodPost, a.Request(t.Context()).URL.String(), strings.NewReader(badge))
		require.NoError(t, err)
		req.Header = a.Request(t.Context()).Header
		_, err = r.RoundTrip(req) //nolint:bodyclose // There is no response.
		assert.ErrorContains(t, err, "erased text")
	})
}
