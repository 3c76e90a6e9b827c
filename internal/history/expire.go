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

// ExpiredRun is all that is left of neighbouring messages that went for MaxHidden:
// enough to recognise them in a caller's history. Unlike an [Erasure], which stands for
// one message, it does not grow with their number.
type ExpiredRun struct {
	Count int `json:"count"`
	Size  int `json:"size"`

	// Digest is the sum of the messages' digests, so that runs can be joined.
	Digest content.Digest `json:"digest"`

	// Labels let Find name messages whose text may live on in the notes. They are
	// never changed in place.
	Labels []messageLabel `json:"labels,omitempty"`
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

func runOf(e *Entry) ExpiredRun {
	m := e.Message()
	run := ExpiredRun{Count: 1, Size: e.Size, Digest: content.ExactDigest(m)}
	if m.Speaker != "" || m.Key != "" {
		run.Labels = []messageLabel{{e.firstID(), m.Role, Text(m.Speaker), m.Time, Text(m.Key)}}
	}
	return run
}

func (r ExpiredRun) withoutLabels(gone func(message.ID) bool) ExpiredRun {
	r.Labels = slices.DeleteFunc(slices.Clone(r.Labels), func(m messageLabel) bool { return gone(m.ID) })
	return r
}

// thinned keeps each speaker's first label, since erasing that message takes every
// note that could hold a later one.
func (r ExpiredRun) thinned() ExpiredRun {
	needless, seen := idSet{}, map[Text]bool{}
	for _, m := range r.Labels[:max(0, len(r.Labels)-keptLabels)] {
		needless[m.ID], seen[m.Speaker] = seen[m.Speaker], true
	}
	return r.withoutLabels(needless.has)
}

func (r ExpiredRun) plus(next ExpiredRun) ExpiredRun {
	return ExpiredRun{r.Count + next.Count, r.Size + next.Size, r.Digest + next.Digest, slices.Concat(r.Labels, next.Labels)}
}

// Expired returns what stands for the messages directly before the entry that
// went for MaxHidden.
func (e *Entry) Expired() ExpiredRun { return orZero(e.rare).expired }

// FollowsLoss reports whether a message directly before the entry has left the log.
func (e *Entry) FollowsLoss() bool { return e.AfterGap || e.Expired().Count > 0 }

// takeEntries empties the log of entries, for some to be added again.
func (l *Log) takeEntries() []*Entry {
	entries := l.Entries
	l.Entries, l.FullSize, l.Bytes, *l.indexes = nil, 0, 0, indexes{}
	l.MessageRevision++
	return entries
}

// Expire removes hidden messages for good, and leaves the notes that stand for them.
func (l *Log) Expire(messages []message.ID) {
	l.startPurge()
	gone := setOf(messages).has
	l.forgetReady(gone)
	var run ExpiredRun
	for _, e := range l.takeEntries() {
		run = run.plus(e.Expired())
		if gone(e.Msg.ID) {
			run = run.plus(runOf(e))
			continue
		}
		e.setRare(run.thinned(), e.formerIDs(), e.Marks())
		run = ExpiredRun{}
		l.addEntry(e)
	}
	shedder := l.shedder()
	l.reviseEdits(func(ed *Edit) *Edit {
		kept := ed.Without(gone)
		inView := ed == l.Layout.Summary || ed == l.Layout.PruneNote || ed == shedder
		switch {
		case ed.Kind == EditRecall && !slices.ContainsFunc(kept.Messages, l.showsRecall):
			return nil // A quote that has left the view may hold erased words.
		case !inView && len(kept.Messages) == 0:
			return nil
		case inView && len(kept.Messages) < len(ed.Messages):
			// It is all that is left of those messages, so few rewinds should undo it.
			kept.Needs = min(ed.Needs, slices.Max(ed.Messages))
		}
		return kept
	})
	l.Proposals = ProposalsWithout(l.Proposals, gone)
	l.setRecords(l.Records[max(0, len(l.Records)-1):])
}

func (l *Log) showsRecall(id message.ID) bool {
	e := Find(l.Entries, id)
	return e != nil && !e.Hidden() && e.Recalled() != ""
}

// shedder returns the edit that keeps a note out of the view, or nil.
func (l *Log) shedder() *Edit {
	if !l.Layout.SummaryShed && !l.Layout.PruneNoteShed {
		return nil
	}
	return LastWhere(l.Edits, func(ed *Edit) bool { return ed.ShedsSummaries && !ed.Undone })
}
