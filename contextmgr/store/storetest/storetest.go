// Package storetest checks that a [contextmgr.Store] keeps the promises that
// [contextmgr.Channels] relies on. Call [TestStore] from a test of your own.
package storetest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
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
		c := &checker{ctx: ctx, handles: [2]contextmgr.Store{first, second}, logs: map[string][]contextmgr.Batch{}}
		check.run(c)
		for key, log := range c.logs {
			c.want(key, log...) // No other key's change has touched it.
			c.delete(key)
		}
		if c.err != nil {
			failures = append(failures, fmt.Errorf("storetest: %s: %w", check.name, c.err))
		}
	}
	return errors.Join(failures...)
}

// ifStoreIs runs a check, on the second handle, if the store has the methods of S.
func ifStoreIs[S contextmgr.Store](check func(*checker, S)) func(*checker) {
	return func(c *checker) {
		if s, ok := c.handles[1].(S); ok {
			check(c, s)
		}
	}
}

// checker knows what each key should hold, and compares the store with that after every change.
type checker struct {
	ctx     context.Context
	handles [2]contextmgr.Store // on one storage
	changes int
	logs    map[string][]contextmgr.Batch
	err     error // the first failure
}

func (c *checker) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *checker) require(holds bool, format string, args ...any) {
	if !holds {
		c.fail(fmt.Errorf(format, args...))
	}
}

// writer gives each handle two changes in a row, so that each meets both its own and the other's.
func (c *checker) writer() contextmgr.Store {
	c.changes++
	return c.handles[c.changes/2%2]
}

func (c *checker) append(key string, batches ...contextmgr.Batch) {
	for _, b := range batches {
		given := b
		given.Data = bytes.Clone(b.Data)
		err := c.writer().Append(c.ctx, key, given)
		c.require(err == nil, "Append(%.40q, Seq %d): %w", key, b.Seq, err)
		clear(given.Data) // The caller may reuse what it passed.
		c.wantAdded(key, b)
	}
}

func (c *checker) delete(key string) {
	err := c.writer().Delete(c.ctx, key)
	c.require(err == nil, "Delete(%.40q): %w", key, err)
	c.want(key)
}

// wantConflict offers a batch to both handles, as changes and as a snapshot.
func (c *checker) wantConflict(key string, b contextmgr.Batch, why string) {
	for _, s := range c.handles {
		for _, b.Snapshot = range []bool{false, true} {
			err := s.Append(c.ctx, key, b)
			c.require(errors.Is(err, contextmgr.ErrConflict), "want ErrConflict for %s (Snapshot %t), got %v", why, b.Snapshot, err)
		}
	}
	c.want(key, c.logs[key]...)
}

func (c *checker) wantAdded(key string, b contextmgr.Batch) {
	if b.Snapshot {
		c.logs[key] = nil
	}
	c.want(key, append(c.logs[key], b)...)
}

// want says what a key now holds. Both handles must give that from every Seq, and list the right keys.
func (c *checker) want(key string, log ...contextmgr.Batch) {
	c.logs[key] = log
	starts := []int64{0, 1, math.MaxInt64}
	for _, b := range log {
		starts = append(starts, b.Seq-1, b.Seq, b.Seq+1)
	}
	slices.Sort(starts)
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(c.logs)), func(key string) bool { return len(c.logs[key]) == 0 })
	for _, s := range c.handles {
		for _, from := range slices.Compact(slices.Clone(starts)) {
			want := slices.DeleteFunc(slices.Clone(log), func(b contextmgr.Batch) bool { return b.Seq < from })
			got, err := s.Load(c.ctx, key, from)
			c.require(err == nil, "Load(%.40q, %d): %w", key, from, err)
			c.require(slices.EqualFunc(got, want, equal), "Load(%.40q, %d) = %s, want %s", key, from, show(got), show(want))
			for _, b := range got {
				clear(b.Data) // The caller owns what it was given.
			}
		}
		got, err := s.Keys(c.ctx)
		c.require(err == nil, "Keys(): %w", err)
		c.require(slices.Equal(got, keys), "Keys() = %.20q, want %.20q", got, keys)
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

// reborn is a batch of a later log under the same key.
func reborn(seq int64) contextmgr.Batch {
	return contextmgr.Batch{Seq: seq, Origin: origin + 1, Data: []byte(`"reborn"`)}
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
