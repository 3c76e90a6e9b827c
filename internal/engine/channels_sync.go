package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	// writeGrace is how long a write may go on after its context has ended. A
	// summary has been paid for even if the caller has hung up.
	writeGrace = 5 * time.Second

	// smallLog is a size in bytes that is not worth any effort to avoid reading.
	smallLog = 64 << 10
)

var errNoChannel = errors.New("no such conversation")

// storedLog is what the Store is known to hold of a channel's conversation.
type storedLog struct {
	origin, seq int64

	// bytes is the size of all its batches, and base that of the first.
	bytes, base int
}

func (l *storedLog) add(batch Batch) {
	if batch.Snapshot {
		l.bytes, l.base = 0, len(batch.Data)
	}
	l.origin, l.seq = batch.Origin, batch.Seq
	l.bytes += len(batch.Data)
}

// replay applies the batches that follow those known. Its error is [ErrDamaged]
// or [ErrNewerFormat].
func (l *storedLog) replay(conv *Conversation, batches []Batch) error {
	for i, batch := range batches {
		var err error
		if next := l.seq + 1; batch.Seq != next && (!batch.Snapshot || next > 1) {
			err = fmt.Errorf("contextmgr: the Store left out batch %d", next)
		} else {
			err = storable{conv}.replay(batch.Data)
		}
		if err != nil {
			return replayFault(err, batches[i:])
		}
		l.add(batch)
	}
	return nil
}

// wasteful reports whether the log is mostly old system prompts, rewound replies
// and statuses. Waiting for it to double keeps the cost of each turn constant on
// average.
func (l *storedLog) wasteful(needed int) bool {
	const waste = 4
	return l.bytes > max(smallLog, 2*l.base, waste*needed)
}

// checkOut returns the conversation for an Update to change.
func (s *Channels) checkOut(ctx context.Context, ch *channel, create, lostRace bool) (conv *Conversation, err error) {
	err = ch.state.hold(ctx, func() error {
		if lostRace {
			// A whole reload is slow enough to lose the next race too, so it is
			// followed by a short one.
			if err := s.catchUp(ctx, ch); err != nil {
				return err
			}
		}
		if err := s.catchUp(ctx, ch); err != nil {
			return err
		}
		if conv = ch.conv.Load(); conv == nil {
			if !create {
				return errNoChannel
			}
			if conv, err = s.newConversation(ch.key); err != nil {
				return err
			}
			ch.conv.Store(conv)
		}
		ch.checkedOut = true
		return nil
	})
	return conv, err
}

// changeAndStore checks the conversation back in, even if change panics.
func (s *Channels) changeAndStore(ctx context.Context, ch *channel, conv *Conversation, change func(*Conversation) error) (changeErr, err error) {
	returned := false
	defer func() {
		err = ch.state.hold(context.WithoutCancel(ctx), func() error {
			ch.checkedOut = false
			if returned {
				return s.flush(ctx, ch)
			}
			if s.cfg.Store != nil {
				s.discard(ch)
			}
			return nil
		})
	}()
	changeErr = change(conv)
	returned = true
	return changeErr, nil
}

func (s *Channels) newConversation(key string) (*Conversation, error) {
	return newStorable(s.cfg.Config(key), key, s.cfg.Store != nil)
}

// catchUp makes the channel hold what the Store holds, which may be nothing.
func (s *Channels) catchUp(ctx context.Context, ch *channel) error {
	if s.cfg.Store == nil {
		return nil
	}
	// Asking again for the last batch that we know shows whether it is still there.
	batches, err := s.cfg.Store.Load(ctx, ch.key, max(1, ch.stored.seq))
	if err != nil {
		return &LoadError{ch.key, fmt.Errorf("contextmgr: loading %.80q: %w", ch.key, storeFault(ctx, err))}
	}
	conv := ch.conv.Load()
	if conv != nil {
		continues := len(batches) > 0 && batches[0].Seq == ch.stored.seq && batches[0].Origin == ch.stored.origin
		if continues && len(batches) == 1 || len(batches) == 0 && ch.isNew(s.cfg.Store) {
			return nil
		}
		if continues && !(storable{conv}).ahead() {
			return s.replay(ch, conv, batches[1:])
		}
		if s.discard(ch); len(batches) == 0 || !batches[0].Snapshot {
			return s.catchUp(ctx, ch)
		}
	}
	if len(batches) == 0 {
		return nil
	}
	if conv, err = s.newConversation(ch.key); err != nil {
		return err
	}
	return s.replay(ch, conv, batches)
}

func (s *Channels) replay(ch *channel, conv *Conversation, batches []Batch) error {
	if err := ch.stored.replay(conv, batches); err != nil {
		s.discard(ch)
		return &LoadError{ch.key, fmt.Errorf("%w (conversation %.80q)", err, ch.key)}
	}
	ch.conv.Store(conv)
	s.noteErasures(ch)
	return nil
}

// flush stores what has changed. If it cannot, memory forgets the changes too.
func (s *Channels) flush(ctx context.Context, ch *channel) error {
	s.noteErasures(ch)
	if s.cfg.Store == nil {
		ch.written.Store(new(time.Now()))
		return nil
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	conv, stored := ch.conv.Load(), false
	defer func() {
		if !stored {
			s.discard(ch)
		}
	}()
	batch, err := storable{conv}.unsaved(ch.stored.seq > 0, ch.stored.wasteful)
	if err == nil && batch.Data != nil {
		err = s.append(ctx, ch, batch)
	}
	if err != nil {
		return fmt.Errorf("contextmgr: storing %.80q: %w", ch.key, err)
	}
	stored = true
	if batch.Snapshot && len(batch.Data) > smallLog {
		s.appendStatus(ctx, ch, conv)
	}
	return nil
}

func (s *Channels) append(ctx context.Context, ch *channel, batch Batch) error {
	if batch.Seq, batch.Origin = ch.stored.seq+1, ch.stored.origin; batch.Seq == 1 {
		batch.Origin = rand.Int64()
	}
	err := storeFault(ctx, s.cfg.Store.Append(ctx, ch.key, batch))
	if s.writesFail.Store(errors.Is(err, ErrUnavailable)); err != nil {
		return err
	}
	ch.stored.add(batch)
	return nil
}

// appendStatus ends the log with a small batch, since every catchUp reads the
// last one. It changes nothing, so nothing is lost if it fails.
func (s *Channels) appendStatus(ctx context.Context, ch *channel, conv *Conversation) {
	if batch, err := (storable{conv}).emptyBatch(); err == nil {
		_ = s.append(ctx, ch, batch)
	}
}

func (s *Channels) discard(ch *channel) {
	ch.stored = storedLog{}
	if conv := ch.conv.Swap(nil); conv != nil {
		s.live.release(conv)
	}
}

// withGrace returns a context that ends a little after ctx does.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(writeGrace):
			cancel()
		case <-longer.Done():
		}
	})
	return longer, func() { stop(); cancel() }
}
