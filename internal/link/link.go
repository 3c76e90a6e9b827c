// Package link carries what the transport and a Conversation tell each other about
// one request, beyond the exported API.
package link

import (
	"context"
	"errors"
	"time"
)

// ErrElsewhere says that the history belongs to another conversation.
var ErrElsewhere = errors.New("the history belongs to another conversation")

// Link goes to FitHistory in its context. It lets one alignment serve a whole request.
type Link struct {
	// Belongs, if set, is asked before the log changes. No means [ErrElsewhere].
	Belongs func(Departure) bool

	// Parsed says that each message's parts follow from its Native.
	Parsed bool

	// Unnamed says that the history may be another user's, whatever it shares with the log.
	Unnamed bool

	// Tools is a hash of the request's tool definitions, or zero.
	Tools uint64

	// Cold says that the provider's cache has expired, so that an edit breaks nothing.
	Cold bool

	// Steps is how many of the history's last messages are not the client's, but
	// this request's recall steps: a reply and its results for each.
	Steps int

	// OwnToolTokens is the size of the transport's own tool, if it could be offered.
	OwnToolTokens int

	// Start is how a new conversation begins.
	Start Start

	// FitHistory sets these. Untouched says that the view is the history as it came, and
	// Offers that it leaves room for the transport's own tool.
	Untouched, Offers bool

	// Unchanged is set by FitHistory. It reports whether the log still holds just
	// that history.
	Unchanged func() bool
}

// Start says when a view gains what Winnow adds. Its values are stored. The zero value
// has the instructions and tags at once, and the transport's tool from the first edit.
type Start string

const (
	// Lazy adds nothing before the first edit.
	Lazy Start = "lazy"
	// Eager adds everything at once.
	Eager Start = "eager"
)

// Departure says where a history parts from a log. Its counts include the system prompt.
type Departure struct {
	// Shared is how many of the history's first messages the log holds, and Exact how
	// many come before any that the client has rewritten.
	Shared, Exact int

	// Loses says that the log would give up messages, more than a reply. Closing
	// says that they only closed the last request, and the history has moved on.
	Loses, Closing bool

	// Erased says that the log has lost messages, so that a history which seems to
	// go on from it may be a fork's.
	Erased bool

	// Related says that the history is the log's own, with messages changed or taken out.
	Related bool

	// Redacts says that the history is the log's own, with text masked.
	Redacts bool

	// OtherPrompt says that the history is Unnamed, and that its system prompt or its
	// tools are not the log's.
	OtherPrompt bool
}

// Reference is the Name of an opaque part that stands for an item of an earlier
// reply. Its CallID is that item's ID.
const Reference = "item_reference"

// OwnTool, and then a tool's name, is the Key of a reply whose calls of that tool the
// client never sees. The next message holds their results.
const OwnTool = "\x00own tool "

type key struct{}

// With returns a context that carries l.
func With(ctx context.Context, l *Link) context.Context { return context.WithValue(ctx, key{}, l) }

// Take returns the Link of ctx, or a blank one, and a context without it.
func Take(ctx context.Context) (*Link, context.Context) {
	if l, _ := ctx.Value(key{}).(*Link); l != nil {
		return l, With(ctx, nil)
	}
	return &Link{}, ctx
}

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
