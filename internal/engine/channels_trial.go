package engine

import "context"

// The transport fits a request before the provider has seen its credentials. That change
// is on trial, in memory alone, until the next Update of its key stores it or Reject
// takes it back.

// Try is Update for a change on trial. While writes fail it is just Update, so that no
// provider is paid for a reply that cannot be stored.
func (s *Channels) Try(ctx context.Context, key string, change func(*Conversation) error) error {
	if s.writesFail.Load() {
		return s.Update(ctx, key, change)
	}
	return s.withUpdateGate(ctx, key, func(ch *channel) error {
		conv, err := s.checkOut(ctx, ch, true, false)
		if err != nil {
			return err
		}
		defer ch.state.hold(context.WithoutCancel(ctx), func() error { ch.checkedOut = false; return nil }) //nolint:errcheck // It cannot fail.
		if ch.onTrial.Swap(conv) != conv {
			conv.locked(conv.log.Begin)
		}
		return change(conv)
	})
}

// Accept stores what is on trial.
func (s *Channels) Accept(ctx context.Context, key string) error {
	return s.UpdateIfKnown(ctx, key, func(*Conversation) error { return nil })
}

// Reject takes back what is on trial. A conversation that it began is forgotten.
func (s *Channels) Reject(ctx context.Context, key string) error {
	return s.withState(ctx, key, func(ch *channel) error {
		conv := ch.onTrial.Swap(nil)
		switch {
		case conv == nil || conv != ch.conv.Load():
		case ch.isNew(s.cfg.Store):
			s.discard(ch)
		default:
			conv.CancelSummary()
			conv.locked(func() { conv.log.End(false) })
		}
		return nil
	})
}

func (ch *channel) accept() {
	if conv := ch.onTrial.Swap(nil); conv != nil {
		conv.locked(func() { conv.log.End(true) })
	}
}

// isNew reports whether the conversation has never been written. It needs the state gate.
func (ch *channel) isNew(store Store) bool {
	return ch.stored.seq == 0 && (store != nil || ch.written.Load() == nil)
}

// unstored returns the keys that a Store may not have yet.
func (l *liveSet) unstored() (keys []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, ch := range l.channels {
		if conv := ch.onTrial.Load(); conv != nil && conv == ch.conv.Load() {
			keys = append(keys, key)
		}
	}
	return keys
}
