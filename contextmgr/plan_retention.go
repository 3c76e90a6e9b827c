package contextmgr

import (
	"slices"

	"github.com/winnow/winnow/internal/view/markup"
)

// overRetention returns the hidden messages to erase for MaxHidden.
func (p planner) overRetention() []ID {
	limit := p.cfg.MaxHidden
	excess := len(p.entries) - len(p.layout.visible) - limit
	if limit == 0 || excess <= 0 {
		return nil
	}
	excess += portion(limit, tuning.eraseBelow)
	var erased []ID
	for _, s := range groupSteps(slices.DeleteFunc(slices.Clone(p.entries), func(e *entry) bool { return !e.hidden() })) {
		// A caller who retries may still hold what this request has hidden.
		justHidden := s.last().hiddenBy.After == p.tail()
		if len(erased) < excess && !justHidden && !s.any(p.quoted) {
			erased = append(erased, idsOf(s.entries)...)
		}
	}
	return erased
}

// quoted reports whether the view recalls the entry, and so still holds its words.
func (p planner) quoted(e *entry) bool {
	return slices.ContainsFunc(p.layout.visible, func(shown *entry) bool { return markup.Quotes(shown.recalled(), int(e.msg.ID)) })
}
