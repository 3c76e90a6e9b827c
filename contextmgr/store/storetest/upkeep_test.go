package storetest_test

import (
	"context"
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
