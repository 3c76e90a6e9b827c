package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/winnow/winnow/internal/history"
)

// smallLog is a size in bytes that is not worth any effort to avoid reading.
const smallLog = 64 << 10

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
// or [ErrNewerFormat], and leaves the conversation unfit for use.
func (l *storedLog) replay(conv *Conversation, batches []Batch) error {
	for i, batch := range batches {
		var err error
		if next := l.seq + 1; batch.Seq != next && (!batch.Snapshot || next > 1) {
			err = fmt.Errorf("contextmgr: the Store left out batch %d", next)
		} else {
			conv.locked(func() {
				err = conv.log.Replay(batch.Data)
				conv.log.StartJournal(false)
			})
		}
		if err != nil {
			return fmt.Errorf("%w: batch %d: %w", faultOf(batches[i:]...), batch.Seq, err)
		}
		l.add(batch)
	}
	return nil
}

// wasteful reports whether the stored log is mostly old system prompts, rewound replies
// and statuses. Waiting for it to double keeps the cost of each turn constant on
// average.
func (l *storedLog) wasteful(log *history.Log) bool {
	const waste, recordOverhead = 4, 150
	needed := log.Bytes + recordOverhead*(len(log.Entries)+len(log.Edits)+len(log.Turns))
	return l.bytes > max(smallLog, 2*l.base, waste*needed)
}

// faultOf does not call a log damaged if a newer release has written to it.
func faultOf(batches ...Batch) error {
	for _, batch := range batches {
		var doc history.Document
		_ = json.Unmarshal(batch.Data, &doc) // A newer format may decode only in part.
		if doc.Version > history.FormatVersion {
			return ErrNewerFormat
		}
	}
	return ErrDamaged
}

// checkOut returns the conversation for an Update to change, if there is one.
func (s *Channels) checkOut(ctx context.Context, ch *channel, kind updateKind, lostRace bool) (conv *Conversation, err error) {
	err = ch.state.hold(ctx, func() error {
		err := s.catchUp(ctx, ch)
		if err == nil && lostRace {
			err = s.catchUp(ctx, ch) // A whole reload is slow enough to lose the next race too.
		}
		if err == nil && ch.conv.Load() == nil && kind != ifKnown {
			err = s.start(ch)
		}
		if err != nil || ch.conv.Load() == nil {
			return err
		}
		switch conv = ch.conv.Load(); {
		case kind == onTrial && !ch.onTrial:
			conv.locked(conv.log.Begin)
		case kind != onTrial && ch.onTrial:
			conv.locked(func() { conv.log.End(true) })
		}
		ch.checkedOut, ch.onTrial = true, kind == onTrial
		return nil
	})
	return conv, err
}

// changeAndStore checks the conversation back in, even if change panics.
func (s *Channels) changeAndStore(ctx context.Context, ch *channel, conv *Conversation, change func(*Conversation) error) (changeErr, err error) {
	returned := false
	defer func() {
		err = ch.state.hold(context.WithoutCancel(ctx), func() error {
			if ch.checkedOut = false; returned && !ch.onTrial {
				return s.write(ctx, ch, conv)
			}
			if !returned && s.store != nil {
				s.discard(ch)
			}
			return nil
		})
	}()
	changeErr = change(conv)
	returned = true
	s.noteErasures(ch.key, conv)
	return changeErr, nil
}

// newConversation returns an empty one, which keeps a journal if there is a Store.
func (s *Channels) newConversation(key string) (*Conversation, error) {
	c, err := New(s.config(key))
	if err != nil {
		return nil, err
	}
	if c.channel = key; s.store != nil {
		c.log.StartJournal(true)
	}
	return c, nil
}

// start gives the channel an empty conversation.
func (s *Channels) start(ch *channel) error {
	conv, err := s.newConversation(ch.key)
	ch.conv.Store(conv)
	return err
}

// LoadError says which conversation could not be loaded.
type LoadError struct {
	Key string
	error
}

func (e *LoadError) Unwrap() error { return e.error }

