package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
)

type ChannelsConfig struct {
	Config            func(key string) config.Config
	Store             Store
	MaxLive, MaxBytes int
}

type Channels struct {
	// The transport sets these before any use. Observing says that no view is ever sent.
	Observing   bool
	TokenizerOf func(last history.Transport, configured config.Tokenizer) config.Tokenizer

	cfg  ChannelsConfig
	live liveSet

	// erased holds the keys for [Channels.Erased]. It outlasts eviction.
	erased sync.Map

	// writesFail says that the Store failed the last write.
	writesFail atomic.Bool
}

// mostConflicts is how often an Update starts again before it gives up.
const mostConflicts = 100

func NewChannels(cfg ChannelsConfig) (*Channels, error) {
	if cfg.MaxLive < 0 || cfg.MaxBytes < 0 {
		return nil, errors.New("contextmgr: MaxLive and MaxBytes cannot be negative")
	}
	s := &Channels{cfg: cfg}
	s.live.channels = map[string]*channel{}
	s.live.maxCount, s.live.maxBytes = cmp.Or(cfg.MaxLive, 1000), cmp.Or(cfg.MaxBytes, 1<<30)
	if cfg.Store != nil {
		s.live.maxIdle = 30 * time.Minute
	}
	return s, nil
}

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
			ch.accept()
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
		return fmt.Errorf("contextmgr: conversation %.80q: %w", key, history.ErrNotFound)
	}
	s.countAsBefore(conv)
	return look(conv)
}

// InUse reports whether an Update of the key might have to wait.
func (s *Channels) InUse(key string) bool { return s.live.inUse(key) }

func (s *Channels) Keys(ctx context.Context) ([]string, error) {
	if s.cfg.Store == nil {
		return slices.Sorted(maps.Keys(s.live.conversations())), nil
	}
	keys, err := s.cfg.Store.Keys(ctx)
	keys = slices.Compact(slices.Sorted(slices.Values(append(keys, s.live.unstored()...))))
	return keys, listingFault(ctx, err)
}

func (s *Channels) Clear(ctx context.Context, key string) error {
	return s.UpdateIfKnown(ctx, key, func(c *Conversation) error {
		storable{c}.clear()
		return nil
	})
}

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
			failures = append(failures, s.UpdateIfKnown(ctx, key, func(*Conversation) error { return nil }))
		}
	}
	return errors.Join(failures...)
}

// UpdateIfKnown does nothing for a key that has no conversation.
func (s *Channels) UpdateIfKnown(ctx context.Context, key string, change func(*Conversation) error) error {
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
