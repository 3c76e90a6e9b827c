package plan

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
)

func (k *compaction) shouldRetire() bool {
	return k.pressed() && !k.in.Cfg.NoRecord && k.size > k.goal && k.Summary == k.pruned.Summary && (k.over || k.noSummary == "")
}

// retire hides old steps of a tool loop, which the record then stands for. What was
// said in them goes into the next summary.
func (k *compaction) retire() {
	steps := k.oldest(k.steps(), 0)
	if k.size <= k.lastResort && k.cost(steps) < k.share(tuning.leastGain) {
		return // stubs say more than the record would, for little room
	}
	if k.recordSuffices(steps) || 2*k.proseTokens(steps) < k.cost(steps) && slices.ContainsFunc(steps, usesTools) {
		k.hide(history.EditRecord, steps, "old tool steps")
	}
}

// recordSuffices reports whether the steps, with those hidden since the last summary,
// are tool work with too little said to be worth a summary yet.
func (k *compaction) recordSuffices(steps []*history.Step) bool {
	if k.in.Cfg.NoRecord || !k.in.usesTools() {
		return false
	}
	all := slices.Concat(history.GroupSteps(k.in.Unsummarized()), steps)
	return k.proseTokens(all) < max(tuning.leastProse, portion(k.hard, tuning.proseBudget))
}

// usesTools reports whether the conversation's recent steps are an agent's.
func (p Planner) usesTools() bool {
	return slices.ContainsFunc(p.Entries[max(0, len(p.Entries)-tuning.agentMessages):], func(e *history.Entry) bool { return e.Msg.Has(message.PartToolCall) })
}

func usesTools(s *history.Step) bool { return s.Has(message.PartToolCall) }

// proseTokens is about how much the steps hold that only a summary can stand for: what
// the user and the model said, and the gist of pages that tools returned.
func (d *draft) proseTokens(steps []*history.Step) int {
	const bytesPerProseToken = 4
	bytes, calls := 0, map[string]message.Part{}
	for _, e := range history.EntriesOf(steps) {
		for _, p := range e.Msg.Parts {
			switch call := calls[p.CallID]; {
			case p.Kind == message.PartToolCall:
				calls[p.CallID] = p
			case p.Kind == message.PartText && e.Msg.Role != message.RoleTool:
				bytes += len(p.Text)
			case p.Kind == message.PartToolResult && len(p.Text) > tuning.shortResultBytes && !d.in.RecordOptions().Covers(call.Name, call.Text, p.Text):
				bytes += tuning.shortResultBytes
			}
		}
	}
	return bytes / bytesPerProseToken
}

// anyDoctored reports whether a call that was clipped as the newest is still shown.
func (p Planner) anyDoctored() bool {
	return p.HasUnsent() && slices.ContainsFunc(p.Layout.Visible, showsClippedCall)
}

func (k *compaction) showsDoctored() bool { return k.in.anyDoctored() }

// retireDoctored hides such calls, since a model copies what it sees of its own.
func (k *compaction) retireDoctored() {
	steps := slices.DeleteFunc(k.steps(), func(s *history.Step) bool { return s.Hold == history.Protected || !s.Any(showsClippedCall) })
	if k.hide(history.EditRecord, steps, "a call is shown whole or not at all"); len(steps) > 0 {
		k.reassess()
	}
}
