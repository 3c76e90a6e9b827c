package contextmgr

import (
	"slices"
	"time"

	"github.com/winnow/winnow/internal/view/markup"
)

// keptLabels is how many of a run's newest messages can still be found by their
// labels. Of the older ones, each speaker's first can.
const keptLabels = 1000

// erasedRun is all that is left of neighbouring messages that were erased:
// enough to recognise them in a caller's history.
type erasedRun struct {
	Count int `json:"count"`
	Size  int `json:"size"`

	// Digest is the sum of the messages' digests, so that runs can be joined.
	Digest digest `json:"digest"`

	// Labels let Find name messages whose text may live on in the notes. They are
	// never changed in place.
	Labels *[]messageLabel `json:"labels,omitempty"`
}

type messageLabel struct {
	ID      ID        `json:"id"`
	Role    Role      `json:"role"`
	Speaker text      `json:"speaker,omitempty"`
	Time    time.Time `json:"time,omitzero"`
	Key     text      `json:"key,omitempty"`
}

func (m messageLabel) message() Message {
	return Message{ID: m.ID, Role: m.Role, Speaker: string(m.Speaker), Time: m.Time, Key: string(m.Key)}
}

func expiredRun(e *entry) erasedRun {
	m := e.message()
	run := erasedRun{Count: 1, Size: e.size, Digest: messageDigest(m)}
	if m.Speaker == "" && m.Key == "" {
		return run
	}
	if former := e.formerIDs(); len(former) > 0 {
		m.ID = former[0] // A model may have read it under that.
	}
	return run.withLabels([]messageLabel{{m.ID, m.Role, text(m.Speaker), m.Time, text(m.Key)}})
}

func (r erasedRun) labels() []messageLabel {
	if r.Labels == nil {
		return nil
	}
	return *r.Labels
}

func (r erasedRun) withLabels(labels []messageLabel) erasedRun {
	if r.Labels = nil; len(labels) > 0 {
		r.Labels = new(labels)
	}
	return r
}

func (r erasedRun) withoutLabels(gone func(ID) bool) erasedRun {
	return r.withLabels(slices.DeleteFunc(slices.Clone(r.labels()), func(m messageLabel) bool { return gone(m.ID) }))
}

// thinned keeps each speaker's first label, since erasing that message takes every
// note that could hold a later one.
func (r erasedRun) thinned() erasedRun {
	labels := r.labels()
	needless, seen := map[ID]bool{}, map[text]bool{}
	for _, m := range labels[:max(0, len(labels)-keptLabels)] {
		needless[m.ID], seen[m.Speaker] = seen[m.Speaker], true
	}
	return r.withoutLabels(func(id ID) bool { return needless[id] })
}

func (r erasedRun) plus(other erasedRun) erasedRun {
	sum := erasedRun{Count: r.Count + other.Count, Size: r.Size + other.Size, Digest: r.Digest + other.Digest}
	return sum.withLabels(slices.Concat(r.labels(), other.labels()))
}

// expired returns what stands for the messages directly before the entry that
// went for MaxHidden.
func (e *entry) expired() erasedRun {
	if e.past == nil {
		return erasedRun{}
	}
	return e.past.expired
}

// erased is expired, but has a count after any message that has left the log.
func (e *entry) erased() erasedRun {
	run := e.expired()
	if e.AfterGap {
		run.Count++
	}
	return run
}

func messageDigest(m Message) digest {
	fields := []string{string(m.Role)}
	for _, p := range m.Parts {
		fields = append(fields, string(p.Kind), markup.TrimTags(p.Text), p.CallID, p.Name)
		if p.Media != nil {
			fields = append(fields, p.Media.Ref)
		}
	}
	return hashOf(fields...)
}

// erase removes hidden messages for good, and leaves the notes that stand for them.
func (l *log) erase(messages []ID) {
	gone := map[ID]bool{}
	for _, id := range messages {
		gone[id] = true
	}
	l.commit(record{Expire: gone})
}

// takeEntries empties the log of entries, for some to be added again.
func (l *log) takeEntries() []*entry {
	entries := l.entries
	l.entries, l.fullSize, l.bytes, *l.indexes = nil, 0, 0, indexes{}
	return entries
}

func (l *log) applyExpiry(gone func(ID) bool) {
	l.forgetReady(gone)
	var run erasedRun
	for _, e := range l.takeEntries() {
		run = run.plus(e.expired())
		if gone(e.msg.ID) {
			run = run.plus(expiredRun(e))
			continue
		}
		e.setPast(run.thinned(), e.formerIDs(), e.marks())
		run = erasedRun{}
		l.addEntry(e)
	}
	var edits []*edit
	for _, ed := range l.edits {
		kept := ed.without(gone)
		// A quote that has left the view may hold erased words.
		if ed.Kind == EditRecall && !slices.ContainsFunc(kept.Messages, l.showsRecall) {
			continue
		}
		inView := ed == l.layout.summary || ed == l.layout.breadcrumb ||
			ed.ShedsSummaries && !ed.undone && (l.layout.summaryShed || l.layout.breadcrumbShed) && ed == l.lastShed()
		if inView && len(kept.Messages) < len(ed.Messages) {
			// It is all that is left of those messages, so few rewinds should undo it.
			kept.Needs = min(ed.Needs, slices.Max(ed.Messages))
		}
		if inView || len(kept.Messages) > 0 {
			edits = append(edits, kept)
		}
	}
	l.edits = edits
	l.proposals = filterSuggestions(l.proposals, func(s suggested) bool { return !gone(s.Message) })
	l.setLedgers(l.ledgers[max(0, len(l.ledgers)-1):])
	l.replayEdits()
}

func (l *log) showsRecall(id ID) bool {
	e := find(l.entries, id)
	return e != nil && !e.hidden() && e.recalled() != ""
}

func (l *log) lastShed() *edit {
	for _, ed := range slices.Backward(l.edits) {
		if ed.ShedsSummaries && !ed.undone {
			return ed
		}
	}
	return nil
}
