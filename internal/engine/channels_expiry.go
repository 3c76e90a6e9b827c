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
	defer func() {
		for _, key := range keys {
			s.erased.Delete(key)
		}
	}()
	cutoff := time.Now().Add(-idle)
	if s.cfg.Store == nil {
		keys = s.live.forget(func(ch *channel) bool { return ch.lastWrite().Before(cutoff) })
		slices.Sort(keys)
		return keys, nil
	}
	store, ok := s.cfg.Store.(ExpiringStore)
	if !ok {
		return nil, fmt.Errorf("contextmgr: sweeping is an %w, as %T is no ExpiringStore", errors.ErrUnsupported, s.cfg.Store)
	}
	keys, err = store.Expire(ctx, cutoff, s.live.inUse)
	slices.Sort(keys)
	s.live.forget(func(ch *channel) bool {
		_, swept := slices.BinarySearch(keys, ch.key)
		return swept
	})
	if err != nil {
		return keys, fmt.Errorf("contextmgr: sweeping: %w", storeFault(ctx, err))
	}
	return keys, nil
}

func (s *Channels) LastWrites(ctx context.Context) (map[string]time.Time, error) {
	switch store := s.cfg.Store.(type) {
	case nil:
		return s.live.lastWrites(), nil
	case ExpiringStore:
		times, err := store.LastWrites(ctx)
		return times, listingFault(ctx, err)
	}
	keys, err := s.Keys(ctx)
	times := make(map[string]time.Time, len(keys))
	for _, key := range keys {
		times[key] = time.Time{}
	}
	return times, err
}
