package inspect

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/clip"
)

const (
	defaultMaxEvents = 10_000

	// These bound the size of one event.
	maxEventIDs  = 32
	maxEventText = 500
)

// OnEvent records an event for the page. Set it as [contextmgr.Config.OnEvent],
// or call it from your own. Without it only the list of events stays empty.
func (in *Inspector) OnEvent(e contextmgr.Event) {
	kept := &event{
		Time:       time.Now().UTC(),
		Kind:       string(e.Kind),
		IDs:        append([]contextmgr.ID{}, e.Messages[:min(len(e.Messages), maxEventIDs)]...),
		Count:      len(e.Messages),
		Tokens:     e.Tokens,
		Confidence: finite(e.Confidence),
		Detail:     eventText(e.Detail),
		channel:    sha256.Sum256([]byte(e.Channel)),
	}
	if e.Err != nil {
		kept.Error = eventText(e.Err.Error())
	}
	in.events.add(kept, cmp.Or(in.MaxEvents, defaultMaxEvents))
}

// eventText copies, because text may be a slice of a whole reply.
func eventText(text string) string {
	if len(text) > maxEventText {
		return clip.Head(text, maxEventText) + "…"
	}
	return strings.Clone(text)
}

type event struct {
	Number     int             `json:"number"`
	Time       time.Time       `json:"time"`
	Kind       string          `json:"kind"`
	IDs        []contextmgr.ID `json:"ids"`
	Count      int             `json:"count"`
	Tokens     int             `json:"tokens"`
	Confidence float64         `json:"confidence,omitempty"`
	Detail     string          `json:"detail,omitempty"`
	Error      string          `json:"error,omitempty"`

	// channel is a digest, since a key may be of any length.
	channel [sha256.Size]byte
}

// mentions reports whether the event, as the page words it, holds the text,
// which is in lower case.
func (e *event) mentions(text string) bool {
	holds := func(field string) bool { return strings.Contains(strings.ToLower(field), text) }
	return holds(e.Kind) || holds(e.Detail) || holds(e.Error) ||
		slices.ContainsFunc(e.IDs, func(id contextmgr.ID) bool { return holds(id.String()) })
}

// eventLog is a ring of the newest events, which never change once added.
type eventLog struct {
	mu    sync.Mutex
	ring  []*event
	added int
}

func (l *eventLog) add(e *event, capacity int) {
	if capacity < 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	e.Number = l.added + 1
	if len(l.ring) < capacity {
		l.ring = append(l.ring, e)
	} else {
		l.ring[l.added%len(l.ring)] = e
	}
	l.added++
}

// of returns a conversation's events, newest first.
func (l *eventLog) of(key string) []*event {
	channel := sha256.Sum256([]byte(key))
	l.mu.Lock()
	defer l.mu.Unlock()
	var events []*event
	for back := range len(l.ring) {
		if e := l.ring[(l.added-1-back)%len(l.ring)]; e.channel == channel {
			events = append(events, e)
		}
	}
	return events
}
