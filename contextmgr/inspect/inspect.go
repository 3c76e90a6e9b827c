// Package inspect serves a page on which people can see what a conversation
// has forgotten, and steer it: the budget, the view that the model gets, the
// events, the edits, the archive, pending suggestions and the settings. It lists
// and searches many conversations. The same is offered as a JSON API, which
// docs/inspector.md describes.
//
// The page shows private text and asks for no password. Serve it on a loopback
// address, or set [Inspector.Middleware]. Messages are shown as text, never as
// markup. The page loads nothing from elsewhere, and another origin can neither
// frame it nor make changes.
package inspect

import (
	"context"
	"net/http"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
)

// Inspector collects events and serves the page. The zero value is ready to use
// and read-only. Set its fields before its first use, and do not copy it after.
// Its methods are safe for concurrent use, and it starts no goroutine.
type Inspector struct {
	// AllowChanges lets whoever reaches the page pin, restore, undo, erase,
	// approve, reject and change settings. Changes from another origin are always
	// refused, and so are all changes to a transport that only observes.
	AllowChanges bool

	// Middleware wraps every route. It is the place for authentication.
	Middleware func(http.Handler) http.Handler

	// MaxEvents is how many events are kept, over all conversations. Each takes
	// at most 1.5 KiB. Zero means 10,000; negative means none.
	MaxEvents int

	// Currency is that of [contextmgr.Config.Prices], such as "EUR". One that the
	// transport knows comes first. With neither, amounts are shown without one.
	Currency string

	events eventLog
}

// Handler serves every conversation in channels. It can be mounted under any
// path, with or without [http.StripPrefix]. Listing and searching count as using a
// conversation, so with no Store they change which are forgotten first.
func (in *Inspector) Handler(channels *contextmgr.Channels) http.Handler {
	return in.handler(&server{source: channels, observing: (*engine.Channels)(channels).Observing})
}

// ConversationHandler is like [Inspector.Handler] for one conversation that
// belongs to no Channels. Its key is the empty string.
func (in *Inspector) ConversationHandler(conv *contextmgr.Conversation) http.Handler {
	return in.handler(&server{source: single{conv}})
}

func (in *Inspector) handler(s *server) http.Handler {
	if s.Inspector = in; in.Middleware != nil {
		return in.Middleware(s)
	}
	return s
}

// source is the part of [contextmgr.Channels] that the inspector uses.
type source interface {
	Keys(ctx context.Context) ([]string, error)
	LastWrites(ctx context.Context) (map[string]time.Time, error)
	Read(ctx context.Context, key string, fn func(*contextmgr.Conversation) error) error
	Update(ctx context.Context, key string, fn func(*contextmgr.Conversation) error) error
	Erase(ctx context.Context, key string, messages ...contextmgr.ID) error
}

// single is a source that holds one conversation, under the empty key.
type single struct{ conv *contextmgr.Conversation }

func (single) Keys(context.Context) ([]string, error) { return []string{""}, nil }

func (single) LastWrites(context.Context) (map[string]time.Time, error) {
	return map[string]time.Time{"": {}}, nil
}

func (s single) Read(_ context.Context, key string, fn func(*contextmgr.Conversation) error) error {
	if key != "" {
		return contextmgr.ErrNotFound
	}
	return fn(s.conv)
}

func (s single) Erase(ctx context.Context, key string, messages ...contextmgr.ID) error {
	return s.Read(ctx, key, func(conv *contextmgr.Conversation) error { return conv.Erase(messages...) })
}

func (s single) Update(ctx context.Context, key string, fn func(*contextmgr.Conversation) error) error {
	return s.Read(ctx, key, fn)
}

// inner has what the page needs beyond the documented API.
func inner(conv *contextmgr.Conversation) *engine.Conversation { return (*engine.Conversation)(conv) }
