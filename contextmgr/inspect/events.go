package inspect

import (
	"cmp"
	"crypto/sha256"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/view/clip"
)

const (
	defaultMaxEvents = 10_000

	// These bound the size of one event.
	maxEventIDs  = 32
	maxEventText = 500
)

// OnEvent records an event for the page. Set it as [contextmgr.Config.OnEvent],
// or call it from your own. Without it the list of events stays empty, and the
// page cannot say that an approval was overruled.
//
// On [contextmgr.EventErased], that conversation's earlier events lose whatever
// text might quote a message.
func (in *Inspector) OnEvent(e contextmgr.Event) {
	switch {
	case e.Kind == contextmgr.EventErased || e.Kind == contextmgr.EventRewound:
		gone := slices.Sorted(slices.Values(e.Messages))
		in.events.change(e.Channel, func(old *event) {
			if _, is := slices.BinarySearch(gone, old.added()); is {
				old.gone = true
			}
			if e.Kind == contextmgr.EventErased {
				old.forgetText()
			}
		})
	case e.Kind == contextmgr.EventMessageAdded && slices.Contains(e.Messages, 1):
		in.events.dropPredecessor(e.Channel)
	}
	in.events.add(newEvent(e), in.MaxEvents)
}

func newEvent(e contextmgr.Event) *event {
	kept := &event{
		Time:       time.Now().UTC(),
		Kind:       string(e.Kind),
		IDs:        firstIDs(e.Messages),
		Count:      len(e.Messages),
		Tokens:     e.Tokens,
		Confidence: finite(e.Confidence),
		Detail:     eventText(e.Detail),
		channel:    sha256.Sum256([]byte(e.Channel)),
	}
	if e.Err != nil {
		kept.Error = eventText(e.Err.Error())
	}
	return kept
}

func firstIDs(ids []contextmgr.ID) []contextmgr.ID {
	return append([]contextmgr.ID{}, ids[:min(len(ids), maxEventIDs)]...)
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
	Redacted   bool            `json:"redacted,omitempty"`

	// channel is a digest, since a key may be of any length.
	channel [sha256.Size]byte

	// gone says that the message which it added is known to have left the log.
	gone bool

	// erasure is the latest of its conversation's that it has been checked against.
	erasure engine.LastErasure
}

// added returns the message whose arrival e reports, or zero.
func (e *event) added() contextmgr.ID {
	if e.Kind != string(contextmgr.EventMessageAdded) || len(e.IDs) == 0 {
		return 0
	}
	return e.IDs[0]
}

// forgetText keeps only details that are known to be in Winnow's own words. A
// model's reason, a query or an error may quote any message.
func (e *event) forgetText() {
	switch contextmgr.EventKind(e.Kind) {
	case contextmgr.EventMessageAdded, contextmgr.EventPruneRejected, contextmgr.EventErased:
	default:
		e.Redacted = e.Redacted || e.Detail != "" || e.Error != ""
		e.Detail, e.Error = "", ""
	}
}

// mentions reports whether the event, as the page words it, holds a term.
func (e *event) mentions(term string) bool {
	holds := func(field string) bool { return strings.Contains(folded(field), term) }
	return holds(e.Kind) || holds(e.Detail) || holds(e.Error) ||
		slices.ContainsFunc(e.IDs, func(id contextmgr.ID) bool { return holds(id.String()) })
}

// eventLog is a ring of the newest events.
type eventLog struct {
	mu    sync.Mutex
	ring  []*event
	added int
}

func (l *eventLog) add(e *event, capacity int) {
	if capacity = cmp.Or(capacity, defaultMaxEvents); capacity < 0 {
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

// change visits a conversation's events, newest first.
func (l *eventLog) change(key string, visit func(*event)) {
	channel := sha256.Sum256([]byte(key))
	l.mu.Lock()
	defer l.mu.Unlock()
	for back := range len(l.ring) {
		if e := l.ring[(l.added-1-back)%len(l.ring)]; e.channel == channel {
			visit(e)
		}
	}
}

// of returns copies of a conversation's events, newest first.
func (l *eventLog) of(key string) (events []event) {
	l.change(key, func(e *event) { events = append(events, *e) })
	return events
}

// dropPredecessor is for a key that has a new conversation. Of the old one's events
// it keeps the last few that name no message, which may say why it went.
func (l *eventLog) dropPredecessor(key string) {
	old := false
	l.change(key, func(e *event) {
		if old = old || e.Count > 0; old {
			*e = event{}
		}
	})
}

// noticeErasures clears the events that may have come before another replica's erasure.
func (l *eventLog) noticeErasures(key string, conv *contextmgr.Conversation) {
	l.noticeGone(key, conv)
	erasure := inner(conv).LastErasure()
	if erasure.Number == 0 {
		return
	}
	// Events are known to be later from the first that was checked, or that added
	// a message after it.
	firstLater := math.MaxInt
	for _, e := range l.of(key) {
		if e.erasure == erasure || int(e.added()) > erasure.LastID {
			firstLater = e.Number
		}
	}
	l.change(key, func(e *event) {
		if e.erasure = erasure; e.Number < firstLater {
			e.forgetText()
		}
	})
}

// noticeGone looks for messages that have gone with no event to say so, as when
// another replica deleted the conversation or was sent a history without them.
func (l *eventLog) noticeGone(key string, conv *contextmgr.Conversation) {
	gone := map[int]bool{}
	for _, e := range l.of(key) {
		// System prompts come and go unannounced.
		if e.added() == 0 || e.gone || e.Detail == string(contextmgr.RoleSystem) {
			continue
		}
		if _, ok := conv.Message(e.added()); !ok {
			gone[e.Number] = true
		}
	}
	if len(gone) > 0 {
		l.change(key, func(e *event) {
			e.gone = e.gone || gone[e.Number]
			e.forgetText()
		})
	}
}
