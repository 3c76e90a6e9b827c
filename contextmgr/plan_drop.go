package contextmgr

import "strings"

func (k *compaction) shouldDrop() bool { return k.over && (k.size > k.hardLessLedger() || k.overCap()) }

// drop hides the oldest steps outright. Costs are estimates until measured, so
// it may take more than one round.
func (k *compaction) drop() {
	start, steps := k.clone(), k.steps()
	tokens, messages := k.size-k.goal(), k.count-k.countGoal()
	chosen := k.oldest(steps, tokens, messages)
	spare := freeSteps(steps)
	for n := len(chosen); ; {
		k.draft = start.clone()
		k.dropSteps(spare[:n], k.dropReason())
		if k.fits() || n == len(spare) {
			return
		}
		excess := k.size - k.hard
		for more := true; more; more = excess > 0 && n < len(spare) {
			excess -= start.stepCost(spare[n])
			n++
		}
	}
}

func (d *draft) dropSteps(steps []*step, reason string) {
	if len(steps) > 0 {
		d.add(&edit{Kind: EditDrop, Messages: idsOf(entriesOf(steps)), Reason: reason})
	}
}

func (k *compaction) dropReason() string {
	if k.noSummary == "" {
		return "over the limit even after masking and summarising"
	}
	return "over the limit, and " + strings.ToValidUTF8(k.noSummary, "\uFFFD")
}
