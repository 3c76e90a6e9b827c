package align

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/markup"
)

// recognizeErased is recognize for a message that the log may have erased.
func (g Aligner) recognizeErased(a *Alignment, m message.Message, e *history.Entry) int {
	if e.Blank {
		own := g.claim(a, m, func(x history.Erasure) bool { return x.Message == e.Msg.ID }) >= 0
		// Whatever output the client now gives for those calls stays erased.
		if own || content.AnswersCall(m) && slices.Equal(content.CallIDs(m, message.PartToolResult), content.CallIDs(e.Message(), message.PartToolResult)) {
			return 1
		}
	}
	if g.SkipsErased(a, m) {
		return 0
	}
	return -1
}

// SkipsErased reports whether m was erased, or answers a call that was.
func (g Aligner) SkipsErased(a *Alignment, m message.Message) bool {
	if g.claim(a, m, func(history.Erasure) bool { return true }) >= 0 {
		if m.Role == message.RoleAssistant {
			a.erasedCalls = content.CallIDs(m, message.PartToolCall)
		}
		return true
	}
	return slices.ContainsFunc(content.CallIDs(m, message.PartToolResult), func(id string) bool { return slices.Contains(a.erasedCalls, id) })
}

// ClaimAtEnd is claim for a message beyond those that the log shares. The same
// words may be said again, so an erasure whose place has been passed does not count.
func (g Aligner) ClaimAtEnd(a *Alignment, m message.Message) int {
	return g.claim(a, m, func(x history.Erasure) bool { return x.Adrift || x.After >= a.Last })
}

// WithCallsPassed returns the erasures without the calls that the history has not
// come to. A result before those answers another call with the same ID.
func (g Aligner) WithCallsPassed(a *Alignment) []history.Erasure {
	erasures := slices.Clone(g.Erasures)
	for i, x := range erasures {
		if x.After >= a.Last && !slices.Contains(a.claimed, i) {
			erasures[i].Calls = nil
		}
	}
	return erasures
}

// claim returns the index of the erasure of m, whole or as a view shortened it,
// or -1. Each stands for one message of a history.
func (g Aligner) claim(a *Alignment, m message.Message, eligible func(history.Erasure) bool) int {
	var exact, tagless content.Digest
	for i, x := range g.Erasures {
		if !eligible(x) {
			continue
		}
		if exact == 0 {
			exact, tagless = content.DigestOf(m), content.DigestOf(content.WithoutTags(m))
		}
		if (x.Digest == exact || x.Digest == tagless || pointsTo(m.Parts, x.Message)) && !slices.Contains(a.claimed, i) {
			a.claimed = append(a.claimed, i)
			return i
		}
	}
	return -1
}

// WithoutStaleNotes takes the notes of an old view out of a message that is about
// to be added, if they may hold erased text.
func (g Aligner) WithoutStaleNotes(m message.Message) message.Message {
	if len(g.Erasures) == 0 || m.Role != message.RoleUser {
		return m
	}
	return content.Rewrite(m, func(p message.Part) string {
		if p.Kind == message.PartText && markup.IsNote(p.Text) {
			return ""
		}
		return p.Text
	})
}
