// Package storetest checks that a [contextmgr.Store] keeps the promises that
// [contextmgr.Channels] relies on. Call [TestStore] from a test of your own.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr"
)

// TestStore runs every check and returns an error that lists those that failed.
//
// Each call of open must return a handle on the same storage, as a second
// replica or a restarted process would get; a store in memory may return itself.
// The storage must start empty, and is left so. The methods of
// [contextmgr.AsideStore] and [contextmgr.ExpiringStore] are checked if the store
// has them.
func TestStore(ctx context.Context, open func() (contextmgr.Store, error)) error {
	first, err := open()
	if err != nil {
		return fmt.Errorf("storetest: opening the store: %w", err)
	}
	switch keys, err := first.Keys(ctx); {
	case err != nil:
		return fmt.Errorf("storetest: listing keys: %w", err)
	case len(keys) > 0:
		return fmt.Errorf("storetest: the store must start empty, but has %d keys", len(keys))
	}
	var failures []error
	for _, check := range []struct {
		name string
		run  func(*checker)
	}{
		{"unknown key", checkUnknownKey},
		{"append and load", checkAppendAndLoad},
		{"data", checkData},
		{"keys", checkKeys},
		{"conflicts", checkConflicts},
		{"snapshots", checkSnapshots},
		{"delete", checkDelete},
		{"racing writers", checkRacingWriters},
		{"racing snapshots and deletes", checkRacingErasure},
		{"setting aside", ifStoreIs(checkSetAside)},
		{"racing to set aside", ifStoreIs(checkRacingSetAside)},
		{"last writes", ifStoreIs(checkLastWrites)},
		{"expiry", ifStoreIs(checkExpiry)},
		{"expiry racing a write", ifStoreIs(checkRacingExpiry)},
	} {
		second, err := open()
		if err != nil {
			return fmt.Errorf("storetest: opening the store again: %w", err)
		}
		c := &checker{ctx: ctx, a: first, b: second}
		check.run(c)
		for _, key := range c.used {
			c.delete(c.a, key)
		}
		if c.err != nil {
			failures = append(failures, fmt.Errorf("storetest: %s: %w", check.name, c.err))
		}
	}
	return errors.Join(failures...)
}

// checker holds two handles on one storage, and a check's first failure.
type checker struct {
	ctx  context.Context
	a, b contextmgr.Store
	used []string
	err  error
}

func (c *checker) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// use notes a key, to delete it after the check.
func (c *checker) use(key string) string {
	if !slices.Contains(c.used, key) {
		c.used = append(c.used, key)
	}
	return key
}

func (c *checker) append(s contextmgr.Store, key string, batches ...contextmgr.Batch) {
	for _, b := range batches {
		if err := s.Append(c.ctx, c.use(key), b); err != nil {
			c.fail(fmt.Errorf("Append(%.40q, Seq %d): %w", key, b.Seq, err))
		}
	}
}

func (c *checker) delete(s contextmgr.Store, key string) {
	if err := s.Delete(c.ctx, key); err != nil {
		c.fail(fmt.Errorf("Delete(%.40q): %w", key, err))
	}
}

// wantConflict offers the batch to both handles, as changes and as a snapshot.
func (c *checker) wantConflict(key string, b contextmgr.Batch, why string) {
	for _, s := range []contextmgr.Store{c.a, c.b} {
		for _, b.Snapshot = range []bool{false, true} {
			if err := s.Append(c.ctx, c.use(key), b); !errors.Is(err, contextmgr.ErrConflict) {
				c.fail(fmt.Errorf("want ErrConflict for %s (Snapshot %t), got %s", why, b.Snapshot, fmt.Sprint(err)))
			}
		}
	}
}

func (c *checker) wantLog(key string, from int64, want ...contextmgr.Batch) {
	for _, s := range []contextmgr.Store{c.a, c.b} {
		got, err := s.Load(c.ctx, key, from)
		if err != nil {
			c.fail(fmt.Errorf("Load(%.40q, %d): %w", key, from, err))
		} else if !slices.EqualFunc(got, want, equal) {
			c.fail(fmt.Errorf("Load(%.40q, %d) = %s, want %s", key, from, show(got), show(want)))
		}
	}
}

func (c *checker) wantKeys(want ...string) {
	want = slices.Sorted(slices.Values(want))
	for _, s := range []contextmgr.Store{c.a, c.b} {
		got, err := s.Keys(c.ctx)
		if err != nil {
			c.fail(fmt.Errorf("Keys(): %w", err))
		} else if !slices.Equal(got, want) {
			c.fail(fmt.Errorf("Keys() = %.20q, want %.20q", got, want))
		}
	}
}

// origin needs all 64 bits.
const origin = -1<<63 + 12345

func batch(seq int64, text string) contextmgr.Batch {
	return contextmgr.Batch{Seq: seq, Origin: origin, Data: fmt.Appendf(nil, `{"text":%q}`, text)}
}

func snapshot(seq int64, text string) contextmgr.Batch {
	b := batch(seq, text)
	b.Snapshot = true
	return b
}

func equal(a, b contextmgr.Batch) bool {
	return a.Seq == b.Seq && a.Origin == b.Origin && a.Snapshot == b.Snapshot && bytes.Equal(a.Data, b.Data)
}

func show(batches []contextmgr.Batch) string {
	const most = 4
	text := fmt.Sprintf("%d batches", len(batches))
	for _, b := range batches[:min(most, len(batches))] {
		text += fmt.Sprintf(" {Seq %d, Origin %d, Snapshot %t, %d bytes %#.40q}", b.Seq, b.Origin, b.Snapshot, len(b.Data), b.Data)
	}
	return text
}
