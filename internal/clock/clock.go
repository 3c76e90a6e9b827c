// Package clock lets a replay give the transport the times of recorded requests.
package clock

import (
	"context"
	"time"
)

type clockKey struct{}

// At returns a context whose request counts as made at that time, for replays.
func At(ctx context.Context, now time.Time) context.Context {
	return context.WithValue(ctx, clockKey{}, now)
}

// Now returns the time of a request.
func Now(ctx context.Context) time.Time {
	if now, ok := ctx.Value(clockKey{}).(time.Time); ok {
		return now
	}
	return time.Now()
}
