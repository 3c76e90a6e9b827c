package contextmgr

import (
	"context"
	"time"

	"github.com/winnow/winnow/internal/engine"
)

// ErrConflict is what a [Store] returns when another writer got there first.
var ErrConflict = engine.ErrConflict

// An error of [Channels] that comes from its Store is one of these three, unless
// it is [ErrConflict] or [errors.ErrUnsupported], or the caller's context has ended.
var (
	// ErrDamaged says that what is stored for one key is not what was written.
	// Restore it from a backup, delete it, or see [Channels.SetAside].
	ErrDamaged = engine.ErrDamaged

	// ErrNewerFormat says that a later release wrote the conversation.
	ErrNewerFormat = engine.ErrNewerFormat

	// ErrUnavailable is any other failure of the Store, such as an outage or a
	// full disk. Channels adds it; a Store need not.
	ErrUnavailable = engine.ErrUnavailable
)

// Store keeps the logs of conversations. A log is a run of batches, each
// written whole or not at all. Any string is a key. A Store must be safe for
// concurrent use; package storetest checks the rest.
type Store interface {
	// Load returns the key's batches whose Seq is at least from, in order.
	// An unknown key has none. Damage is [ErrDamaged], never a shorter log.
	Load(ctx context.Context, key string, from int64) ([]Batch, error)

	// Append adds a batch durably. Its Seq must be one more than the key's
	// last and its Origin the same, or Seq is 1 for a new key; otherwise the
	// error is [ErrConflict].
	Append(ctx context.Context, key string, batch Batch) error

	// Keys returns every key that has a batch, sorted. If some keys cannot be
	// read, it returns the others beside [ErrDamaged] or [ErrNewerFormat].
	Keys(ctx context.Context) ([]string, error)

	// Delete erases the key's batches. An unknown key is no error.
	Delete(ctx context.Context, key string) error
}

// AsideStore is a [Store] that can move a damaged log out of its key's way.
type AsideStore interface {
	Store

	// SetAside moves the key's log to where only Delete, expiry and erasure reach it, if
	// Load would find it damaged, or if damaged says so of its batches. No write
	// may come between the look and the move. An unknown key is no error.
	SetAside(ctx context.Context, key string, damaged func([]Batch) bool) error
}

// ExpiringStore is a [Store] that knows when each log was last written.
type ExpiringStore interface {
	Store

	// LastWrites returns what Keys does, each key with the time of its last
	// Append, or zero if that is unknown.
	LastWrites(ctx context.Context) (map[string]time.Time, error)

	// Expire deletes each log last written before cutoff, unless inUse says so of
	// its key, and whatever was set aside before cutoff. No write may come between
	// the look at a log's time and its deletion. A log of unknown age counts as
	// written when that was first noticed. It returns the keys that it deleted,
	// in any order, even beside an error.
	Expire(ctx context.Context, cutoff time.Time, inUse func(key string) bool) ([]string, error)
}

// Batch is one write to a [Store].
type Batch = struct {
	Seq int64

	// Origin tells a log from a deleted one that had the same key. It is the
	// same in all of a log's batches.
	Origin int64

	// Data is one line of JSON in UTF-8.
	Data []byte

	// Snapshot says that Data holds the whole conversation. Append erases the
	// key's earlier batches in the same step.
	Snapshot bool

	// Erases marks a snapshot that is written because text was erased. An
	// [AsideStore] removes what was set aside under the key, which may hold that
	// text. Load need not give the mark back.
	Erases bool
}
