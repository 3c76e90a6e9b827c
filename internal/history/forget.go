package history

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
)

// ReasonSummaryErased marks the drop that is left of a summary.
const ReasonSummaryErased = "their summary may have held erased text"

// ModelNotes returns what a model wrote of its prunes, in view or not, and with summaries
// all that it wrote.
func (s *Snapshot) ModelNotes(summaries bool) (notes []string) {
	proposals := slices.Clone(s.Proposals)
	for _, ed := range s.Edits {
		if ed.Kind == EditPrune || ed.Kind == EditSummary && summaries {
			notes, proposals = append(notes, string(ed.Text)), append(proposals, ed.From...)
		}
	}
	if s.Ready != nil && summaries {
		notes = append(notes, s.Ready.Text)
	}
	for _, p := range proposals {
		notes = append(notes, string(p.Summary))
		for _, one := range p.Suggestions {
			notes = append(notes, one.Reason)
		}
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// Forget takes out the ModelNotes, because a history lacks what their writer had read.
// It spares the store a rewrite if there are none.
func (l *Log) Forget(summaries bool) {
	if len(l.ModelNotes(summaries)) == 0 {
		return
	}
	l.startPurge()
	l.reviseEdits(func(ed *Edit) *Edit {
		if ed = new(*ed); ed.Kind == EditPrune || summaries {
			ed.forgetModelText(0)
		}
		return ed
	})
	if summaries {
		l.Ready = nil
	}
	l.Proposals = WithoutWords(l.Proposals, 0)
	l.PrefixChanged()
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

// WithoutWords returns the proposals with none of the model's words in those that were
// made by a message or later.
func WithoutWords(proposals []Proposal, from message.ID) []Proposal {
	proposals = FilterSuggestions(proposals, func(Suggested) bool { return true }) // A deep copy.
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
