package provider

import (
	"slices"

	"github.com/winnow/winnow/contextmgr"
)

// WithoutReasoning returns the messages without the reasoning of those whose ID is at most
// upTo, and without any that this leaves empty. It does not change msgs.
func WithoutReasoning(msgs []contextmgr.Message, upTo contextmgr.ID) []contextmgr.Message {
	isReasoning := func(p contextmgr.Part) bool { return p.Kind == contextmgr.PartReasoning }
	kept := make([]contextmgr.Message, 0, len(msgs))
	for _, m := range msgs {
		if m.ID <= upTo && slices.ContainsFunc(m.Parts, isReasoning) {
			if m.Empty() {
				continue
			}
			m.Parts, m.Edited = slices.DeleteFunc(slices.Clone(m.Parts), isReasoning), true
		}
		kept = append(kept, m)
	}
	return kept
}
