package link

import "context"

// Savings is what a conversation has saved so far.
type Savings struct {
	Tokens int
	Money  float64
}

type (
	notingKey  struct{}
	undoingKey struct{}
)

// Noting returns a context under which Channels.Update notes the savings that it finds.
func Noting(ctx context.Context, found *Savings) context.Context {
	return context.WithValue(ctx, notingKey{}, found)
}

// Note writes to what was given to [Noting], if anything was.
func Note(ctx context.Context, savings Savings) {
	if found, ok := ctx.Value(notingKey{}).(*Savings); ok {
		*found = savings
	}
}

// Undoing returns a context under which Channels.Put replaces a conversation with
// an earlier state of it, which had these savings.
func Undoing(ctx context.Context, former Savings) context.Context {
	return context.WithValue(ctx, undoingKey{}, former)
}

// Undoes returns what was given to [Undoing].
func Undoes(ctx context.Context) (former Savings, ok bool) {
	former, ok = ctx.Value(undoingKey{}).(Savings)
	return former, ok
}
