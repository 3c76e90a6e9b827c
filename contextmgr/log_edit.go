package contextmgr

import (
	"cmp"
	"slices"
)

// edit is an Edit as the log keeps it.
type edit struct {
	Number   int      `json:"number"`
	Kind     EditKind `json:"kind"`
	Messages []ID     `json:"messages,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Saved    int      `json:"saved,omitempty"`
	Text     text     `json:"text,omitempty"`
	After    ID       `json:"after"`

	// Needs is the newest message that the edit depends on: rewinding past it
	// removes the edit.
	Needs ID `json:"needs"`

	// Anchor is the message that its summary follows in the view.
	Anchor ID `json:"anchor,omitempty"`

	Cuts []cut `json:"cuts,omitempty"`

	// From holds the suggestions that a prune carried out.
	From []proposal `json:"from,omitempty"`

	// ShedsSummaries takes the summaries out of a view with no room for them.
	ShedsSummaries bool `json:"sheds_summaries,omitempty"`

	// Undoes is the number of the edit that a restore cancels.
	Undoes int `json:"undoes,omitempty"`

	undone bool
}

func (ed *edit) export() Edit {
	return Edit{
		Number: ed.Number, Kind: ed.Kind, Messages: slices.Clone(ed.Messages), Reason: ed.Reason,
		Saved: ed.Saved, Text: string(ed.Text), After: ed.After, Undone: ed.undone,
	}
}

func (ed *edit) event() Event {
	return Event{Kind: ed.Kind.eventKind(), Messages: slices.Clone(ed.Messages), Tokens: ed.Saved, Detail: ed.Reason}
}

// eventKind is empty for an unknown kind of edit.
func (k EditKind) eventKind() EventKind {
	switch k {
	case EditPrune:
		return EventPruneExecuted
	case EditMask:
		return EventMasked
	case EditRecord:
		return EventRecorded
	case EditSummary:
		return EventSummarized
	case EditDrop:
		return EventFIFOFallback
	case EditClip:
		return EventClipped
	case EditRecall:
		return EventRecalled
	case EditRestore:
		return EventRestored
	case EditNotes:
		return EventNotesChanged
	}
	return ""
}

// without returns a copy of ed that names none of the messages that are gone.
func (ed *edit) without(gone func(ID) bool) *edit {
	kept := *ed
	kept.Messages = slices.DeleteFunc(slices.Clone(ed.Messages), gone)
	kept.Cuts = slices.DeleteFunc(slices.Clone(ed.Cuts), func(c cut) bool { return gone(c.Message) })
	kept.From = filterSuggestions(ed.From, func(s suggested) bool { return !gone(s.Message) })
	return &kept
}

// addEdit numbers an edit and commits it.
func (l *log) addEdit(ed *edit) {
	ed.Number, ed.After = l.status.LastNumber+1, l.tail()
	l.commit(record{Edit: ed})
}

// readySummary is a summary that has yet to enter the view.
type readySummary struct {
	Text     string `json:"text,omitempty"`
	Messages []ID   `json:"messages,omitempty"`

	// Base is the number of the summary that it builds on.
	Base int `json:"base,omitempty"`

	// SkipsClosing says that its writer was not shown the messages that close the request.
	SkipsClosing bool `json:"skips_closing,omitempty"`
}

func (l *log) setReady(ready *readySummary) {
	if ready != l.ready {
		l.commit(record{Ready: cmp.Or(ready, &readySummary{})})
	}
}

func (l *log) setLedger(note *ledgerNote) {
	if note != nil {
		l.commit(record{Ledger: note})
	}
}
