package storetest_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store/storetest"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

type movesWithoutAsking struct{ memstore.Store }

func (s *movesWithoutAsking) SetAside(ctx context.Context, key string, _ func([]contextmgr.Batch) bool) error {
	return s.Store.SetAside(ctx, key, func([]contextmgr.Batch) bool { return true })
}

type expiresWhatIsInUse struct{ memstore.Store }

func (s *expiresWhatIsInUse) Expire(ctx context.Context, cutoff time.Time, _ func(string) bool) ([]string, error) {
	return s.Store.Expire(ctx, cutoff, func(string) bool { return false })
}

type expiresEverything struct{ memstore.Store }

func (s *expiresEverything) Expire(ctx context.Context, _ time.Time, inUse func(string) bool) ([]string, error) {
	return s.Store.Expire(ctx, time.Now().Add(time.Hour), inUse)
}

type listsNoTimes struct{ memstore.Store }

func (*listsNoTimes) LastWrites(context.Context) (map[string]time.Time, error) { return nil, nil }

func TestFaultsInTheOptionalMethodsAreFound(t *testing.T) {
	for want, s := range map[string]contextmgr.Store{
		"setting aside:":    &movesWithoutAsking{},
		`["idle" "in use"]`: &expiresWhatIsInUse{},
		"expiry:":           &expiresEverything{},
		"last writes:":      &listsNoTimes{},
	} {
		synctest.Test(t, func(t *testing.T) {
			require.ErrorContains(t, storetest.TestStore(t.Context(), func() (contextmgr.Store, error) { return s, nil }), want)
		})
	}
}

func TestAStoreNeedsNoOptionalMethod(t *testing.T) {
	plain := struct{ contextmgr.Store }{&memstore.Store{}}
	require.NoError(t, storetest.TestStore(t.Context(), func() (contextmgr.Store, error) { return plain, nil }))
}

// overcautious reports a conflict from a method that may have none, if it meets another call of it.
type overcautious struct {
	memstore.Store
	method string
	calls  atomic.Int32
}

func (s *overcautious) after(method string, err error) error {
	if method != s.method {
		return err
	}
	defer s.calls.Add(-1)
	met := s.calls.Add(1) > 1
	time.Sleep(time.Microsecond)
	if met {
		return contextmgr.ErrConflict
	}
	return err
}

func (s *overcautious) Load(ctx context.Context, key string, from int64) ([]contextmgr.Batch, error) {
	log, err := s.Store.Load(ctx, key, from)
	return log, s.after("Load", err)
}

func (s *overcautious) SetAside(ctx context.Context, key string, damaged func([]contextmgr.Batch) bool) error {
	return s.after("SetAside", s.Store.SetAside(ctx, key, damaged))
}

func (s *overcautious) Expire(ctx context.Context, cutoff time.Time, inUse func(string) bool) ([]string, error) {
	keys, err := s.Store.Expire(ctx, cutoff, inUse)
	return keys, s.after("Expire", err)
}

func TestOnlyAppendMayReportAConflict(t *testing.T) {
	for method, check := range map[string]string{
		"Load": "racing snapshots and deletes", "SetAside": "racing to set aside", "Expire": "expiry racing a write",
	} {
		t.Run(method, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Millisecond) // A whole second would pass for a coarse clock.
				s := &overcautious{method: method}
				err := storetest.TestStore(t.Context(), func() (contextmgr.Store, error) { return s, nil })
				require.ErrorIs(t, err, contextmgr.ErrConflict)
				require.ErrorContains(t, err, check)
			})
		})
	}
}
