package history

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
)

// EditKind says what an Edit did. Package contextmgr documents the kinds.
type EditKind string

const (
	EditPrune   EditKind = "prune"
	EditMask    EditKind = "mask"
	EditSummary EditKind = "summary"
	EditDrop    EditKind = "drop"
	EditClip    EditKind = "clip"
	EditRecall  EditKind = "recall"
	EditRestore EditKind = "restore"
	EditRecord  EditKind = "record"
	EditNotes   EditKind = "notes"
)

// Edit is one change to the view. It is stored, and the layout is derived from it.
type Edit struct {
	Number   int          `json:"number"`
	Kind     EditKind     `json:"kind"`
	Messages []message.ID `json:"messages,omitempty"`
	Reason   string       `json:"reason,omitempty"`
	Saved    int          `json:"saved,omitempty"`
	Text     Text         `json:"text,omitempty"`
	After    message.ID   `json:"after"`

	// Needs is the newest message that the edit depends on: rewinding past it
	// removes the edit.
	Needs message.ID `json:"needs"`

	// Anchor is the message that its summary follows in the view.
	Anchor message.ID `json:"anchor,omitempty"`

	Cuts []Cut `json:"cuts,omitempty"`

	// From holds the suggestions that a prune carried out.
	From []Proposal `json:"from,omitempty"`

	// ShedsSummaries takes the summaries out of a view with no room for them.
	ShedsSummaries bool `json:"sheds_summaries,omitempty"`

	// Undoes is the number of the edit that a restore cancels.
	Undoes int `json:"undoes,omitempty"`

	Undone bool `json:"-"`
}

func (ed *Edit) Event() config.Event {
	return config.Event{Kind: editEvents[ed.Kind], Messages: slices.Clone(ed.Messages), Tokens: ed.Saved, Detail: ed.Reason}
}

// editEvents holds every kind of edit, and the event that announces it.
var editEvents = map[EditKind]config.EventKind{
	EditPrune:   config.EventPruneExecuted,
	EditMask:    config.EventMasked,
	EditRecord:  config.EventRecorded,
	EditSummary: config.EventSummarized,
	EditDrop:    config.EventFIFOFallback,
	EditClip:    config.EventClipped,
	EditRecall:  config.EventRecalled,
	EditRestore: config.EventRestored,
	EditNotes:   config.EventNotesChanged,
}

// Without returns a copy of ed that names none of the messages that are gone.
func (ed *Edit) Without(gone func(message.ID) bool) *Edit {
	kept := *ed
	kept.Messages = slices.DeleteFunc(slices.Clone(ed.Messages), gone)
	kept.Cuts = slices.DeleteFunc(slices.Clone(ed.Cuts), func(c Cut) bool { return gone(c.Message) })
	kept.From = ProposalsWithout(ed.From, gone)
	return &kept
}

// reviseEdits puts what revise returns in the place of each edit, or drops it for nil,
// and derives the layout again. An edit is shared, so revise changes only a copy.
func (l *Log) reviseEdits(revise func(*Edit) *Edit) {
	var kept []*Edit
	for _, ed := range l.Edits {
		if ed = revise(ed); ed != nil {
			kept = append(kept, ed)
		}
	}
	l.Edits = kept
	l.replayEdits()
}

// AddEdit numbers an edit and commits it.
func (l *Log) AddEdit(ed *Edit) {
	ed.Number, ed.After = l.Status.LastNumber+1, l.Tail()
	l.Commit(Change{Edit: ed})
}

// ReadySummary is a summary that has yet to enter the view.
type ReadySummary struct {
	Text     string       `json:"text,omitempty"`
	Messages []message.ID `json:"messages,omitempty"`

	// Base is the number of the summary that it builds on.
	Base int `json:"base,omitempty"`

	// SkipsClosing says that its writer was not shown the messages that close the request.
	SkipsClosing bool `json:"skips_closing,omitempty"`
}

// SetReady keeps a summary for a later edit. Nil discards the one that waits.
func (l *Log) SetReady(ready *ReadySummary) {
	if ready != l.Ready {
		l.Commit(Change{Ready: cmp.Or(ready, &ReadySummary{})})
	}
}

// SetRecord does nothing with nil, which stands for no change.
func (l *Log) SetRecord(record *Record) {
	if record != nil {
		l.Commit(Change{Record: record})
	}
}
