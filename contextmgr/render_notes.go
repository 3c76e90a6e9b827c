package contextmgr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
)

type note struct {
	anchor ID
	text   string
}

func (y *layout) notes() []note {
	var notes []note
	if y.summary != nil && !y.summaryShed {
		notes = append(notes, note{y.summary.Anchor, markup.SummaryHeading + "\n" + string(y.summary.Text)})
	}
	if y.breadcrumb != nil && !y.breadcrumbShed {
		text := cmp.Or(string(y.breadcrumb.Text), markup.EmptyBreadcrumb)
		notes = append(notes, note{y.breadcrumb.Anchor, markup.BreadcrumbHeading + "\n" + text})
	}
	if y.ledger.Text != "" {
		notes = append(notes, note{y.ledger.Anchor, markup.RecordHeading + "\n" + string(y.ledger.Text)})
	}
	slices.SortStableFunc(notes, func(a, b note) int { return cmp.Compare(a.anchor, b.anchor) })
	return notes
}

// takeNotes removes the notes that go before the message id, and joins them.
func takeNotes(notes *[]note, id ID) string {
	var texts []string
	for len(*notes) > 0 && (*notes)[0].anchor < id {
		texts, *notes = append(texts, (*notes)[0].text), (*notes)[1:]
	}
	return strings.Join(texts, "\n\n")
}
