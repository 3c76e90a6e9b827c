package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/markup"
)

type note struct {
	Anchor message.ID
	text   string
}

func Notes(y *history.Layout) []note {
	var notes []note
	if y.Summary != nil && !y.SummaryShed {
		notes = append(notes, note{y.Summary.Anchor, markup.SummaryHeading + "\n" + string(y.Summary.Text)})
	}
	if y.PruneNote != nil && !y.PruneNoteShed {
		text := cmp.Or(string(y.PruneNote.Text), markup.EmptyPruneNote)
		notes = append(notes, note{y.PruneNote.Anchor, markup.PruneNoteHeading + "\n" + text})
	}
	if y.Record.Text != "" {
		notes = append(notes, note{y.Record.Anchor, markup.RecordHeading + "\n" + string(y.Record.Text)})
	}
	slices.SortStableFunc(notes, func(a, b note) int { return cmp.Compare(a.Anchor, b.Anchor) })
	return notes
}

// takeNotes removes the notes that go before the message id, and joins them.
func takeNotes(notes *[]note, id message.ID) string {
	var texts []string
	for len(*notes) > 0 && (*notes)[0].Anchor < id {
		texts, *notes = append(texts, (*notes)[0].text), (*notes)[1:]
	}
	return strings.Join(texts, "\n\n")
}
