package plan

import (
	"strings"

	"github.com/winnow/winnow/internal/history"
)

// shouldDrop also holds where masking has made the view fit but would not last.
func (k *compaction) shouldDrop() bool {
	return k.over && (k.size > k.hardLessRecord() || k.overCap() || k.fallsShort())
}

// fallsShort reports whether the draft is far from its goal for want of a summary.
func (k *compaction) fallsShort() bool {
	return k.noSummary != "" && k.request == nil && k.size > k.goal+k.share(tuning.summarySlack)
}

// drop hides the oldest steps outright. Costs are estimates until measured, so
// it may take more than one round.
func (k *compaction) drop() {
	start, steps := k.clone(), k.steps()
	chosen := k.oldest(steps, 0)
	spare := freeSteps(k.byUse(steps))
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

func (d *draft) dropSteps(steps []*history.Step, reason string) {
	d.hide(history.EditDrop, steps, reason)
}

func (d *draft) hide(kind history.EditKind, steps []*history.Step, reason string) {
	if len(steps) > 0 {
		d.add(&history.Edit{Kind: kind, Messages: history.IDsOf(history.EntriesOf(steps)), Reason: reason})
	}
}

func (k *compaction) dropReason() string {
	if k.noSummary == "" {
		return "over the limit even after masking and summarising"
	}
	return "over the limit, and " + strings.ToValidUTF8(k.noSummary, "\uFFFD")
}
