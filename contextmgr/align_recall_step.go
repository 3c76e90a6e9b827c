package contextmgr

import "slices"

// recognizeCopy is recognize for entries that start with a recall step, or with a
// reply whose steps have been erased.
func (g aligner) recognizeCopy(a *alignment, raw Message, entries []*entry) int {
	steps := 0
	for steps < len(entries) && g.leadsOn(entries[steps]) {
		steps++
	}
	m := g.clean(raw)
	if steps < len(entries) && entries[steps].marks().Copy != 0 && g.isCopy(m, entries[steps]) {
		if steps+1 < len(entries) && g.isOwnResult(entries[steps+1]) {
			steps++
		}
		return steps + 1
	}
	if steps == len(entries) || entries[steps].marks().Copy == 0 {
		return g.recognizeErasedCopy(a, m, entries[:steps])
	}
	if len(g.erasures) > 0 && g.skipsErased(a, m) {
		return 0
	}
	return -1
}

// recognizeErasedCopy is for steps that no reply ends. If it has been erased, the
// client's copy stands for them.
func (g aligner) recognizeErasedCopy(a *alignment, m Message, steps []*entry) int {
	if len(g.erasures) == 0 || !g.skipsErased(a, m) {
		return -1
	}
	if m.Role == RoleAssistant && g.erasures[a.claimed[len(a.claimed)-1]].After == steps[len(steps)-1].msg.ID {
		return len(steps)
	}
	return 0
}

// isCopy insists on the calls' IDs, since the log's form is what their results
// will follow.
func (g aligner) isCopy(m Message, e *entry) bool {
	if m.Role != RoleAssistant {
		return false
	}
	joined := g.joinedReply(e, e.index)
	if refersTo(m, joined) {
		return true
	}
	return slices.Equal(m.callIDs(PartToolCall), joined.callIDs(PartToolCall)) &&
		(contentDigest(m) == e.marks().Copy || sameReply(m, g.strip(joined)))
}

// followSteps takes a on through the recall steps of the request in hand, and
// returns those that the log lacks.
func (g aligner) followSteps(a *alignment, steps []Message) []Message {
	held := g.beyond(*a)
	for len(steps) >= 2 && len(held) >= 2 && g.leadsOn(held[0]) && held[0].msg.Native == steps[0].Native {
		a.last, held, steps = held[1].msg.ID, held[2:], steps[2:]
	}
	return steps
}
