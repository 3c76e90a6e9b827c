package history

import (
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
)

// Layout is what a view is rendered from, apart from the system prompt.
type Layout struct {
	Visible []*Entry

	Summary, PruneNote *Edit
	Record             Record

	// SummaryShed and PruneNoteShed keep the two out of the view. A later
	// summary still builds on the one that was shed.
	SummaryShed, PruneNoteShed bool
}

// Record is the note that code writes. Anchor and Needs are as in an [Edit].
type Record struct {
	Text   Text       `json:"text,omitempty"`
	Anchor message.ID `json:"anchor,omitempty"`
	Needs  message.ID `json:"needs,omitempty"`
}

// Apply carries out ed on entries and on the layout's notes. It leaves hidden
// entries in Visible, for Sweep.
func (y *Layout) Apply(ed *Edit, entries []*Entry) {
	switch {
	case ed.Kind == EditSummary:
		y.Summary, y.SummaryShed = ed, false
	case ed.Kind == EditPrune:
		y.PruneNote, y.PruneNoteShed = ed, false
	case ed.ShedsSummaries:
		y.SummaryShed, y.PruneNoteShed = true, true
	}
	cuts := map[message.ID][]Cut{}
	for _, c := range ed.Cuts {
		cuts[c.Message] = append(cuts[c.Message], c)
	}
	for id, own := range cuts {
		if e := Find(entries, id); e != nil {
			e.SetCuts(own, ed)
		}
	}
	for _, id := range ed.Messages {
		if e := Find(entries, id); e != nil {
			ed.applyTo(e)
		}
	}
}

func (ed *Edit) applyTo(e *Entry) {
	e.forget()
	switch {
	case ed.Kind == EditRecall:
		e.SetRecalled(string(ed.Text))
	case ed.Kind == EditRestore && ed.Undoes != 0:
		e.Restored, e.WasHidden = true, true
	case ed.Kind == EditRestore:
		recalled := e.Recalled()
		e.HiddenBy, e.Rewording, e.Restored, e.WasHidden = nil, nil, true, true
		e.SetRecalled(recalled)
	case ed.Kind == EditMask || ed.Kind == EditClip || e.CutBy() == ed:
		e.SetRecalled("")
	default:
		e.HiddenBy, e.WasHidden = ed, true
	}
}

// Sweep takes the hidden entries out of Visible.
func (y *Layout) Sweep() { y.Visible = slices.DeleteFunc(y.Visible, (*Entry).Hidden) }

func (l *Log) applyEdit(ed Edit) error {
	if editEvents[ed.Kind] == "" {
		return fmt.Errorf("unknown kind of edit %q", ed.Kind)
	}
	l.Edits = append(l.Edits, &ed)
	l.Status.LastNumber = max(l.Status.LastNumber, ed.Number)
	if ed.Kind != EditRecall {
		l.Status.LastEdit, l.Status.AskedIn = ed.After, 0
	}
	if ed.Undoes == 0 {
		l.carryOut(&ed)
		return nil
	}
	l.replayEdits()
	// The tags are a matter of status, so undoing their edit, or its undo, sets that.
	undone := ed.Undoes
	for _, earlier := range slices.Backward(l.Edits) {
		if earlier.Number != undone {
			continue
		}
		if undone = earlier.Undoes; earlier.Reason == ReasonUntagged || earlier.Reason == ReasonRetagged {
			l.Status.Untagged = (earlier.Reason == ReasonUntagged) != earlier.Undone
		}
	}
	return nil
}

func (l *Log) carryOut(ed *Edit) {
	l.Layout.Apply(ed, l.Entries)
	l.showsHidden = true
	if ed.Kind != EditRestore {
		return
	}
	l.lacksRestored = true
	if l.Layout.Summary != nil && l.allRestored(EditSummary, ed) {
		l.Layout.Summary, l.Layout.SummaryShed = nil, false
	}
	if l.Layout.PruneNote != nil && l.allRestored(EditPrune, ed) {
		l.Layout.PruneNote, l.Layout.PruneNoteShed = nil, false
	}
}

// allRestored reports whether, as of an edit, the view holds all that the edits
// of a kind took from it. Their note then stands for nothing, as each builds on
// the one before.
func (l *Log) allRestored(kind EditKind, asOf *Edit) bool {
	lacks := func(id message.ID) bool {
		e := Find(l.Entries, id)
		return e != nil && e.Archived()
	}
	for _, ed := range l.Edits[:slices.Index(l.Edits, asOf)] {
		if ed.Kind == kind && !ed.Undone && slices.ContainsFunc(ed.Messages, lacks) {
			return false
		}
	}
	return !slices.ContainsFunc(l.Entries, func(e *Entry) bool { return e.Expired().Count > 0 })
}

// replayEdits derives everything again, after an edit was undone or removed.
func (l *Log) replayEdits() {
	for _, e := range l.Entries {
		e.HiddenBy, e.Rewording, e.Restored = nil, nil, false
		e.forget()
	}
	markUndone(l.Edits)
	l.Layout, l.lacksRestored = Layout{Record: l.Layout.Record}, true
	for _, ed := range l.Edits {
		if !ed.Undone {
			l.carryOut(ed)
		}
	}
	l.mendLayout()
}

func markUndone(edits []*Edit) {
	cancelled := map[int]bool{}
	for _, ed := range slices.Backward(edits) {
		ed.Undone = cancelled[ed.Number]
		if !ed.Undone && ed.Undoes != 0 {
			cancelled[ed.Undoes] = true
		}
	}
}

func (l *Log) mendLayout() {
	if l.lacksRestored {
		l.Layout.Visible = slices.Clone(l.Entries)
	}
	if l.lacksRestored || l.showsHidden {
		l.Layout.Sweep()
	}
	l.lacksRestored, l.showsHidden = false, false
}

// Unsummarized returns the dropped and recorded messages that no summary covers yet.
func (s *Snapshot) Unsummarized() []*Entry {
	return slices.DeleteFunc(slices.Clone(s.Entries), func(e *Entry) bool {
		return !e.Hidden() || e.HiddenBy.Kind != EditDrop && e.HiddenBy.Kind != EditRecord
	})
}

// SummaryNumber returns the edit that made the current summary, or zero.
func (s *Snapshot) SummaryNumber() int { return orZero(s.Layout.Summary).Number }

// The reasons of the edits that take the instructions and tags away and back.
const (
	ReasonUntagged = "no room for the instructions and tags"
	ReasonRetagged = "room again for the instructions and tags"
)