// catchUp makes the channel hold what the Store holds, which may be nothing.
func (s *Channels) catchUp(ctx context.Context, ch *channel) error {
	if s.store == nil {
		return nil
	}
	// Asking again for the last batch that we know shows whether it is still there.
	batches, err := s.store.Load(ctx, ch.key, max(1, ch.stored.seq))
	if err != nil {
		return &LoadError{ch.key, fmt.Errorf("contextmgr: loading %.80q: %w", ch.key, storeFault(ctx, err))}
	}
	conv := ch.conv.Load()
	continues := conv != nil && len(batches) > 0 && batches[0].Seq == ch.stored.seq && batches[0].Origin == ch.stored.origin
	switch {
	case continues && len(batches) == 1, len(batches) == 0 && ch.isNew():
		return nil
	case continues && !read(conv, (*history.Log).HasUnstored):
		batches = batches[1:]
	case conv != nil && (len(batches) == 0 || !batches[0].Snapshot):
		s.discard(ch)
		return s.catchUp(ctx, ch)
	default:
		s.discard(ch)
		if err := s.start(ch); err != nil {
			return err
		}
	}
	if err := ch.stored.replay(ch.conv.Load(), batches); err != nil {
		s.discard(ch)
		return &LoadError{ch.key, fmt.Errorf("%w (conversation %.80q)", err, ch.key)}
	}
	ch.written.Store(new(time.Now()))
	s.noteErasures(ch.key, ch.conv.Load())
	return nil
}

func (s *Channels) noteErasures(key string, conv *Conversation) {
	if read(conv, func(l *history.Log) bool { return len(l.Erasures) > 0 }) {
		s.erased.Store(key, true)
	}
}

// write stores what has changed. If it cannot, memory forgets the changes too.
func (s *Channels) write(caller context.Context, ch *channel, conv *Conversation) error {
	if ch.written.Store(new(time.Now())); s.store == nil {
		return nil
	}
	// A summary has been paid for even if the caller has hung up, so the write goes on a little.
	const grace = 5 * time.Second
	ctx, cancel := context.WithCancel(context.WithoutCancel(caller))
	defer cancel()
	defer context.AfterFunc(caller, func() { time.AfterFunc(grace, cancel) })()

	stored := false
	defer func() {
		if !stored {
			s.discard(ch)
		}
	}()
	var batch Batch
	var changes []history.Change
	conv.locked(func() {
		l := &conv.log
		batch.Erases = l.Journal.Rewrite && (ch.stored.seq > 0 || len(l.Erasures) > 0)
		changes, batch.Snapshot = l.TakeJournal(ch.stored.wasteful(l))
	})
	if changes != nil {
		if err := s.append(ctx, ch, batch, changes); err != nil {
			return fmt.Errorf("contextmgr: storing %.80q: %w", ch.key, err)
		}
	}
	if stored = true; batch.Snapshot && ch.stored.base > smallLog {
		// Every catchUp reads the last batch, so let that be a small one. It changes nothing.
		_ = s.append(ctx, ch, Batch{}, []history.Change{read(conv, (*history.Log).StatusChange)})
	}
	return nil
}

// append stores changes as the next batch, with the marks of the one given.
func (s *Channels) append(ctx context.Context, ch *channel, batch Batch, changes []history.Change) (err error) {
	if batch.Data, err = history.Encode(changes); err != nil {
		return err
	}
	if batch.Seq, batch.Origin = ch.stored.seq+1, ch.stored.origin; batch.Seq == 1 {
		batch.Origin = rand.Int64()
	}
	err = storeFault(ctx, s.store.Append(ctx, ch.key, batch))
	if s.writesFail.Store(errors.Is(err, ErrUnavailable)); err == nil {
		ch.stored.add(batch)
	}
	return err
}

func (s *Channels) discard(ch *channel) {
	ch.stored, ch.onTrial = storedLog{}, false
	ch.written.Store(nil)
	s.live.endSummary(ch.conv.Swap(nil))
}

// storeFault marks as an outage any error of the Store that has no other cause.
func storeFault(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || unreadable(err) || errors.Is(err, ErrConflict) || errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

func unreadable(err error) bool { return errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat) }
