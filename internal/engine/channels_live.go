package engine

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// channel is one key of [Channels].
type channel struct {
	key string

	// update is held for the length of an Update. State is held only while the
	// Store is in use, so it is all that a Read waits for.
	update, state gate

	// These change only under state. Conv is nil if there is none in memory.
	conv       atomic.Pointer[Conversation]
	stored     storedLog
	checkedOut bool

	// onTrial is conv, while that has a change from Try.
	onTrial atomic.Pointer[Conversation]

	// written is when it last had an Update or a Put, if there is no Store.
	written atomic.Pointer[time.Time]

	// The rest is guarded by liveSet.mu.
	users int
	used  time.Time
	bytes int
	place *list.Element // nil until it has been left with a conversation
}

func (ch *channel) lastWrite() time.Time {
	if written := ch.written.Load(); written != nil {
		return *written
	}
	return time.Time{}
}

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
	maxIdle            time.Duration // zero means for ever

	mu       sync.Mutex
	channels map[string]*channel
	order    list.List // of *channel, most recently used first
	bytes    int

	// ending holds the cancelled summaries of conversations that have left.
	ending []chan struct{}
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
		bytes = storable{conv}.bytes()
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
	for place := l.order.Back(); place != nil; {
		ch, newer := place.Value.(*channel), place.Prev()
		idle := l.maxIdle > 0 && time.Since(ch.used) > l.maxIdle
		crowded := newer != nil && (l.order.Len() > l.maxCount || l.bytes > l.maxBytes)
		if !idle && !crowded {
			return
		}
		if place = newer; ch.users == 0 {
			l.sendOut(ch)
		}
	}
}

// forget sends out the chosen channels, except those in use, and returns their keys.
func (l *liveSet) forget(chosen func(*channel) bool) (keys []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, ch := range l.channels {
		if ch.users == 0 && chosen(ch) {
			l.sendOut(ch)
			keys = append(keys, key)
		}
	}
	return keys
}

func (l *liveSet) inUse(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	ch := l.channels[key]
	return ch != nil && ch.users > 0
}

func (l *liveSet) lastWrites() map[string]time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	times := map[string]time.Time{}
	for key, ch := range l.channels {
		if ch.conv.Load() != nil {
			times[key] = ch.lastWrite()
		}
	}
	return times
}

func (l *liveSet) sendOut(ch *channel) {
	l.remove(ch)
	l.await(ch.conv.Load().abandonSummary())
}

func (l *liveSet) remove(ch *channel) {
	if ch.place != nil {
		l.order.Remove(ch.place)
	}
	l.bytes -= ch.bytes
	delete(l.channels, ch.key)
}

// release is for a conversation that its channel no longer holds.
func (l *liveSet) release(conv *Conversation) {
	done := conv.abandonSummary()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.await(done)
}

func (l *liveSet) await(done chan struct{}) {
	if done == nil {
		return
	}
	l.ending = append(slices.DeleteFunc(l.ending, func(other chan struct{}) bool {
		select {
		case <-other:
			return true
		default:
			return false
		}
	}), done)
}

// cancelSummaries returns a channel for each summary, closed when it has ended.
func (l *liveSet) cancelSummaries() []chan struct{} {
	var ending []chan struct{}
	for _, conv := range l.conversations() {
		if done := conv.abandonSummary(); done != nil {
			ending = append(ending, done)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return append(ending, l.ending...)
}

func (l *liveSet) conversations() map[string]*Conversation {
	l.mu.Lock()
	defer l.mu.Unlock()
	convs := map[string]*Conversation{}
	for key, ch := range l.channels {
		if conv := ch.conv.Load(); conv != nil {
			convs[key] = conv
		}
	}
	return convs
}
