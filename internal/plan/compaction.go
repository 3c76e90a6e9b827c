package plan

import (
	"math"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// leastGain is the share of the workspace that an unforced edit must free.
const leastGain = 0.1

// compaction takes a draft down to its target.
type compaction struct {
	*draft
	before render.Rendering
	recall wantedRecall
	due    urgency
	// nearCap says that the view is near its cap on messages.
	nearCap bool
	// target is the size to reach, without the record, and recentTarget the size for
	// which recent steps may go.
	target, recentTarget int

	// request is a summary that is wanted, and ready one that has been written.
	// noSummary says why hidden prose has neither.
	request   *SummaryRequest
	ready     *history.ReadySummary
	noSummary string
}

// newCompaction returns nil if the view is fine as it is.
func (p Planner) newCompaction(before render.Rendering, tagged bool) *compaction {
	l := p.Limits(before.Preamble)
	k := &compaction{before: before, ready: p.Ready, recall: p.wantedRecall(l, before.Total), nearCap: p.nearCap(before.Messages)}
	if k.due = p.urgency(l, before.Total+k.recall.hiddenTokens, before.Messages); p.IsOver(before.ViewSize) {
		k.due = over
	}
	if k.due == notDue && len(k.recall.hits) == 0 && !p.HasApproved() && !p.lacksRecord() && !p.showsClippedCall() {
		return nil
	}
	k.draft = p.newDraft(tagged, l)
	return k
}

// run makes the edits that stand in any case, and then room, if that is still due.
func (k *compaction) run() (*draft, error) {
	wasOver := k.due == over
	k.prune()
	k.hideClippedCalls()
	if len(k.edits) > 0 || k.in.lacksRecord() {
		k.reassess()
	}
	if k.due > notDue {
		unshrunk := k.clone()
		if err := k.makeRoom(); err != nil {
			return nil, err
		}
		if k.due != over && !k.worthwhile(unshrunk) {
			k.draft = unshrunk
		}
	}
	if wasOver || len(k.edits) > 0 || k.in.lacksRecord() {
		k.reserve = k.recall.tokensIn(k.draft)
		k.writeRecord()
	} else {
		k.Record = k.in.Layout.Record
		k.measure()
	}
	k.attach(k.recall)
	return k.draft, nil
}

// reassess follows edits that change the record, and may have made room enough.
func (k *compaction) reassess() {
	whole := k.clone()
	whole.writeRecord()
	k.nearCap = k.in.nearCap(whole.count)
	switch due := k.in.urgency(k.limits, whole.size+k.recall.hiddenTokens, whole.count); {
	case !k.fits() || k.due == over && whole.size > k.Trigger:
		k.due = over
	case k.due >= triggered && k.in.AsksOnce():
		k.due = triggered // the suggestions were asked for to be part of this edit
	default:
		k.due = due
	}
}

// makeRoom tries the smallest loss first: stubs, then whole steps, then clips.
func (k *compaction) makeRoom() error {
	k.trimBrief()
	summarised := k.useSummary()
	k.setTarget()
	stubs, steps := k.choose()
	kind, reason := k.standIn(steps, summarised)
	if kind == history.EditDrop && k.due != over {
		steps = nil // Prose goes without a summary only when it must.
	}
	// A step that is hidden needs no stubs.
	hidden := history.EntriesOf(steps)
	if stubs = stubs.Without(func(id message.ID) bool { return history.Find(hidden, id) != nil }); len(stubs.Messages) > 0 {
		k.add(stubs)
	}
	if kind == history.EditRecord || k.noSummary != "" || k.size > k.hard-k.recordRoom || k.overCap() {
		k.hide(kind, steps, reason)
	}
	if k.due != over {
		return nil
	}
	return k.lastResort()
}

// standIn asks for a summary of the steps if one is wanted. It returns how they go if
// none is in this edit: into the record, or else with nothing in their place.
func (k *compaction) standIn(steps []*history.Step, summarised bool) (history.EditKind, string) {
	if !summarised && k.wantsSummary(steps) {
		k.requestSummary(steps)
		if k.request != nil || k.in.Summaries.Running || k.needsSummary(steps) {
			return history.EditDrop, k.dropReason()
		}
		k.noSummary = ""
	}
	if k.recordStandsIn() {
		return history.EditRecord, "old tool steps"
	}
	return history.EditDrop, k.dropReason()
}

// setTarget sets the brief and the notes aside first, so that however large they are,
// recent steps keep their part of the rest.
func (k *compaction) setTarget() {
	base := k.size
	for _, s := range k.steps() {
		if s.Hold == history.Free || s.InUse != "" && !s.Brief {
			base -= k.stepCost(s)
		}
	}
	k.recordRoom = k.expectedRecord(k.size - k.low)
	rest, share := max(0, k.Trigger-k.recordRoom-base), k.in.Cfg.LowWater/k.in.Cfg.Trigger
	reserved := k.recordRoom + k.recall.tokens
	if k.in.Summaries.Possible && k.Summary == nil && !k.recordStandsIn() {
		reserved += min(k.summarySize(), k.room()/8)
	}
	k.target = min(base+portion(rest, share), k.hard-reserved)
	k.recentTarget = min(base+portion(rest, max(share, 1-tuning.leastFree)), k.hard-reserved)

}

// countTarget is how many messages to go down to.
func (k *compaction) countTarget() int {
	if !k.nearCap {
		return math.MaxInt
	}
	return portion(max(0, k.in.Cfg.MaxMessages-capMargin), capTarget)
}

// worthwhile reports whether edits that nothing forces should be made.
func (k *compaction) worthwhile(unshrunk *draft) bool {
	if k.due < triggered || !k.fits() || k.request != nil || k.noSummary != "" && (k.in.Summaries.Running || k.size > k.recentTarget) {
		return false
	}
	return k.Summary != unshrunk.Summary || k.count < unshrunk.count && k.nearCap ||
		k.size+k.recordRoom <= k.Trigger && unshrunk.size-k.size >= max(1, k.share(leastGain))
}

func (k *compaction) dropReason() string {
	if k.noSummary == "" {
		return "over the limit even after masking and summarising"
	}
	return "over the limit, and " + strings.ToValidUTF8(k.noSummary, "\uFFFD")
}

// showsClippedCall reports whether a call that was clipped as the newest is still shown.
func (p Planner) showsClippedCall() bool {
	return p.HasUnsent() && slices.ContainsFunc(p.Layout.Visible, hasClippedCall)
}

// hideClippedCalls is needed because a model copies what it sees of its own calls.
func (k *compaction) hideClippedCalls() {
	if k.in.showsClippedCall() {
		steps := slices.DeleteFunc(k.steps(), func(s *history.Step) bool { return s.Hold == history.Protected || !s.Any(hasClippedCall) })
		k.hide(history.EditRecord, steps, "a call is shown whole or not at all")
	}
}
