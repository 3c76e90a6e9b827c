package storetest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store/storetest"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

func ExampleTestStore() {
	mine := &memstore.Store{}
	err := storetest.TestStore(context.Background(), func() (contextmgr.Store, error) {
		return mine, nil
	})
	fmt.Println(err)
	// Output: <nil>
}

// broken is a sound store with one fault.
type broken struct {
	*memstore.Store
	fault string
}

func (s broken) mangle(key string) string {
	switch s.fault {
	case "folds case":
		return strings.ToLower(key)
	case "cuts long keys":
		return key[:min(len(key), 255)]
	case "needs UTF-8 keys":
		return strings.ToValidUTF8(key, "\ufffd")
	}
	return key
}

func (s broken) Load(ctx context.Context, key string, from int64) ([]contextmgr.Batch, error) {
	log, err := s.Store.Load(ctx, s.mangle(key), from)
	switch s.fault {
	case "ignores from":
		return s.Store.Load(ctx, key, 0)
	case "fails on unknown keys":
		if len(log) == 0 {
			return nil, errors.New("not found")
		}
	case "sorts Seq as text":
		slices.SortFunc(log, func(a, b contextmgr.Batch) int { return strings.Compare(fmt.Sprint(a.Seq), fmt.Sprint(b.Seq)) })
	case "reads in two steps":
		time.Sleep(time.Millisecond)
		if later, _ := s.Store.Load(ctx, key, from); len(later) != len(log) {
			log = append(log, later...)
		}
	}
	return log, err
}

func (s broken) Append(ctx context.Context, key string, b contextmgr.Batch) error {
	log, _ := s.Store.Load(ctx, key, 0)
	switch s.fault {
	case "cuts long data":
		b.Data = b.Data[:min(len(b.Data), 1<<16)]
	case "keeps what a snapshot replaces":
		b.Snapshot = false
	case "ignores Origin":
		if len(log) > 0 {
			b.Origin = log[0].Origin
		}
	case "lets a snapshot overwrite":
		if b.Snapshot && len(log) > 0 {
			b.Seq = log[len(log)-1].Seq + 1
		}
	case "hides ErrConflict":
		if s.Store.Append(ctx, key, b) != nil {
			return errors.New("duplicate key")
		}
		return nil
	case "checks, then writes":
		time.Sleep(time.Millisecond)
		if len(log) > 0 && b.Seq == log[len(log)-1].Seq+1 && b.Origin == log[0].Origin {
			_ = s.Store.Append(ctx, key, b)
			return nil
		}
	}
	return s.Store.Append(ctx, s.mangle(key), b)
}

func (s broken) Keys(ctx context.Context) ([]string, error) {
	keys, err := s.Store.Keys(ctx)
	if s.fault == "leaves keys unsorted" {
		slices.Reverse(keys)
	}
	return keys, err
}

func (s broken) Delete(ctx context.Context, key string) error {
	switch s.fault {
	case "deletes nothing":
		return nil
	case "deletes by prefix":
		keys, _ := s.Keys(ctx)
		for _, other := range keys {
			if strings.HasPrefix(other, key) {
				_ = s.Store.Delete(ctx, other)
			}
		}
	}
	return s.Store.Delete(ctx, s.mangle(key))
}

func TestBrokenStoresAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	for fault, check := range map[string]string{
		"fails on unknown keys":          "unknown key",
		"ignores from":                   "append and load",
		"sorts Seq as text":              "append and load",
		"cuts long data":                 "data",
		"folds case":                     "keys",
		"cuts long keys":                 "keys",
		"needs UTF-8 keys":               "keys",
		"leaves keys unsorted":           "keys",
		"hides ErrConflict":              "conflicts",
		"lets a snapshot overwrite":      "conflicts",
		"keeps what a snapshot replaces": "snapshots",
		"ignores Origin":                 "delete",
		"deletes nothing":                "delete",
		"deletes by prefix":              "delete",
		"checks, then writes":            "racing writers",
		"reads in two steps":             "racing snapshots and deletes",
	} {
		t.Run(fault, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := broken{&memstore.Store{}, fault}
				err := storetest.TestStore(t.Context(), func() (contextmgr.Store, error) { return s, nil })
				require.ErrorContains(t, err, "storetest: "+check+": ")
			})
		})
	}
}

func TestHandlesMustShareStorage(t *testing.T) {
	err := storetest.TestStore(t.Context(), func() (contextmgr.Store, error) { return &memstore.Store{}, nil })
	require.ErrorContains(t, err, "append and load")
}

func TestAStoreInUseIsLeftAlone(t *testing.T) {
	s := &memstore.Store{}
	require.NoError(t, s.Append(t.Context(), "log", contextmgr.Batch{Seq: 1, Data: []byte("{}")}))
	require.ErrorContains(t, storetest.TestStore(t.Context(), func() (contextmgr.Store, error) { return s, nil }), "must start empty")
	log, err := s.Load(t.Context(), "log", 1)
	require.NoError(t, err)
	require.Len(t, log, 1)
}
