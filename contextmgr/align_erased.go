package contextmgr

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
)

// recognizeErased is recognize for a message that the log may have erased.
func (g aligner) recognizeErased(a *alignment, m Message, e *entry) int {
	if e.Blank {
		own := g.claim(a, m, func(x erasure) bool { return x.Message == e.msg.ID }) >= 0
		// Whatever output the client now gives for those calls stays erased.
		if own || m.answersCall() && slices.Equal(m.callIDs(PartToolResult), e.message().callIDs(PartToolResult)) {
			return 1
		}
	}
	if g.skipsErased(a, m) {
		return 0
	}
	return -1
}

// skipsErased reports whether m was erased, or answers a call that was.
func (g aligner) skipsErased(a *alignment, m Message) bool {
	if g.claim(a, m, func(erasure) bool { return true }) >= 0 {
		if m.Role == RoleAssistant {
			a.erasedCalls = m.callIDs(PartToolCall)
		}
		return true
	}
	return slices.ContainsFunc(m.callIDs(PartToolResult), func(id string) bool { return slices.Contains(a.erasedCalls, id) })
}

// claimAtEnd is claim for a message beyond those that the log shares. The same
// words may be said again, so an erasure whose place has been passed does not count.
func (g aligner) claimAtEnd(a *alignment, m Message) int {
	return g.claim(a, m, func(x erasure) bool { return x.Adrift || x.After >= a.last })
}

// withCallsPassed returns the erasures without the calls that the history has not
// come to. A result before those answers another call with the same ID.
func (g aligner) withCallsPassed(a *alignment) []erasure {
	erasures := slices.Clone(g.erasures)
	for i, x := range erasures {
		if x.After >= a.last && !slices.Contains(a.claimed, i) {
			erasures[i].Calls = nil
		}
	}
	return erasures
}

// claim returns the index of the erasure of m, whole or as a view shortened it,
// or -1. Each stands for one message of a history.
func (g aligner) claim(a *alignment, m Message, eligible func(erasure) bool) int {
	var exact, tagless digest
	for i, x := range g.erasures {
		if !eligible(x) {
			continue
		}
		if exact == 0 {
			exact, tagless = contentDigest(m), contentDigest(withoutTags(m))
		}
		if (x.Digest == exact || x.Digest == tagless || pointsTo(m, x.Message)) && !slices.Contains(a.claimed, i) {
			a.claimed = append(a.claimed, i)
			return i
		}
	}
	return -1
}

// withoutStaleNotes takes the notes of an old view out of a message that is about
// to be added, if they may hold erased text.
func (g aligner) withoutStaleNotes(m Message) Message {
	if len(g.erasures) == 0 || m.Role != RoleUser {
		return m
	}
	return rewrite(m, func(p Part) string {
		if p.Kind == PartText && markup.IsNote(p.Text) {
			return ""
		}
		return p.Text
	})
}

// pointsTo reports whether m holds a stub or a clip of a message.
func pointsTo(m Message, id ID) bool {
	pointer := markup.Pointer(int(id))
	return slices.ContainsFunc(m.Parts, func(p Part) bool { return strings.Contains(p.Text, pointer) })
}
