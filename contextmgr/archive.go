package contextmgr

import (
	"cmp"

	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
)

// Archived is a message that the view lacks, or holds only in part.
type Archived struct {
	// Message is the original.
	Message Message

	// Edit and Kind say which edit did it.
	Edit int
	Kind EditKind

	// Reason and Confidence are the model's, for a message that it pruned.
	Reason     string
	Confidence float64

	Saved int

	// Shortened says that the view still holds a stub or a clip of it.
	Shortened bool
}

// Archive returns every hidden or shortened message, oldest first.
func (c *Conversation) Archive() []Archived {
	return engine.Look(c.engine(), func(p plan.Planner) (archive []Archived) {
		for _, e := range p.Entries {
			if e.Archived() {
				archive = append(archive, archivedOf(p, e))
			}
		}
		return archive
	})
}

// Search returns up to limit hidden or shortened messages that match the query,
// best first. It needs no model.
func (c *Conversation) Search(query string, limit int) []Archived {
	return engine.Look(c.engine(), func(p plan.Planner) (found []Archived) {
		for _, hit := range p.Words().Search(query) {
			if e := p.Entries[hit.Document]; hit.Own > 0 && e.Archived() && len(found) < limit {
				found = append(found, archivedOf(p, e))
			}
		}
		return found
	})
}

func archivedOf(p plan.Planner, e *history.Entry) Archived {
	ed, saved := e.HiddenBy, e.Size
	if ed == nil {
		ed, saved = e.CutBy(), e.Size-p.Counter.Entry(e)
	}
	suggested := history.Suggestions(ed.From)[e.Msg.ID]
	return Archived{
		Message: content.Clone(e.Message()), Edit: ed.Number, Kind: EditKind(ed.Kind), Saved: p.Scale.Size(saved),
		Reason: cmp.Or(suggested.Reason, ed.Reason), Confidence: suggested.Confidence, Shortened: !e.Hidden(),
	}
}
