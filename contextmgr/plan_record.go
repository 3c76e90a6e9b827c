package contextmgr

import (
	"slices"

	"github.com/winnow/winnow/internal/view/markup"
	records "github.com/winnow/winnow/internal/view/record"
)

func (p planner) facts() *records.Index { return p.snapshot.facts(p.recordOptions()) }

func (p planner) recordOptions() records.Options {
	return records.Options{
		// That is more than the view and the record can hold together.
		Capacity: min(max(p.budget.stated/3, 600), 40_000),
		Writes:   p.cfg.ToolRoles.Writes, Plans: p.cfg.ToolRoles.Plans, Redact: p.cfg.Redact,
	}
}

// withhold takes the secrets out of text that is about to be copied into the view.
func (p planner) withhold(text string) string {
	if p.cfg.NoLedger {
		return records.NewIndex(records.Options{Redact: p.cfg.Redact}).Withhold(text)
	}
	return p.facts().Withhold(text)
}

// recordView describes the draft to the record.
func (d *draft) recordView() records.View {
	return records.View{
		Hidden: func(id int) bool { return find(d.visible, ID(id)) == nil },
		Cut:    func(id int) bool { e := find(d.visible, ID(id)); return e == nil || len(e.cuts()) > 0 },
		Count:  d.in.counter.Count,
	}
}

func (d *draft) recordHeading() int { return d.in.counter.message(User(markup.RecordHeading + "\n")) }

// planTokens is the room that the record needs for the agent's open plan, which
// gives way to nothing but the brief.
func (d *draft) planTokens() int {
	if d.in.cfg.NoLedger {
		return 0
	}
	if tokens := d.in.facts().PlanTokens(d.recordView()); tokens > 0 {
		return min(tokens+d.recordHeading()+tuning.smallRecord, d.share(tuning.record))
	}
	return 0
}

// recordAllowance is the most that the record may take, if so much were hidden.
// However much room there is, it must not give back what hiding saved.
func (d *draft) recordAllowance(hidden int) int {
	if d.in.cfg.NoLedger {
		return 0
	}
	usual := portion(d.hard, tuning.recordBudget)
	if d.in.usesTools() {
		usual = max(min(usual, d.workspace()-2*tuning.lastingSteps*d.in.usualStep()), tuning.tightRecord, min(usual, tuning.largestRecord)/2)
	}
	most := min(usual, tuning.largestRecord, portion(hidden, tuning.recordHidden)+tuning.smallRecord+d.recordHeading())
	return max(0, min(most+d.planTokens(), d.share(tuning.record)))
}

// expectedRecord is the room to clear for the record, if so much more is hidden.
func (d *draft) expectedRecord(toHide int) int {
	allowance := d.recordAllowance(d.hiddenTokens() + max(0, toHide))
	if allowance == 0 {
		return 0
	}
	all := func(int) bool { return true }
	full := d.in.facts().Write(records.View{Hidden: all, Cut: all, Count: d.in.counter.Count}, allowance)
	if full == "" {
		return 0
	}
	return min(allowance, d.in.counter.Count(full)+d.recordHeading()+tuning.smallRecord)
}

// showsAll reports whether the draft holds every message whole.
func (d *draft) showsAll() bool {
	return len(d.visible) == len(d.in.entries) &&
		!slices.ContainsFunc(d.visible, func(e *entry) bool { return len(e.cuts()) > 0 || e.erased().Count > 0 })
}

// hiddenTokens is the size of the original text that the draft lacks.
func (d *draft) hiddenTokens() int {
	n := d.in.fullSize
	for _, e := range d.visible {
		n -= min(e.size, d.in.counter.entry(e))
	}
	return n
}

// lacksLedger reports whether a rewind went back beyond the ledgers kept.
func (p planner) lacksLedger() bool {
	return p.status.Redo && !p.cfg.NoLedger && len(p.ledgers) == 0 && len(p.edits) > 0
}

// hardLessLedger is the largest size that leaves the ledger its room.
func (d *draft) hardLessLedger() int { return d.hard - d.ledgerRoom }

// ledgerAfterRestore returns the ledger for a log that now hides less, or nil if
// it stays as it is, and the size of the view with it.
func (p planner) ledgerAfterRestore() (*ledgerNote, int) {
	d := p.newDraft(p.hasTags(), p.limits(p.size().preamble))
	d.writeLedger()
	return d.newLedger(d.needs(&edit{})), d.size
}

// writeLedger adds the record, in whatever room is left. From then on the draft's
// size includes it.
func (d *draft) writeLedger() {
	bare := d.size
	most := min(d.recordAllowance(d.hiddenTokens()), d.hard-bare-d.reserve)
	if most <= 0 || d.showsAll() {
		return
	}
	view, anchor := d.recordView(), d.recordAnchor()
	view.Text = d.in.shownText(&d.layout)
	// The counts of its pieces need not add up to that of the whole.
	for room := most - d.recordHeading(); room > 0; room -= max(d.size-bare-most, room/32+1) {
		d.ledger = ledgerNote{Text: text(markup.Quote(d.in.facts().Write(view, room))), Anchor: anchor}
		if d.measure(); d.ledger.Text == "" || d.overCap() {
			break
		}
		if d.size-bare <= most {
			return
		}
	}
	d.ledger = ledgerNote{}
	d.measure()
}

// recordAnchor puts the record after the brief: behind the old steps that are hidden
// or, if there are none, with the breadcrumb or before the first step that is shortened.
func (d *draft) recordAnchor() ID {
	if notes := d.notes(); len(notes) > 0 && d.in.cfg.MaxMessages > 0 {
		// Under a cap, it shares a message with the last summary.
		return notes[len(notes)-1].anchor
	}
	var last ID
	for _, ed := range slices.Concat(d.in.edits, d.edits) {
		if old := ed.Kind == EditSummary || ed.Kind == EditRecord || ed.Kind == EditDrop; old && !ed.undone && len(ed.Messages) > 0 {
			last = max(last, slices.Max(ed.Messages))
		}
	}
	if last != 0 {
		return d.anchor(last)
	}
	if d.breadcrumb != nil {
		return d.breadcrumb.Anchor
	}
	for _, s := range groupSteps(d.visible) {
		if !s.any((*entry).spoken) && s.any((*entry).archived) {
			return d.anchor(s.entries[0].msg.ID - 1)
		}
	}
	return d.anchor(d.in.tail())
}
