package contextmgr

import (
	"fmt"
	"slices"
)

// rewind removes the messages after last, and returns them.
func (l *log) rewind(last ID) []ID {
	if last >= l.tail() {
		return nil
	}
	first, _ := search(l.entries, last+1)
	removed, spare := idsOf(l.entries[first:]), l.spareSummary(last, l.firstSpokenAfter(last))
	l.commit(record{Rewind: &last})
	if spare != nil {
		spare.Base = l.summaryNumber()
		l.setReady(spare)
	}
	return removed
}

// onlyReplyAfter reports whether all that follows last is a reply that no view
// has held.
func (s *snapshot) onlyReplyAfter(last ID) bool {
	kept, _ := search(s.entries, last+1)
	return kept == len(s.entries)-1 && s.status.Reply == s.tail()
}

// firstSpokenAfter returns the user's first message after last, or zero. A
// summariser is shown the user's messages even if it does not cover them.
func (s *snapshot) firstSpokenAfter(last ID) ID {
	first, _ := search(s.entries, last+1)
	if i := slices.IndexFunc(s.entries[first:], (*entry).spoken); i >= 0 {
		return s.entries[first+i].msg.ID
	}
	return 0
}

// spareSummary returns the newest summary that a rewind to last will undo
// although it has read only messages that stay, so that it need not be paid for
// again.
func (l *log) spareSummary(last, spoken ID) *readySummary {
	var spare readySummary
	for _, ed := range l.edits {
		if ed.Needs <= last || ed.Kind != EditSummary || ed.undone || len(ed.Messages) == 0 {
			continue
		}
		if slices.Max(ed.Messages) > last || spoken != 0 && spoken <= ed.After {
			break
		}
		spare.Text, spare.Messages = string(ed.Text), append(spare.Messages, ed.Messages...)
	}
	if spare.Text == "" {
		return nil
	}
	return &spare
}

// forgetReady discards a waiting summary of messages that are gone.
func (l *log) forgetReady(gone func(ID) bool) {
	if l.ready != nil && slices.ContainsFunc(l.ready.Messages, gone) {
		l.ready = nil
	}
}

func (l *log) forgetTurnsAfter(last ID) {
	for len(l.turns) > 0 && l.lastTurn().After > last {
		l.turns = l.turns[:len(l.turns)-1]
	}
}

func (l *log) applyRewind(last ID) {
	edits, ledger := len(l.edits), l.layout.ledger
	gone := func(id ID) bool { return id > last }
	keep, _ := search(l.entries, last+1)
	for _, e := range l.entries[keep:] {
		l.fullSize -= e.unmanagedSize() + e.erased().Size
		l.bytes -= e.bytes()
	}
	l.entries = slices.Delete(l.entries, keep, len(l.entries))
	shown, _ := search(l.layout.visible, last+1)
	l.layout.visible = slices.Delete(l.layout.visible, shown, len(l.layout.visible))
	l.indexes.keepFirst(keep)
	l.forgetReady(gone)
	l.forgetTurnsAfter(last)
	l.erasures = adriftAfter(l.erasures, last)
	l.setLedgers(slices.DeleteFunc(slices.Clone(l.ledgers), func(n ledgerNote) bool { return gone(n.Needs) }))

	proposals := l.proposals
	if slices.ContainsFunc(l.edits, func(ed *edit) bool { return gone(ed.After) }) {
		var kept []*edit
		var reopened []proposal
		for _, ed := range l.edits {
			switch {
			case !gone(ed.After):
				kept = append(kept, ed)
			case !gone(ed.Needs):
				ed = ed.without(gone)
				ed.After = last
				kept = append(kept, ed)
			case !ed.undone:
				reopened = append(reopened, ed.From...)
			}
		}
		l.edits, proposals = kept, append(reopened, proposals...)
		l.replayEdits()
	}
	l.proposals = shelve(proposals, last)
	l.status.Reply, l.status.LastEdit = 0, min(l.status.LastEdit, last)
	if len(l.edits) < edits || l.layout.ledger != ledger {
		l.status.Redo, l.status.LastEdit = true, last
	}
}

func (s *snapshot) rewindPoint(last ID) (ID, error) {
	switch e := s.resolve(last); {
	case e != nil && !slices.Contains(s.head, e):
		return e.msg.ID, nil
	case last == 0 || e != nil:
		return 0, nil
	}
	return 0, unknownMessage(last)
}

func unknownMessage(id ID) error { return fmt.Errorf("contextmgr: %v: %w", id, ErrNotFound) }
