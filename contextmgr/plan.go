package contextmgr

import "github.com/winnow/winnow/internal/count/calibrate"

// plan is what a Fit would do.
type plan struct {
	tagged bool
	before rendering
	draft  *draft // nil if nothing changes
	job    *summaryJob
}

// planAnyWay gives up what is no part of the protected minimum before it fails.
func (c *Conversation) planAnyWay(try attempt) (plan, error) {
	p, err := c.planWithOrWithoutTags(try)
	if doubted := c.status.Calibration; err != nil && doubted.Surprise > 0 {
		// If one wild report stopped every request, none would come to correct it.
		c.status.Calibration = calibrate.Model{}
		if p, retryErr := c.planWithOrWithoutTags(try); retryErr == nil {
			c.revision++
			return p, nil
		}
		c.status.Calibration = doubted
	}
	return p, err
}

func (c *Conversation) planWithOrWithoutTags(try attempt) (plan, error) {
	if c.wantsTags() && (!c.status.Untagged || c.hasRoomForTagsAgain()) {
		if p, err := c.plan(true, try); err == nil {
			return p, nil
		}
	}
	return c.plan(false, try)
}

// hasRoomForTagsAgain asks for room to spare, since each change of mind breaks
// the cache: the conversation must keep more than the instructions take from it.
func (c *Conversation) hasRoomForTagsAgain() bool {
	bare, instructed := c.render(&board{}, false), c.render(&board{}, true)
	return c.fresh() && c.limits(instructed.fixed).workspace() > instructed.fixed-bare.fixed
}

// pressure says why a view should shrink.
type pressure struct {
	// over says that it breaks the budget or the cap, and crowded that it is
	// near the cap.
	over, crowded bool

	// triggered says that it is crowded or past the trigger.
	triggered bool
}

// capMargin is how near the cap on messages counts as reaching the trigger.
const capMargin = 4

func (c *Conversation) overCap(count int) bool {
	return c.cfg.MaxMessages > 0 && count > c.cfg.MaxMessages
}

func (c *Conversation) nearCap(count int) bool {
	return c.cfg.MaxMessages > 0 && count >= c.cfg.MaxMessages-capMargin
}

// provenToFit reports whether the provider has counted this very view and found
// it within the budget, so that a retry needs no safety margin.
func (c *Conversation) provenToFit(size int) bool {
	report := c.calibration()
	return !c.fresh() && size == c.lastTurn().Counted && size == report.Local &&
		report.Surprise >= 0 && report.Reported <= c.inputBudget()
}

// timeForEarlySummary reports whether a background summary should start.
func (c *Conversation) timeForEarlySummary(l limits, size, count int) bool {
	halfway := size > l.low+(l.trigger-l.low)/2 || c.cfg.MaxMessages > 0 && count >= (c.cfg.MaxMessages-capMargin)*3/4
	return c.cfg.BackgroundSummaries && c.job == nil && c.ready == nil && halfway
}

func (c *Conversation) plan(tagged bool, try attempt) (plan, error) {
	p := plan{tagged: tagged, before: c.render(c.currentBoard(), tagged)}
	l := c.limits(p.before.fixed)
	size, count := p.before.total, len(p.before.items)
	wanted, early := c.wantedRecall(l, size), c.timeForEarlySummary(l, size, count)
	// A summary that this Fit paid for is used, even if another made room meanwhile.
	paid := try.summarized && c.ready != nil
	due := func(size, count int) bool { return size+wanted.hiddenTokens > l.trigger || c.nearCap(count) }

	wasOver := size > l.hard && !c.provenToFit(size) || c.overCap(count)
	// A view that has been sent is edited again only if it no longer fits.
	now := pressure{over: wasOver, crowded: c.nearCap(count), triggered: paid || c.fresh() && due(size, count)}
	hasWork := now.over || now.triggered || c.fresh() && early || len(wanted.hits) > 0 || c.hasApproved() || c.lacksLedger()
	if !hasWork {
		return p, nil
	}

	d := c.newDraft(tagged, l)
	d.prune(p.before, now.over || now.triggered)
	if d.touched != 0 || c.lacksLedger() {
		// A prune changes the ledger, and may have made room enough.
		pruned := d.clone()
		pruned.writeLedger()
		now = pressure{
			over:      !d.fits() || wasOver && pruned.size > l.trigger,
			crowded:   c.nearCap(pruned.count),
			triggered: paid || due(pruned.size, pruned.count),
		}
	}
	if now.over || now.triggered || early {
		k := compaction{draft: d.clone(), try: try, pressure: now, recall: wanted}
		if err := k.run(); err != nil {
			return p, err
		}
		p.job = k.job
		if now.over || now.triggered && k.worthwhile(d) {
			d = k.draft
		}
	}
	d.finish(wanted, wasOver || len(d.edits) > 0 || c.lacksLedger())
	p.draft = d
	return p, nil
}

// finish adds the ledger, new or as it was, and the recalled text.
func (d *draft) finish(wanted wantedRecall, newLedger bool) {
	if newLedger {
		d.reserve = wanted.tokensIn(d)
		d.writeLedger()
	} else {
		d.ledger = d.c.board.ledger
		d.measure()
	}
	d.attach(wanted)
}
