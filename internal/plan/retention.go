package plan

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/markup"
)

// OverRetention returns the hidden messages to erase for MaxHidden.
func (p Planner) OverRetention() []message.ID {
	limit := p.Cfg.MaxHidden
	excess := len(p.Entries) - len(p.Layout.Visible) - limit
	if limit == 0 || excess <= 0 {
		return nil
	}
	excess += limit / 4 // since each erasure rewrites the store
	var erased []message.ID
	for _, s := range history.GroupSteps(slices.DeleteFunc(slices.Clone(p.Entries), func(e *history.Entry) bool { return !e.Hidden() })) {
		// A caller who retries may still hold what this request has hidden.
		justHidden := s.Last().HiddenBy.After == p.Tail()
		if len(erased) < excess && !justHidden && !s.Any(p.quoted) {
			erased = append(erased, history.IDsOf(s.Entries)...)
		}
	}
	return erased
}

// quoted reports whether the view recalls the entry, and so still holds its words.
func (p Planner) quoted(e *history.Entry) bool {
	return slices.ContainsFunc(p.Layout.Visible, func(shown *history.Entry) bool { return markup.Quotes(shown.Recalled(), int(e.Msg.ID)) })
}
