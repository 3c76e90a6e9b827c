package history

import "context"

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
