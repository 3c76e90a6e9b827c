package contextmgr

import "slices"

func (k *compaction) shouldRetire() bool {
	return k.pressed() && !k.in.cfg.NoLedger && k.size > k.goal && k.summary == k.pruned.summary && (k.over || k.noSummary == "")
}

// retire hides old steps of a tool loop, which the record then stands for. What was
// said in them goes into the next summary.
func (k *compaction) retire() {
	steps := k.oldest(k.steps(), 0)
	if k.size <= k.lastResort && k.cost(steps) < k.share(tuning.leastGain) {
		return // stubs say more than the record would, for little room
	}
	if k.recordSuffices(steps) || 2*k.proseTokens(steps) < k.cost(steps) && slices.ContainsFunc(steps, (*step).usesTools) {
		k.hide(EditRecord, steps, "old tool steps")
	}
}

// recordSuffices reports whether the steps, with those hidden since the last summary,
// are tool work with too little said to be worth a summary yet.
func (k *compaction) recordSuffices(steps []*step) bool {
	if k.in.cfg.NoLedger || !k.in.usesTools() {
		return false
	}
	all := slices.Concat(groupSteps(k.in.unsummarized()), steps)
	return k.proseTokens(all) < max(tuning.leastProse, portion(k.hard, tuning.proseBudget))
}

// usesTools reports whether the conversation's recent steps are an agent's.
func (p planner) usesTools() bool {
	return slices.ContainsFunc(p.entries[max(0, len(p.entries)-tuning.agentMessages):], func(e *entry) bool { return e.msg.has(PartToolCall) })
}

func (s *step) usesTools() bool { return s.has(PartToolCall) }

// proseTokens is about how much the steps hold that only a summary can stand for: what
// the user and the model said, and the gist of pages that tools returned.
func (d *draft) proseTokens(steps []*step) int {
	const bytesPerProseToken = 4
	bytes, calls := 0, map[string]Part{}
	for _, e := range entriesOf(steps) {
		for _, p := range e.msg.Parts {
			switch call := calls[p.CallID]; {
			case p.Kind == PartToolCall:
				calls[p.CallID] = p
			case p.Kind == PartText && e.msg.Role != RoleTool:
				bytes += len(p.Text)
			case p.Kind == PartToolResult && len(p.Text) > tuning.shortResultBytes && !d.in.recordOptions().Covers(call.Name, call.Text, p.Text):
				bytes += tuning.shortResultBytes
			}
		}
	}
	return bytes / bytesPerProseToken
}

// anyDoctored reports whether a call that was clipped as the newest is still shown.
func (p planner) anyDoctored() bool {
	return p.hasUnsent() && slices.ContainsFunc(p.layout.visible, (*entry).isDoctored)
}

func (k *compaction) showsDoctored() bool { return k.in.anyDoctored() }

// retireDoctored hides such calls, since a model copies what it sees of its own.
func (k *compaction) retireDoctored() {
	steps := slices.DeleteFunc(k.steps(), func(s *step) bool { return s.hold == protected || !s.any((*entry).isDoctored) })
	if k.hide(EditRecord, steps, "a call is shown whole or not at all"); len(steps) > 0 {
		k.reassess()
	}
}
