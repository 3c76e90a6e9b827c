package history

import (
	"slices"
	"time"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// keptLabels is how many of a run's newest messages can still be found by their
// labels. Of the older ones, each speaker's first can.
const keptLabels = 1000

// ErasedRun is all that is left of neighbouring messages that were erased:
// enough to recognise them in a caller's history.
type ErasedRun struct {
	Count int `json:"count"`
	Size  int `json:"size"`

	// Digest is the sum of the messages' digests, so that runs can be joined.
	Digest content.Digest `json:"digest"`

	// Labels let Find name messages whose text may live on in the notes. They are
	// never changed in place.
	Labels *[]messageLabel `json:"labels,omitempty"`
}

type messageLabel struct {
	ID      message.ID   `json:"id"`
	Role    message.Role `json:"role"`
	Speaker Text         `json:"speaker,omitempty"`
	Time    time.Time    `json:"time,omitzero"`
	Key     Text         `json:"key,omitempty"`
}

func (m messageLabel) Message() message.Message {
	return message.Message{ID: m.ID, Role: m.Role, Speaker: string(m.Speaker), Time: m.Time, Key: string(m.Key)}
}

func expiredRun(e *Entry) ErasedRun {
	m := e.Message()
	run := ErasedRun{Count: 1, Size: e.Size, Digest: content.ExactDigest(m)}
	if m.Speaker == "" && m.Key == "" {
		return run
	}
	if former := e.formerIDs(); len(former) > 0 {
		m.ID = former[0] // A model may have read it under that.
	}
	return run.withLabels([]messageLabel{{m.ID, m.Role, Text(m.Speaker), m.Time, Text(m.Key)}})
}

func (r ErasedRun) AllLabels() []messageLabel {
	if r.Labels == nil {
		return nil
	}
	return *r.Labels
}

func (r ErasedRun) withLabels(labels []messageLabel) ErasedRun {
	if r.Labels = nil; len(labels) > 0 {
		r.Labels = new(labels)
	}
	return r
}

func (r ErasedRun) withoutLabels(gone func(message.ID) bool) ErasedRun {
	return r.withLabels(slices.DeleteFunc(slices.Clone(r.AllLabels()), func(m messageLabel) bool { return gone(m.ID) }))
}

// thinned keeps each speaker's first label, since erasing that message takes every
// note that could hold a later one.
func (r ErasedRun) thinned() ErasedRun {
	labels := r.AllLabels()
	needless, seen := map[message.ID]bool{}, map[Text]bool{}
	for _, m := range labels[:max(0, len(labels)-keptLabels)] {
		needless[m.ID], seen[m.Speaker] = seen[m.Speaker], true
	}
	return r.withoutLabels(func(id message.ID) bool { return needless[id] })
}

func (r ErasedRun) Plus(other ErasedRun) ErasedRun {
	sum := ErasedRun{Count: r.Count + other.Count, Size: r.Size + other.Size, Digest: r.Digest + other.Digest}
	return sum.withLabels(slices.Concat(r.AllLabels(), other.AllLabels()))
}

// Expired returns what stands for the messages directly before the entry that
// went for MaxHidden.
func (e *Entry) Expired() ErasedRun {
	if e.rare == nil {
		return ErasedRun{}
	}
	return e.rare.expired
}

// Erased is expired, but has a count after any message that has left the log.
func (e *Entry) Erased() ErasedRun {
	run := e.Expired()
	if e.AfterGap {
		run.Count++
	}
	return run
}

// Erase removes hidden messages for good, and leaves the notes that stand for them.
func (l *Log) Erase(messages []message.ID) {
	gone := map[message.ID]bool{}
	for _, id := range messages {
		gone[id] = true
	}
	l.Commit(Change{Expire: gone})
}

// takeEntries empties the log of entries, for some to be added again.
func (l *Log) takeEntries() []*Entry {
	entries := l.Entries
	l.Entries, l.FullSize, l.Bytes, *l.indexes = nil, 0, 0, indexes{}
	return entries
}

func (l *Log) applyExpiry(gone func(message.ID) bool) {
	l.forgetReady(gone)
	var run ErasedRun
	for _, e := range l.takeEntries() {
		run = run.Plus(e.Expired())
		if gone(e.Msg.ID) {
			run = run.Plus(expiredRun(e))
			continue
		}
		e.setRare(run.thinned(), e.formerIDs(), e.Marks())
		run = ErasedRun{}
		l.addEntry(e)
	}
	var edits []*Edit
	for _, ed := range l.Edits {
		kept := ed.without(gone)
		// A quote that has left the view may hold erased words.
		if ed.Kind == EditRecall && !slices.ContainsFunc(kept.Messages, l.showsRecall) {
			continue
		}
		inView := ed == l.Layout.Summary || ed == l.Layout.PruneNote ||
			ed.ShedsSummaries && !ed.Undone && (l.Layout.SummaryShed || l.Layout.PruneNoteShed) && ed == l.lastShed()
		if inView && len(kept.Messages) < len(ed.Messages) {
			// It is all that is left of those messages, so few rewinds should undo it.
			kept.Needs = min(ed.Needs, slices.Max(ed.Messages))
		}
		if inView || len(kept.Messages) > 0 {
			edits = append(edits, kept)
		}
	}
	l.Edits = edits
	l.Proposals = FilterSuggestions(l.Proposals, func(s Suggested) bool { return !gone(s.Message) })
	l.setRecords(l.Records[max(0, len(l.Records)-1):])
	l.replayEdits()
}

func (l *Log) showsRecall(id message.ID) bool {
	e := Find(l.Entries, id)
	return e != nil && !e.Hidden() && e.Recalled() != ""
}

func (l *Log) lastShed() *Edit {
	for _, ed := range slices.Backward(l.Edits) {
		if ed.ShedsSummaries && !ed.Undone {
			return ed
		}
	}
	return nil
}
