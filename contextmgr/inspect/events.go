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
			if _, is := slices.BinarySearch(gone, old.added); is {
				old.added = 0
			}
			if e.Kind == contextmgr.EventErased {
				old.forgetText()
			}
		})
	case e.Kind == contextmgr.EventMessageAdded && slices.Contains(e.Messages, 1):
		// The key has a new conversation. Of the old one's events, the last few that
		// name no message stay, as they may say why it went.
		dropping := false
		in.events.change(e.Channel, func(old *event) {
			if dropping = dropping || old.Count > 0; dropping {
				*old = event{}
			}
		})
	}
	kept := &event{
		Time: time.Now().UTC(), Kind: e.Kind, IDs: firstIDs(e.Messages), Count: len(e.Messages), Tokens: e.Tokens,
		Confidence: finite(e.Confidence), Detail: eventText(e.Detail), channel: sha256.Sum256([]byte(e.Channel)),
	}
	if e.Err != nil {
		kept.Error = eventText(e.Err.Error())
	}
	// System prompts come and go unannounced.
	if e.Kind == contextmgr.EventMessageAdded && len(e.Messages) > 0 && e.Detail != string(contextmgr.RoleSystem) {
		kept.added = e.Messages[0]
	}
	if in.MaxEvents >= 0 {
		in.events.add(kept, cmp.Or(in.MaxEvents, defaultMaxEvents))
	}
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
	Number     int                  `json:"number"`
	Time       time.Time            `json:"time"`
	Kind       contextmgr.EventKind `json:"kind"`
	IDs        []contextmgr.ID      `json:"ids"`
	Count      int                  `json:"count"`
	Tokens     int                  `json:"tokens"`
	Confidence float64              `json:"confidence,omitempty"`
	Detail     string               `json:"detail,omitempty"`
	Error      string               `json:"error,omitempty"`
	Redacted   bool                 `json:"redacted,omitempty"`

	// channel is a digest, since a key may be of any length.
	channel [sha256.Size]byte

	// added is the message whose arrival it reports, until that is known to have left the log.
	added contextmgr.ID
	// erasure is the latest of its conversation's that it has been checked against.
	erasure engine.LastErasure
}

// forgetText keeps only details that are known to be in Winnow's own words. A
// model's reason, a query or an error may quote any message.
func (e *event) forgetText() {
	switch e.Kind {
	case contextmgr.EventMessageAdded, contextmgr.EventPruneRejected, contextmgr.EventErased:
	default:
		e.Redacted = e.Redacted || e.Detail != "" || e.Error != ""
		e.Detail, e.Error = "", ""
	}
}

// mentions reports whether the event, as the page words it, holds a term.
func (e *event) mentions(term string) bool {
	holds := func(field string) bool { return strings.Contains(folded(field), term) }
	return holds(string(e.Kind)) || holds(e.Detail) || holds(e.Error) ||
		slices.ContainsFunc(e.IDs, func(id contextmgr.ID) bool { return holds(id.String()) })
}

// eventLog is a ring of the newest events.
type eventLog struct {
	mu    sync.Mutex
	ring  []*event
	added int
}

func (l *eventLog) add(e *event, capacity int) {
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

// catchUp takes the text out of events that may quote what went with no event to say so,
// as when another replica erased a message, or was sent a history without it.
func (l *eventLog) catchUp(key string, conv *contextmgr.Conversation) {
	erasure, gone := inner(conv).LastErasure(), map[int]bool{}
	// Events are known to be later than the erasure from the first that was checked
	// against it, or that added a message after it.
	firstLater := math.MaxInt
	for _, e := range l.of(key) {
		if e.erasure == erasure || int(e.added) > erasure.LastID {
			firstLater = e.Number
		}
		if _, there := conv.Message(e.added); e.added != 0 && !there {
			gone[e.Number] = true
		}
	}
	l.change(key, func(e *event) {
		if e.erasure = erasure; len(gone) > 0 || e.Number < firstLater && erasure.Number > 0 {
			e.forgetText()
		}
		if gone[e.Number] {
			e.added = 0
		}
	})
}

func readEvents(r request, conv *contextmgr.Conversation) (any, error) {
	r.events.catchUp(r.key, conv)
	kinds, terms := strings.Split(r.kind, ","), termsOf(r.search)
	events := slices.DeleteFunc(r.events.of(r.key), func(e event) bool {
		return r.kind != "" && !slices.Contains(kinds, string(e.Kind)) || count(terms, e.mentions) < len(terms)
	})
	return paginate(r, events, func(e event) event { return e }), nil
}
