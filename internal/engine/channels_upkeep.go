package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

func (s *Channels) Sweep(ctx context.Context, idle time.Duration) (keys []string, err error) {
	if idle <= 0 {
		return nil, fmt.Errorf("contextmgr: Sweep needs an idle time above zero, not %v", idle)
	}
	cutoff := time.Now().Add(-idle)
	switch store := s.store.(type) {
	case nil:
		keys = s.live.forget(func(ch *channel) bool { return ch.isNew() || ch.written.Load().Before(cutoff) })
	case ExpiringStore:
		if keys, err = store.Expire(ctx, cutoff, s.InUse); err != nil {
			err = fmt.Errorf("contextmgr: sweeping: %w", storeFault(ctx, err))
		}
	default:
		err = fmt.Errorf("contextmgr: sweeping is an %w, as %T is no ExpiringStore", errors.ErrUnsupported, store)
	}
	swept := map[string]bool{}
	for _, key := range keys {
		swept[key] = true
		s.erased.Delete(key)
	}
	s.live.forget(func(ch *channel) bool { return s.store != nil && swept[ch.key] })
	slices.Sort(keys)
	return keys, err
}

func (s *Channels) SetAside(ctx context.Context, key string) error {
	return s.exclusively(ctx, key, func(ch *channel) error {
		store, ok := s.store.(AsideStore)
		if !ok {
			err := s.catchUp(ctx, ch)
			if errors.Is(err, ErrDamaged) {
				return fmt.Errorf("%w; setting it aside is an %w, as %T is no AsideStore", err, errors.ErrUnsupported, s.store)
			}
			return err
		}
		var replayErr error
		if err := store.SetAside(ctx, key, func(batches []Batch) bool {
			var trial *Conversation
			if trial, replayErr = s.newConversation(key); replayErr == nil {
				replayErr = new(storedLog).replay(trial, batches)
			}
			return errors.Is(replayErr, ErrDamaged)
		}); err != nil {
			return fmt.Errorf("contextmgr: setting %.80q aside: %w", key, storeFault(ctx, err))
		}
		if errors.Is(replayErr, ErrDamaged) {
			return nil
		}
		return replayErr
	})
}
