package contextmgr

import (
	"fmt"
	"slices"
)

// layout is what a view is rendered from, apart from the system prompt.
type layout struct {
	visible []*entry

	summary, breadcrumb *edit
	ledger              ledgerNote

	// summaryShed and breadcrumbShed keep the two out of the view. A later
	// summary still builds on the one that was shed.
	summaryShed, breadcrumbShed bool
}

// ledgerNote is the list of facts kept from hidden text.
type ledgerNote struct {
	Text   text `json:"text,omitempty"`
	Anchor ID   `json:"anchor,omitempty"`
	Needs  ID   `json:"needs,omitempty"`
}

// apply carries out ed on entries and on the layout's notes. It leaves hidden
// entries in y.visible for the caller to sweep out.
func (y *layout) apply(ed *edit, entries []*entry) {
	switch {
	case ed.Kind == EditSummary:
		y.summary, y.summaryShed = ed, false
	case ed.Kind == EditPrune:
		y.breadcrumb, y.breadcrumbShed = ed, false
	case ed.ShedsSummaries:
		y.summaryShed, y.breadcrumbShed = true, true
	}
	cuts := map[ID][]cut{}
	for _, c := range ed.Cuts {
		cuts[c.Message] = append(cuts[c.Message], c)
	}
	for id, own := range cuts {
		if e := find(entries, id); e != nil {
			e.setCuts(own, ed)
		}
	}
	for _, id := range ed.Messages {
		if e := find(entries, id); e != nil {
			ed.applyTo(e)
		}
	}
}

func (ed *edit) applyTo(e *entry) {
	e.forget()
	switch {
	case ed.Kind == EditRecall:
		e.setRecalled(string(ed.Text))
	case ed.Kind == EditRestore && ed.Undoes != 0:
		e.restored, e.wasHidden = true, true
	case ed.Kind == EditRestore:
		recalled := e.recalled()
		e.hiddenBy, e.rewording, e.restored, e.wasHidden = nil, nil, true, true
		e.setRecalled(recalled)
	case ed.Kind == EditMask || ed.Kind == EditClip || e.cutBy() == ed:
		e.setRecalled("")
	default:
		e.hiddenBy, e.wasHidden = ed, true
	}
}

func (y *layout) sweep() { y.visible = slices.DeleteFunc(y.visible, (*entry).hidden) }

func (l *log) applyEdit(ed edit) error {
	if ed.Kind.eventKind() == "" {
		return fmt.Errorf("unknown kind of edit %q", ed.Kind)
	}
	l.edits = append(l.edits, &ed)
	l.status.LastNumber = max(l.status.LastNumber, ed.Number)
	if ed.Kind != EditRecall {
		l.status.LastEdit = ed.After
	}
	if ed.Undoes == 0 {
		l.carryOut(&ed)
		return nil
	}
	l.replayEdits()
	// The tags are a matter of status, so undoing their edit, or its undo, sets that.
	undone := ed.Undoes
	for _, earlier := range slices.Backward(l.edits) {
		if earlier.Number != undone {
			continue
		}
		if undone = earlier.Undoes; earlier.Reason == reasonUntagged || earlier.Reason == reasonRetagged {
			l.status.Untagged = (earlier.Reason == reasonUntagged) != earlier.undone
		}
	}
	return nil
}

func (l *log) carryOut(ed *edit) {
	l.layout.apply(ed, l.entries)
	l.showsHidden = true
	switch ed.Kind {
	case EditRestore:
		l.lacksRestored = true
		if l.layout.summary != nil && l.allRestored(EditSummary, ed) {
			l.layout.summary, l.layout.summaryShed = nil, false
		}
		if l.layout.breadcrumb != nil && l.allRestored(EditPrune, ed) {
			l.layout.breadcrumb, l.layout.breadcrumbShed = nil, false
		}
	case EditDrop, EditRecord:
		for _, id := range ed.Messages {
			if e := find(l.entries, id); e != nil {
				l.dropped = append(l.dropped, e)
			}
		}
	case EditSummary:
		l.dropped = l.unsummarized()
	}
}

// allRestored reports whether, as of an edit, the view holds all that the edits
// of a kind took from it. Their note then stands for nothing, as each builds on
// the one before.
func (l *log) allRestored(kind EditKind, asOf *edit) bool {
	lacks := func(id ID) bool {
		e := find(l.entries, id)
		return e != nil && e.archived()
	}
	for _, ed := range l.edits[:slices.Index(l.edits, asOf)] {
		if ed.Kind == kind && !ed.undone && slices.ContainsFunc(ed.Messages, lacks) {
			return false
		}
	}
	return !slices.ContainsFunc(l.entries, func(e *entry) bool { return e.expired().Count > 0 })
}

// replayEdits derives everything again, after an edit was undone or removed.
func (l *log) replayEdits() {
	for _, e := range l.entries {
		e.hiddenBy, e.rewording, e.restored = nil, nil, false
		e.forget()
	}
	markUndone(l.edits)
	l.layout, l.dropped, l.lacksRestored = layout{ledger: l.layout.ledger}, nil, true
	for _, ed := range l.edits {
		if !ed.undone {
			l.carryOut(ed)
		}
	}
}

func markUndone(edits []*edit) {
	cancelled := map[int]bool{}
	for _, ed := range slices.Backward(edits) {
		ed.undone = cancelled[ed.Number]
		if !ed.undone && ed.Undoes != 0 {
			cancelled[ed.Undoes] = true
		}
	}
}

func (l *log) mendLayout() {
	if l.lacksRestored {
		l.layout.visible = slices.Clone(l.entries)
	}
	if l.lacksRestored || l.showsHidden {
		l.layout.sweep()
	}
	l.lacksRestored, l.showsHidden = false, false
}

// unsummarized returns the dropped and recorded messages that no summary covers yet.
func (s *snapshot) unsummarized() []*entry {
	dropped := slices.DeleteFunc(slices.Clone(s.dropped), func(e *entry) bool {
		return !e.hidden() || e.hiddenBy.Kind != EditDrop && e.hiddenBy.Kind != EditRecord
	})
	slices.SortFunc(dropped, func(a, b *entry) int { return a.index - b.index })
	return slices.Compact(dropped)
}

// summaryNumber returns the edit that made the current summary, or zero.
func (s *snapshot) summaryNumber() int {
	if s.layout.summary == nil {
		return 0
	}
	return s.layout.summary.Number
}

// The reasons of the edits that take the instructions and tags away and back.
const (
	reasonUntagged = "no room for the instructions and tags"
	reasonRetagged = "room again for the instructions and tags"
)
