package history

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
)

// ReasonSummaryErased marks the drop that is left of a summary.
const ReasonSummaryErased = "their summary may have held erased text"

// forgetting says which of a model's words go, because a history lacks what it had read.
type forgetting int

// PruneNotes forgets what a model wrote of its prunes, and SummariesToo all that it wrote.
const (
	PruneNotes forgetting = iota + 1
	SummariesToo
)

// ModelNotes returns the summaries and the notes on prunes, in view or not.
func (s *Snapshot) ModelNotes() (notes []string) {
	for _, ed := range s.Edits {
		if ed.Kind == EditSummary {
			notes = append(notes, string(ed.Text))
		}
	}
	if s.Ready != nil {
		notes = append(notes, s.Ready.Text)
	}
	return append(notes, s.pruneNotes()...)
}

func (s *Snapshot) pruneNotes() (notes []string) {
	proposals := slices.Clone(s.Proposals)
	for _, ed := range s.Edits {
		if ed.Kind == EditPrune {
			notes, proposals = append(notes, string(ed.Text)), append(proposals, ed.From...)
		}
	}
	for _, p := range proposals {
		notes = append(notes, string(p.Summary))
		for _, one := range p.Suggestions {
			notes = append(notes, one.Reason)
		}
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// Forget spares the store a rewrite if there is nothing to forget.
func (l *Log) Forget(what forgetting) {
	if len(l.pruneNotes()) > 0 || what == SummariesToo && len(l.ModelNotes()) > 0 {
		l.Commit(Change{Forget: what})
		l.PrefixChanged()
	}
}

func (l *Log) applyForgetting(what forgetting) {
	edits := make([]*Edit, len(l.Edits))
	for i, ed := range l.Edits {
		if edits[i] = ed.Without(func(message.ID) bool { return false }); ed.Kind == EditPrune || what == SummariesToo {
			edits[i].forgetModelText(0)
		}
	}
	if what == SummariesToo {
		l.Ready = nil
	}
	l.Edits, l.Proposals = edits, WithoutWords(FilterSuggestions(l.Proposals, func(Suggested) bool { return true }), 0)
	l.replayEdits()
}

// forgetModelText takes out what a model wrote when it could have read a message.
// A summary's messages stay hidden, for the next summary to cover.
func (ed *Edit) forgetModelText(read message.ID) {
	switch ed.Kind {
	case EditSummary:
		ed.Kind, ed.Text, ed.Reason = EditDrop, "", ReasonSummaryErased
	case EditPrune:
		ed.Text, ed.From = "", WithoutWords(ed.From, read)
	case EditDrop:
		// A Compressor's error may quote its input.
		ed.Reason, _, _ = strings.Cut(ed.Reason, ": ")
	}
}

// WithoutWords changes proposals, which must be copies, so that those made by a
// message or later hold none of the model's words.
func WithoutWords(proposals []Proposal, from message.ID) []Proposal {
	for i := range proposals {
		if p := &proposals[i]; p.Reply >= from {
			p.Summary = ""
			for j := range p.Suggestions {
				p.Suggestions[j].Reason = ""
			}
		}
	}
	return proposals
}
