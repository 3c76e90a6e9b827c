package contextmgr

import (
	"slices"
	"strings"
)

// reasonSummaryErased marks the drop that is left of a summary.
const reasonSummaryErased = "their summary may have held erased text"

// forgetting says which of a model's words go, because a history lacks what it had read.
type forgetting int

const (
	pruneNotes forgetting = iota + 1
	summariesToo
)

// modelNotes returns the summaries and the notes on prunes, in view or not.
func (s *snapshot) modelNotes() (notes []string) {
	for _, ed := range s.edits {
		if ed.Kind == EditSummary {
			notes = append(notes, string(ed.Text))
		}
	}
	if s.ready != nil {
		notes = append(notes, s.ready.Text)
	}
	return append(notes, s.pruneNotes()...)
}

func (s *snapshot) pruneNotes() (notes []string) {
	proposals := slices.Clone(s.proposals)
	for _, ed := range s.edits {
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

// forget spares the store a rewrite if there is nothing to forget.
func (l *log) forget(what forgetting) {
	if len(l.pruneNotes()) > 0 || what == summariesToo && len(l.modelNotes()) > 0 {
		l.commit(record{Forget: what})
		l.prefixChanged()
	}
}

func (l *log) applyForgetting(what forgetting) {
	edits := make([]*edit, len(l.edits))
	for i, ed := range l.edits {
		if edits[i] = ed.without(func(ID) bool { return false }); ed.Kind == EditPrune || what == summariesToo {
			edits[i].forgetModelText(0)
		}
	}
	if what == summariesToo {
		l.ready = nil
	}
	l.edits, l.proposals = edits, withoutWords(filterSuggestions(l.proposals, func(suggested) bool { return true }), 0)
	l.replayEdits()
}

// forgetModelText takes out what a model wrote when it could have read a message.
// A summary's messages stay hidden, for the next summary to cover.
func (ed *edit) forgetModelText(read ID) {
	switch ed.Kind {
	case EditSummary:
		ed.Kind, ed.Text, ed.Reason = EditDrop, "", reasonSummaryErased
	case EditPrune:
		ed.Text, ed.From = "", withoutWords(ed.From, read)
	case EditDrop:
		// A Compressor's error may quote its input.
		ed.Reason, _, _ = strings.Cut(ed.Reason, ": ")
	}
}

// withoutWords changes proposals, which must be copies, so that those made by a
// message or later hold none of the model's words.
func withoutWords(proposals []proposal, from ID) []proposal {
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
