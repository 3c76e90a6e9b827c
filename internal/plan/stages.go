package plan

import (
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// stage is one way to make room.
type stage struct {
	due func(*compaction) bool
	run func(*compaction)
}

// stages are tried in order, the cheapest loss first. Each way to make room has its own file.
func stages() []stage {
	return []stage{
		{(*compaction).shouldPrune, (*compaction).prune},
		{(*compaction).showsDoctored, (*compaction).retireDoctored},
		{(*compaction).pressed, (*compaction).setGoal},
		{(*compaction).pressed, (*compaction).mask},
		{(*compaction).shouldSummarise, (*compaction).summarise},
		{(*compaction).shouldRetire, (*compaction).retire},
		{(*compaction).shouldDrop, (*compaction).drop},
		{(*compaction).shouldClip, (*compaction).clip},
	}
}

// compaction takes a draft through the stages, down to the low-water mark.
type compaction struct {
	*draft
	before render.Rendering
	recall wantedRecall

	// pruned is the draft to fall back on if the later stages gain too little.
	pruned *draft

	// Why the view should shrink: it is over the budget or the cap, or crowded
	// near the cap, or past either trigger, or due for an early summary.
	over, crowded, triggered, early bool

	// Sizes without the record. Base is what no stage but the last can free, goal is
	// the size to reach, and lastResort the most that still leaves room for a turn.
	base, goal, lastResort int

	// request is a summary that is wanted, and ready one that has been written.
	// noSummary says why the draft has neither.
	request   *SummaryRequest
	ready     *history.ReadySummary
	noSummary string

	err error
}

// newCompaction returns nil if the view is fine as it is.
func (p Planner) newCompaction(before render.Rendering, tagged bool) *compaction {
	l := p.Limits(before.Preamble)
	k := &compaction{draft: &draft{in: p, limits: l}, before: before, ready: p.Ready, recall: p.wantedRecall(l, before.Total)}
	k.over = p.IsOver(before.ViewSize)
	k.crowded = p.nearCap(before.Messages)
	// A view that has been sent is edited again only if it no longer fits.
	k.triggered = k.paid() || p.owesSummary() || p.HasUnsent() && (k.pastTrigger(before.Total, before.Messages) || p.Cold && !p.Untouched() && before.Total > l.Trigger-l.share(tuning.coldEarly))
	k.early = p.timeForEarlySummary(l, before.ViewSize)
	if !k.over && !k.triggered && (!k.early || !p.HasUnsent()) && len(k.recall.hits) == 0 && !k.shouldPrune() && !p.anyDoctored() {
		return nil
	}
	k.draft = p.newDraft(tagged, l)
	k.pruned = k.clone()
	return k
}

func (k *compaction) run() (*draft, error) {
	wasOver := k.over
	for _, s := range stages() {
		if s.due(k) {
			s.run(k)
		}
	}
	if k.err != nil {
		return nil, k.err
	}
	d := k.pruned
	if k.over || k.triggered && k.worthwhile() {
		d = k.draft
	}
	if wasOver || len(d.edits) > 0 || d.in.lacksRecord() {
		d.reserve = k.recall.tokensIn(d)
		d.writeRecord()
	} else {
		d.Record = d.in.Layout.Record
		d.measure()
	}
	d.attach(k.recall)
	return d, nil
}

func (k *compaction) pressed() bool { return k.over || k.triggered || k.early }

// paid reports whether this Fit has paid for a summary, which is then used even
// if another has made room meanwhile.
func (k *compaction) paid() bool { return k.in.Summaries.Tried && k.ready != nil }

func (k *compaction) pastTrigger(size, messages int) bool {
	return size+k.recall.hiddenTokens > k.Trigger || k.in.nearCap(messages)
}

// worthwhile reports whether edits that nothing forces should be made.
func (k *compaction) worthwhile() bool {
	if !k.fits() || k.request != nil || k.in.Summaries.Running || k.fallsShort() {
		return false
	}
	return k.Summary != k.pruned.Summary || k.size <= max(k.goal, k.lastResort) && k.pruned.size-k.size >= max(1, k.share(tuning.leastGain))
}

// setGoal shares out the room. The brief and the notes are set aside first, so that
// however large they are, recent steps keep their part and an edit frees the rest.
func (k *compaction) setGoal() {
	k.trimBrief()
	steps := k.steps()
	k.base = k.size
	for _, s := range steps {
		if s.Hold == history.Free || s.InUse != "" && !s.Brief {
			k.base -= k.stepCost(s)
		}
	}
	k.recordRoom = k.expectedRecord(k.size - k.low)
	top := k.Trigger - k.recordRoom
	k.goal = k.base + portion(max(0, top-k.base), k.in.Cfg.LowWater/k.in.Cfg.Trigger)
	k.goal = min(k.goal, k.hardLessRecord()-k.recall.tokens)
	// Where steps are large, a share of the room would be gone in one turn.
	lasting := min(tuning.lastingSteps*k.in.usualStep(), portion(top-k.goal, tuning.deepestEdit))
	k.goal = min(k.goal, max(k.base, top-lasting))
	k.lastResort = min(top-max(portion(top-k.base, tuning.leastFree), lasting), k.hardLessRecord()-k.recall.tokens)
	k.lastResort = max(k.lastResort, min(k.goal, top-portion(top-k.base, tuning.leastFree)))
}

// countGoal is how many messages to go down to, if there is a cap.
func (k *compaction) countGoal() int {
	if !k.crowded {
		return k.count
	}
	return portion(max(0, k.in.Cfg.MaxMessages-tuning.capMargin), tuning.capTarget)
}

// reassess follows edits that stand whatever the later stages do. They change the
// record, and may have made room enough.
func (k *compaction) reassess() {
	k.pruned = k.clone()
	whole := k.clone()
	whole.writeRecord()
	k.over = !k.fits() || k.over && whole.size > k.Trigger
	k.crowded, k.triggered = k.in.nearCap(whole.count), k.paid() || k.in.owesSummary() || k.pastTrigger(whole.size, whole.count)
}
