package contextmgr

import (
	"slices"
)

// erasedRun is all that is left of neighbouring messages that were erased:
// enough to recognise them in a caller's history.
type erasedRun struct {
	Count int `json:"count"`
	Size  int `json:"size"`

	// Digest is the sum of the messages' digests, so that runs can be joined.
	Digest digest `json:"digest"`
}

func (r erasedRun) plus(other erasedRun) erasedRun {
	return erasedRun{r.Count + other.Count, r.Size + other.Size, r.Digest + other.Digest}
}

// erased returns what stands for the erased messages directly before the entry.
func (e *entry) erased() erasedRun {
	if e.erasedBefore == nil {
		return erasedRun{}
	}
	return *e.erasedBefore
}

func (e *entry) setErased(run erasedRun) {
	e.erasedBefore = nil
	if run != (erasedRun{}) {
		e.erasedBefore = new(run)
	}
}

func messageDigest(m Message) digest {
	fields := []string{string(m.Role)}
	for _, p := range m.Parts {
		fields = append(fields, string(p.Kind), p.Text, p.CallID, p.Name)
		if p.Media != nil {
			fields = append(fields, p.Media.Ref)
		}
	}
	return hashOf(fields...)
}

// erase removes messages for good.
func (l *log) erase(messages []ID) {
	gone := map[ID]bool{}
	for _, id := range messages {
		gone[id] = true
	}
	l.commit(record{Erase: gone})
}

func (l *log) applyErase(gone func(ID) bool) {
	l.forgetReady(gone)
	entries := l.entries
	l.entries, l.fullSize, l.bytes, *l.indexes = nil, 0, 0, indexes{}
	var run erasedRun
	for _, e := range entries {
		run = run.plus(e.erased())
		if gone(e.msg.ID) {
			run = run.plus(erasedRun{1, e.size, messageDigest(e.msg)})
			continue
		}
		e.setErased(run)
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
