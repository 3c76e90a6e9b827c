package contextmgr

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/ledger"
	"github.com/winnow/winnow/internal/view/markup"
)

func (p planner) facts() *ledger.Index {
	// That is more than the view and the ledger can hold together.
	return p.snapshot.facts(min(max(p.budget.stated/3, 600), 40_000))
}

// ledgerAllowance is the most that the ledger may take.
func (d *draft) ledgerAllowance() int {
	if d.in.cfg.NoLedger {
		return 0
	}
	return max(0, min(portion(d.hard, tuning.ledgerBudget), d.share(tuning.ledger), tuning.largestLedger))
}

// expectedLedger is the room to clear for the ledger on the way down to target.
// It is less than the allowance if there is little to hide or little to list.
func (d *draft) expectedLedger(target int) int {
	allowance := d.ledgerAllowance()
	if allowance == 0 {
		return 0
	}
	const bytesPerLedgerToken = 2
	toHide := max(0, d.hiddenTokens()+d.size-target) * 2 / 3
	toList := d.in.facts().Bytes(allowance*bytesPerLedgerToken) / bytesPerLedgerToken
	return min(allowance, min(toHide, toList)+2*tuning.smallLedger)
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

// writeLedger adds the ledger, in whatever room is left. From then on the
// draft's size includes it.
func (d *draft) writeLedger() {
	bare := d.size
	allowance := min(d.ledgerAllowance(), d.hard-bare-d.reserve) - d.in.counter.message(User(markup.LedgerHeading+"\n"))
	// However much room there is, it must not give back what hiding saved.
	allowance = min(allowance, portion(d.hiddenTokens(), tuning.ledgerHidden)+tuning.smallLedger)
	if allowance <= 0 || d.showsAll() {
		return
	}
	var shown strings.Builder
	for _, m := range d.in.render(&d.layout, false).items {
		for _, p := range m.Parts {
			shown.WriteString(p.Text)
			shown.WriteByte('\n')
		}
	}
	selection := d.in.facts().Select(shown.String(), allowance, d.in.counter.Count)
	anchor := d.anchor(max(d.touched, d.in.layout.ledger.Anchor))
	if notes := d.notes(); len(notes) > 0 && d.in.cfg.MaxMessages > 0 {
		// Under a cap, it shares a message with the last summary.
		anchor = notes[len(notes)-1].anchor
	}
	for n := len(selection); n > 0; n -= 1 + n/16 {
		d.ledger = ledgerNote{Text: text(markup.Quote(ledger.Format(slices.Clone(selection[:n])))), Anchor: anchor}
		d.measure()
		if d.overCap() {
			break
		}
		if d.size <= d.hard-d.reserve && d.size-bare <= d.ledgerAllowance() {
			return
		}
	}
	d.ledger = ledgerNote{}
	d.measure()
}

// hardLessLedger is the largest size that leaves the ledger its room.
func (d *draft) hardLessLedger() int { return d.hard - d.ledgerRoom }

// ledgerAfterRestore returns the ledger for a log that now hides less, or nil if
// it stays as it is, and the size of the view with it.
func (p planner) ledgerAfterRestore() (*ledgerNote, int) {
	d := p.newDraft(p.hasTags(), p.limits(p.size().preamble))
	d.touched = p.layout.ledger.Anchor
	d.writeLedger()
	return d.newLedger(d.needs(&edit{})), d.size
}
