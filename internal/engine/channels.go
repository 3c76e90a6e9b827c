package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// Channels is documented in package contextmgr.
type Channels struct {
	// The transport sets these before any use. Observing says that no view is ever sent.
	Observing   bool
	TokenizerOf func(last history.Transport, configured config.Tokenizer) config.Tokenizer

	config func(key string) config.Config
	store  Store // nil for none
	live   liveSet

	erased     sync.Map    // the keys for [Channels.Erased], which outlast eviction
	writesFail atomic.Bool // the Store failed the last write
}

func NewChannels(configure func(key string) config.Config, store Store, maxLive, maxBytes int) *Channels {
	return &Channels{config: configure, store: store, live: liveSet{
		channels: map[string]*channel{}, maxCount: cmp.Or(maxLive, 1000), maxBytes: cmp.Or(maxBytes, 1<<30), evictsIdle: store != nil,
	}}
}

// updateKind says which of the three methods below is meant.
type updateKind int

const (
	creating updateKind = iota
	ifKnown
	onTrial
)

func (s *Channels) Update(ctx context.Context, key string, change func(*Conversation) error) error {
	return s.update(ctx, key, creating, change)
}

// UpdateIfKnown does nothing for a key that has no conversation.
func (s *Channels) UpdateIfKnown(ctx context.Context, key string, change func(*Conversation) error) error {
	return s.update(ctx, key, ifKnown, change)
}

// Try is Update for a request whose credentials the provider has yet to see. The change
// is on trial, in memory alone, until the next Update of its key stores it or Reject takes
// it back.
func (s *Channels) Try(ctx context.Context, key string, change func(*Conversation) error) error {
	if s.writesFail.Load() {
		return s.Update(ctx, key, change) // No provider is paid for a reply that cannot be stored.
	}
	return s.update(ctx, key, onTrial, change)
}

func (s *Channels) update(ctx context.Context, key string, kind updateKind, change func(*Conversation) error) error {
	const mostConflicts = 100
	ch := s.live.enter(key)
	defer s.live.leave(ch)
	return ch.update.hold(ctx, func() error {
		for conflicts := 0; ; conflicts++ {
			conv, err := s.checkOut(ctx, ch, kind, conflicts > 0)
			if conv == nil {
				return err
			}
			changeErr, err := s.changeAndStore(ctx, ch, conv, change)
			if err == nil {
				return changeErr
			}
			if !errors.Is(err, ErrConflict) || conflicts == mostConflicts {
				return errors.Join(err, changeErr)
			}
		}
	})
}

// Flush stores what is on trial, and any summary that has finished in the background.
func (s *Channels) Flush(ctx context.Context, key string) error {
	return s.UpdateIfKnown(ctx, key, func(*Conversation) error { return nil })
}

// Reject takes back what is on trial. A conversation that it began is forgotten.
func (s *Channels) Reject(ctx context.Context, key string) error {
	return s.exclusively(ctx, key, func(ch *channel) error {
		if conv := ch.conv.Load(); ch.isNew() {
			s.discard(ch)
		} else if ch.onTrial {
			ch.onTrial = false
			conv.CancelSummary()
			conv.locked(func() { conv.log.End(false) })
		}
		return nil
	})
}

func (s *Channels) Read(ctx context.Context, key string, look func(*Conversation) error) error {
	ch := s.live.enter(key)
	defer s.live.leave(ch)
	var conv *Conversation
	if err := ch.state.hold(ctx, func() (err error) {
		if !ch.checkedOut {
			err = s.catchUp(ctx, ch)
		}
		conv = ch.conv.Load()
		return err
	}); err != nil {
		return err
	}
	if conv == nil {
		return fmt.Errorf("contextmgr: conversation %.80q: %w", key, history.ErrNotFound)
	}
	s.countAsBefore(conv)
	return look(conv)
}

// countAsBefore gives a conversation that has come from the Store, and has had no
// request since, the tokenizer of its last one. Its sizes would change otherwise.
func (s *Channels) countAsBefore(c *Conversation) {
	noRequest := func(*history.Log) bool { return c.counter == c.ownCounter }
	last := c.Transport()
	if last.Model == "" || s.TokenizerOf == nil || !read(c, noRequest) {
		return
	}
	counter := render.NewCounter(s.TokenizerOf(last, c.cfg.Tokenizer))
	c.locked(func() {
		if noRequest(&c.log) {
			c.counter = counter
		}
	})
}

// InUse reports whether an Update of the key might have to wait.
func (s *Channels) InUse(key string) bool {
	s.live.mu.Lock()
	defer s.live.mu.Unlock()
	ch := s.live.channels[key]
	return ch != nil && ch.users > 0
}

func (s *Channels) Keys(ctx context.Context) (keys []string, err error) {
	if s.store != nil {
		keys, err = s.store.Keys(ctx)
	}
	for ch := range s.live.conversations() {
		if s.store == nil || ch.isNew() {
			keys = append(keys, ch.key)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys))), listingFault(ctx, err)
}

func (s *Channels) LastWrites(ctx context.Context) (map[string]time.Time, error) {
	if store, ok := s.store.(ExpiringStore); ok {
		times, err := store.LastWrites(ctx)
		return times, listingFault(ctx, err)
	}
	keys, err := s.Keys(ctx)
	times := make(map[string]time.Time, len(keys))
	for _, key := range keys {
		times[key] = time.Time{}
	}
	for ch := range s.live.conversations() {
		if written := ch.written.Load(); s.store == nil && written != nil {
			times[ch.key] = *written
		}
	}
	return times, err
}

// listingFault is storeFault for a list, which one conversation cannot spoil.
func listingFault(ctx context.Context, err error) error {
	if err == nil || unreadable(err) {
		return nil
	}
	return fmt.Errorf("contextmgr: listing conversations: %w", storeFault(ctx, err))
}

func (s *Channels) Close(ctx context.Context) (err error) {
	for _, conv := range s.live.conversations() {
		s.live.endSummary(conv)
	}
	for done := range s.live.ending.Range {
		select {
		case <-done.(chan struct{}):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for ch, conv := range s.live.conversations() {
		if s.store != nil && read(conv, (*history.Log).HasUnstored) {
			err = errors.Join(err, s.Flush(ctx, ch.key))
		}
	}
	return err
}

// exclusively keeps out readers as well as writers.
func (s *Channels) exclusively(ctx context.Context, key string, do func(*channel) error) error {
	ch := s.live.enter(key)
	defer s.live.leave(ch)
	return ch.update.hold(ctx, func() error {
		return ch.state.hold(ctx, func() error { return do(ch) })
	})
}
