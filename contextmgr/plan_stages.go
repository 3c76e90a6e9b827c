package contextmgr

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
	before rendering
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
	request   *summaryRequest
	ready     *readySummary
	noSummary string

	err error
}

// newCompaction returns nil if the view is fine as it is.
func (p planner) newCompaction(before rendering, tagged bool) *compaction {
	l := p.limits(before.preamble)
	k := &compaction{draft: &draft{in: p, limits: l}, before: before, ready: p.ready, recall: p.wantedRecall(l, before.total)}
	k.over = p.isOver(before.viewSize)
	k.crowded = p.nearCap(before.messages)
	// A view that has been sent is edited again only if it no longer fits.
	k.triggered = k.paid() || p.owesSummary() || p.hasUnsent() && (k.pastTrigger(before.total, before.messages) || p.cold && !p.untouched() && before.total > l.trigger-l.share(tuning.coldEarly))
	k.early = p.timeForEarlySummary(l, before.viewSize)
	if !k.over && !k.triggered && (!k.early || !p.hasUnsent()) && len(k.recall.hits) == 0 && !k.shouldPrune() && !p.anyDoctored() {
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
	if wasOver || len(d.edits) > 0 || d.in.lacksLedger() {
		d.reserve = k.recall.tokensIn(d)
		d.writeLedger()
	} else {
		d.ledger = d.in.layout.ledger
		d.measure()
	}
	d.attach(k.recall)
	return d, nil
}

func (k *compaction) pressed() bool { return k.over || k.triggered || k.early }

// paid reports whether this Fit has paid for a summary, which is then used even
// if another has made room meanwhile.
func (k *compaction) paid() bool { return k.in.summaries.tried && k.ready != nil }

func (k *compaction) pastTrigger(size, messages int) bool {
	return size+k.recall.hiddenTokens > k.trigger || k.in.nearCap(messages)
}

// worthwhile reports whether edits that nothing forces should be made.
func (k *compaction) worthwhile() bool {
	if !k.fits() || k.request != nil || k.in.summaries.running || k.fallsShort() {
		return false
	}
	return k.summary != k.pruned.summary || k.size <= max(k.goal, k.lastResort) && k.pruned.size-k.size >= max(1, k.share(tuning.leastGain))
}

// setGoal shares out the room. The brief and the notes are set aside first, so that
// however large they are, recent steps keep their part and an edit frees the rest.
func (k *compaction) setGoal() {
	k.trimBrief()
	steps := k.steps()
	k.base = k.size
	for _, s := range steps {
		if s.hold == free || s.inUse != "" && !s.brief {
			k.base -= k.stepCost(s)
		}
	}
	k.ledgerRoom = k.expectedRecord(k.size - k.low)
	top := k.trigger - k.ledgerRoom
	k.goal = k.base + portion(max(0, top-k.base), k.in.cfg.LowWater/k.in.cfg.Trigger)
	k.goal = min(k.goal, k.hardLessLedger()-k.recall.tokens)
	// Where steps are large, a share of the room would be gone in one turn.
	lasting := min(tuning.lastingSteps*k.in.usualStep(), portion(top-k.goal, tuning.deepestEdit))
	k.goal = min(k.goal, max(k.base, top-lasting))
	k.lastResort = min(top-max(portion(top-k.base, tuning.leastFree), lasting), k.hardLessLedger()-k.recall.tokens)
	k.lastResort = max(k.lastResort, min(k.goal, top-portion(top-k.base, tuning.leastFree)))
}

// countGoal is how many messages to go down to, if there is a cap.
func (k *compaction) countGoal() int {
	if !k.crowded {
		return k.count
	}
	return portion(max(0, k.in.cfg.MaxMessages-tuning.capMargin), tuning.capTarget)
}

// reassess follows edits that stand whatever the later stages do. They change the
// record, and may have made room enough.
func (k *compaction) reassess() {
	k.pruned = k.clone()
	whole := k.clone()
	whole.writeLedger()
	k.over = !k.fits() || k.over && whole.size > k.trigger
	k.crowded, k.triggered = k.in.nearCap(whole.count), k.paid() || k.in.owesSummary() || k.pastTrigger(whole.size, whole.count)
}
