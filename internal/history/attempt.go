package history

import (
	"context"
	"slices"
)

// backup is what it takes to put the log back as it was.
type backup struct {
	Log

	// Appending overwrites nothing, so the entries are copied only when some other
	// change is about to.
	values []Entry
}

// Begin starts an attempt, which lasts until End. Attempts may be nested.
func (l *Log) Begin() { l.backup = &backup{Log: *l} }

// End takes back all since the last Begin, unless told to keep it.
func (l *Log) End(keep bool) {
	b := l.backup
	if l.backup = b.backup; keep {
		return
	}
	if l.MessageRevision != b.MessageRevision {
		*l.indexes = indexes{}
	}
	*l = b.Log
	if b.values != nil {
		for i, e := range slices.Concat(l.Head, l.Entries) {
			*e = b.values[i]
		}
		markUndone(l.Edits)
	}
}

func (b *backup) deepen() {
	for ; b != nil && b.values == nil; b = b.backup {
		b.Entries, b.Layout.Visible, b.Turns = slices.Clone(b.Entries), slices.Clone(b.Layout.Visible), slices.Clone(b.Turns)
		b.values = make([]Entry, 0, len(b.Head)+len(b.Entries))
		for _, e := range slices.Concat(b.Head, b.Entries) {
			b.values = append(b.values, *e)
		}
	}
}

// interrupted is the panic that takes work from a checkpoint back to UnlessCancelled.
// It spares every stage of a plan an error that none of them could act on.
type interrupted struct{}

// UnlessCancelled runs work, but leaves it at the next checkpoint once ctx is done.
// It belongs within an attempt, which takes back what was left half done.
func (l *Log) UnlessCancelled(ctx context.Context, work func() error) (err error) {
	outer := l.cancelled
	l.cancelled = ctx.Done()
	defer func() {
		l.cancelled = outer
		if cause := recover(); cause == (interrupted{}) {
			err = ctx.Err()
		} else if cause != nil {
			panic(cause)
		}
	}()
	return work()
}

// Checkpoint goes before each piece of work that grows with the history. Whatever is
// cached or indexed must be whole there, since the next request goes on from it.
func (s *Snapshot) Checkpoint() {
	select {
	case <-s.cancelled:
		panic(interrupted{})
	default:
	}
}
