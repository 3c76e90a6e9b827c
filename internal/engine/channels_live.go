package engine

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/internal/history"
)

// channel is one key of [Channels].
type channel struct {
	key string

	// update is held for the length of an Update. State is held only while the
	// Store is in use, so it is all that a Read waits for.
	update, state gate

	// These change only under state.
	conv    atomic.Pointer[Conversation] // nil if there is none in memory
	written atomic.Pointer[time.Time]    // when conv was last updated or loaded; nil if never
	stored  storedLog

	checkedOut bool // an Update is changing conv
	onTrial    bool // conv has a change from Try

	// The rest is guarded by liveSet.mu.
	users int
	used  time.Time
	bytes int
	place *list.Element // nil until it has been left with a conversation
}

// isNew reports whether the conversation has never been written.
func (ch *channel) isNew() bool { return ch.written.Load() == nil }

// gate is a lock that can be given up on.
type gate chan struct{}

func (g gate) hold(ctx context.Context, do func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case g <- struct{}{}:
		defer func() { <-g }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// liveSet holds the channels that are in memory, and sends out the oldest.
type liveSet struct {
	maxCount, maxBytes int
	evictsIdle         bool

	mu       sync.Mutex
	channels map[string]*channel
	order    list.List // of *channel, most recently used first
	bytes    int

	// ending holds a channel for each cancelled summary, until it is closed.
	ending sync.Map
}

// enter returns the key's channel, which stays in memory until it is left.
func (l *liveSet) enter(key string) *channel {
	l.mu.Lock()
	defer l.mu.Unlock()
	ch := l.channels[key]
	if ch == nil {
		ch = &channel{key: key, update: make(gate, 1), state: make(gate, 1)}
		l.channels[key] = ch
	}
	ch.users++
	return ch
}

func (l *liveSet) leave(ch *channel) {
	bytes := 0
	if conv := ch.conv.Load(); conv != nil {
		bytes = read(conv, func(l *history.Log) int { return l.Bytes })
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	ch.users--
	l.bytes, ch.bytes, ch.used = l.bytes+bytes-ch.bytes, bytes, time.Now()
	switch empty := ch.conv.Load() == nil; {
	case empty && ch.users == 0:
		l.remove(ch)
	case ch.place != nil:
		l.order.MoveToFront(ch.place)
	case !empty:
		ch.place = l.order.PushFront(ch)
	}
	l.evict()
}

// evict sends out whatever is idle or over the bounds. The newest stays however
// big it is.
func (l *liveSet) evict() {
	const maxIdle = 30 * time.Minute
	for place := l.order.Back(); place != nil; {
		ch, newer := place.Value.(*channel), place.Prev()
		idle := l.evictsIdle && time.Since(ch.used) > maxIdle
		overfull := newer != nil && (l.order.Len() > l.maxCount || l.bytes > l.maxBytes)
		if !idle && !overfull {
			return
		}
		if place = newer; ch.users == 0 {
			l.remove(ch)
		}
	}
}

// forget sends out the chosen channels, except those in use, and returns their keys.
func (l *liveSet) forget(chosen func(*channel) bool) (keys []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, ch := range l.channels {
		if ch.users == 0 && chosen(ch) {
			l.remove(ch)
			keys = append(keys, key)
		}
	}
	return keys
}

func (l *liveSet) remove(ch *channel) {
	if ch.place != nil {
		l.order.Remove(ch.place)
	}
	l.bytes -= ch.bytes
	delete(l.channels, ch.key)
	l.endSummary(ch.conv.Load())
}

// endSummary cancels the summary of a conversation, which may be nil, for Close to wait for.
func (l *liveSet) endSummary(conv *Conversation) {
	if conv == nil {
		return
	}
	if done := conv.CancelSummary(); done != nil {
		l.ending.Store(done, nil)
		go func() {
			<-done
			l.ending.Delete(done)
		}()
	}
}

func (l *liveSet) conversations() map[*channel]*Conversation {
	l.mu.Lock()
	defer l.mu.Unlock()
	convs := map[*channel]*Conversation{}
	for _, ch := range l.channels {
		if conv := ch.conv.Load(); conv != nil {
			convs[ch] = conv
		}
	}
	return convs
}
