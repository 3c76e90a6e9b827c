package provider

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// BindingBeta names the feature that lets a request have stale thinking dropped.
const BindingBeta = "thinking-binding-controls-2026-08-01"

// BlamesReasoning reports whether taking reasoning out could cure a 400. The words are
// Claude's, and gateways pass them on.
func BlamesReasoning(failure string, askedToDrop bool) bool {
	says := func(words string) bool { return strings.Contains(failure, words) }
	return says("bound to a different conversation") || says("blocks in the latest assistant message cannot be modified") ||
		askedToDrop && (says("block_binding") || says(BindingBeta) || says("invalid beta flag"))
}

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
