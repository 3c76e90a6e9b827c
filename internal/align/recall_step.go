package align

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// recognizeCopy is recognize for entries that start with a recall step, or with a
// reply whose steps have been erased.
func (g Aligner) recognizeCopy(a *Alignment, raw message.Message, entries []*history.Entry) int {
	steps := 0
	for steps < len(entries) && g.LeadsOn(entries[steps]) {
		steps++
	}
	m := g.Clean(raw)
	if steps < len(entries) && entries[steps].Marks().Copy != 0 && g.isCopy(m, entries[steps]) {
		if steps+1 < len(entries) && g.IsOwnResult(entries[steps+1]) {
			steps++
		}
		return steps + 1
	}
	if steps == len(entries) || entries[steps].Marks().Copy == 0 {
		return g.recognizeErasedCopy(a, m, entries[:steps])
	}
	if g.SkipsErased(a, m) {
		return 0
	}
	return -1
}

// recognizeErasedCopy is for steps that no reply ends. If it has been erased, the
// client's copy stands for them.
func (g Aligner) recognizeErasedCopy(a *Alignment, m message.Message, steps []*history.Entry) int {
	if !g.SkipsErased(a, m) {
		return -1
	}
	if m.Role == message.RoleAssistant && g.Erasures[a.claimed[len(a.claimed)-1]].After == steps[len(steps)-1].Msg.ID {
		return len(steps)
	}
	return 0
}

// isCopy insists on the calls' IDs, since the log's form is what their results
// will follow.
func (g Aligner) isCopy(m message.Message, e *history.Entry) bool {
	if m.Role != message.RoleAssistant {
		return false
	}
	joined := g.JoinedReply(e)
	if refersTo(m, joined) {
		return true
	}
	return slices.Equal(content.CallIDs(m, message.PartToolCall), content.CallIDs(joined, message.PartToolCall)) &&
		(content.DigestOf(m) == e.Marks().Copy || SameReply(m, g.Strip(joined)))
}

// FollowSteps takes a on through the recall steps of the request in hand, and
// returns those that the log lacks.
func (g Aligner) FollowSteps(a *Alignment, steps []message.Message) []message.Message {
	held := g.beyond(*a)
	for len(steps) >= 2 && len(held) >= 2 && g.LeadsOn(held[0]) && held[0].Msg.Native == steps[0].Native {
		a.Last, held, steps = held[1].Msg.ID, held[2:], steps[2:]
	}
	return steps
}
