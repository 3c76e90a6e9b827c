package contextmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/winnow/winnow/internal/link"
)

// ChannelsConfig sets up [Channels]. Only Config is required.
type ChannelsConfig struct {
	// Config returns the Config of the conversation with this key. It is called
	// whenever that conversation enters memory, and must not call the Channels.
	Config func(key string) Config

	// Store keeps the conversations. With none, a conversation that leaves
	// memory is forgotten.
	Store Store

	// MaxLive and MaxBytes bound the conversations, and the text, in memory: the
	// least recently used leave. Zero means 1,000 and 1 GiB.
	MaxLive, MaxBytes int

	// Idle is how long an unused conversation stays in memory when there is a
	// Store. It is checked when another is used. Zero means 30 minutes.
	Idle time.Duration
}

// Channels is a keyed set of conversations. It is safe for concurrent use, and
// work on one key never holds up another.
type Channels struct {
	cfg  ChannelsConfig
	live liveSet

	// erased holds the keys for [Channels.Erased]. It outlasts eviction.
	erased sync.Map
}

// mostConflicts is how often an Update starts again before it gives up.
const mostConflicts = 100

// NewChannels returns a set that holds what its Store holds.
func NewChannels(cfg ChannelsConfig) (*Channels, error) {
	if cfg.Config == nil {
		return nil, errors.New("contextmgr: ChannelsConfig.Config is required")
	}
	if cfg.MaxLive < 0 || cfg.MaxBytes < 0 || cfg.Idle < 0 {
		return nil, errors.New("contextmgr: MaxLive, MaxBytes and Idle cannot be negative")
	}
	s := &Channels{cfg: cfg}
	s.live.channels = map[string]*channel{}
	s.live.maxCount, s.live.maxBytes = cmp.Or(cfg.MaxLive, 1000), cmp.Or(cfg.MaxBytes, 1<<30)
	if cfg.Store != nil {
		s.live.maxIdle = cmp.Or(cfg.Idle, 30*time.Minute)
	}
	return s, nil
}

// Update runs change on the key's conversation, which it creates if need be,
// and stores what changed, even if change fails or ctx ends meanwhile. Updates
// of one key take turns, so change must not call Update on its own key, nor
// keep the Conversation.
//
// If another replica wrote first, Update catches up and runs change again. If
// the write fails, Update returns the error and memory forgets the changes.
func (s *Channels) Update(ctx context.Context, key string, change func(*Conversation) error) error {
	return s.update(ctx, key, true, change)
}

func (s *Channels) update(ctx context.Context, key string, create bool, change func(*Conversation) error) error {
	return s.withUpdateGate(ctx, key, func(ch *channel) error {
		for conflicts := 0; ; conflicts++ {
			conv, err := s.checkOut(ctx, ch, create, conflicts > 0)
			if err != nil {
				return err
			}
			link.Note(ctx, conv.savings())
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

// Read runs look on the key's conversation, or returns [ErrNotFound]. It does
// not wait for an Update under way, and may see what that has yet to store.
// Look must not change the Conversation.
func (s *Channels) Read(ctx context.Context, key string, look func(*Conversation) error) error {
	ch := s.live.enter(key)
	defer s.live.leave(ch)
	var conv *Conversation
	err := ch.state.hold(ctx, func() (err error) {
		if !ch.checkedOut {
			err = s.catchUp(ctx, ch)
		}
		conv = ch.conv.Load()
		return err
	})
	if err != nil {
		return err
	}
	if conv == nil {
		return fmt.Errorf("contextmgr: conversation %.80q: %w", key, ErrNotFound)
	}
	return look(conv)
}

// Put stores a copy of a conversation, such as a fork, under a new key, and
// with that key's Config. If the key is in use, the error is [ErrConflict].
func (s *Channels) Put(ctx context.Context, key string, conv *Conversation) error {
	if conv == nil {
		return errors.New("contextmgr: Put needs a Conversation")
	}
	own, err := s.newConversation(key)
	if err != nil {
		return err
	}
	if err := (storable{own}).copyFrom(conv); err != nil {
		return err
	}
	return s.withState(ctx, key, func(ch *channel) error {
		if err := s.catchUp(ctx, ch); err != nil {
			return err
		}
		if savings, undoing := link.Undoes(ctx); undoing {
			return s.undo(ctx, ch, own, savings)
		}
		if ch.conv.Load() != nil {
			return fmt.Errorf("%w: the key %.80q is in use", ErrConflict, key)
		}
		ch.conv.Store(own)
		return s.flush(ctx, ch)
	})
}

// Keys returns the key of every conversation, sorted. It leaves out one whose
// key cannot be read, for damage or a newer format.
func (s *Channels) Keys(ctx context.Context) ([]string, error) {
	if s.cfg.Store == nil {
		return slices.Sorted(maps.Keys(s.live.conversations())), nil
	}
	keys, err := s.cfg.Store.Keys(ctx)
	return keys, listingFault(ctx, err)
}

// Clear erases a conversation's messages, hidden ones too. Its system prompt,
// settings and labels stay. An unknown key is no error.
func (s *Channels) Clear(ctx context.Context, key string) error {
	return s.updateIfKnown(ctx, key, func(c *Conversation) error {
		storable{c}.clear()
		return nil
	})
}

// Delete erases a conversation from memory and from the Store, even one that is
// too damaged to load, and what was set aside under its key. An unknown key is
// no error.
func (s *Channels) Delete(ctx context.Context, key string) error {
	return s.withState(ctx, key, func(ch *channel) error {
		s.discard(ch)
		if s.cfg.Store != nil {
			if err := s.cfg.Store.Delete(ctx, key); err != nil {
				return fmt.Errorf("contextmgr: deleting %.80q: %w", key, storeFault(ctx, err))
			}
		}
		s.erased.Delete(key)
		return nil
	})
}

// Close cancels the background summaries and waits for them, and stores those
// that have finished since their last Update. Call it after the last Update.
func (s *Channels) Close(ctx context.Context) error {
	for _, done := range s.live.cancelSummaries() {
		select {
		case <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if s.cfg.Store == nil {
		return nil
	}
	var failures []error
	for key, conv := range s.live.conversations() {
		if (storable{conv}).ahead() {
			failures = append(failures, s.updateIfKnown(ctx, key, func(*Conversation) error { return nil }))
		}
	}
	return errors.Join(failures...)
}

func (s *Channels) updateIfKnown(ctx context.Context, key string, change func(*Conversation) error) error {
	if err := s.update(ctx, key, false, change); !errors.Is(err, errNoChannel) {
		return err
	}
	return nil
}

func (s *Channels) withUpdateGate(ctx context.Context, key string, do func(*channel) error) error {
	ch := s.live.enter(key)
	defer s.live.leave(ch)
	return ch.update.hold(ctx, func() error { return do(ch) })
}

// withState keeps out readers as well as writers.
func (s *Channels) withState(ctx context.Context, key string, do func(*channel) error) error {
	return s.withUpdateGate(ctx, key, func(ch *channel) error {
		return ch.state.hold(ctx, func() error { return do(ch) })
	})
}
