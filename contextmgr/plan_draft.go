package contextmgr

import (
	"slices"

	"github.com/winnow/winnow/internal/view/markup"
)

// draft is a copy of the layout that edits are tried on, so that a Fit which
// fails or thinks better of it leaves the log as it was.
type draft struct {
	in planner
	layout
	limits

	tagged     bool
	tagCost    int
	openingEnd ID

	// sparesAttachments says that the view fitted before any edit.
	sparesAttachments bool

	// size and count are those of the view without its ledger.
	size, count int

	// reserve is the room to leave for recalled text, and ledgerRoom for the ledger.
	reserve, ledgerRoom int

	edits      []*edit
	proposals  []proposal
	rejections []Event
}

func (p planner) newDraft(tagged bool, l limits) *draft {
	d := (&draft{in: p, layout: p.layout, limits: l, tagged: tagged, proposals: p.proposals}).clone()
	if tagged {
		d.tagCost = p.counter.Count(markup.Tag(int(p.tail()), 100, l.hard))
	}
	d.openingEnd, d.sparesAttachments = p.openingEnd(), !p.isOver(p.measure(&p.layout, tagged))
	d.ledger = ledgerNote{}
	d.measure()
	return d
}

// clone shares an entry until add changes it, since a first request may bring many
// times the budget. One with a tag is copied at once, so that a trial which is thrown
// away does not cost the others that tag's count.
func (d *draft) clone() *draft {
	copied := *d
	copied.visible = slices.Clone(d.visible)
	for i, e := range d.visible {
		if e.tagged != nil {
			copied.visible[i] = new(*e)
		}
	}
	copied.edits, copied.rejections = slices.Clone(d.edits), slices.Clone(d.rejections)
	return &copied
}

func (d *draft) measure() {
	v := d.in.measure(&d.layout, d.tagged)
	d.size, d.count = v.total, v.messages
}

func (d *draft) overCap() bool { return d.in.overCap(d.count) }
func (d *draft) fits() bool    { return d.size <= d.hard && !d.overCap() }

// stepCost is about what hiding the step would free.
func (d *draft) stepCost(s *step) int {
	n := 0
	for _, e := range s.entries {
		n += d.in.counter.entry(e) + d.tagCost
	}
	return n
}

// add makes an edit and works out what it saves.
func (d *draft) add(ed *edit) {
	before := d.size
	for _, id := range ed.Messages {
		if i, ok := search(d.visible, id); ok {
			d.visible[i] = new(*d.visible[i])
		}
	}
	d.apply(ed, d.visible)
	d.sweep()
	d.measure()
	ed.Saved = d.in.scale.size(before - d.size)
	d.edits = append(d.edits, ed)
}

// anchor returns where a note about messages up to id goes: after them, but before
// the newest step, and never straight after a tool's message, which some providers refuse.
func (d *draft) anchor(id ID) ID {
	id = d.beforeNewest(id)
	for i, _ := search(d.visible, id+1); i > 0 && d.visible[i-1].msg.Role == RoleTool; {
		for i--; i > 0 && d.visible[i].msg.answersCall(); {
			i--
		}
		id = d.visible[i].msg.ID - 1
	}
	return id
}

func (d *draft) beforeNewest(id ID) ID {
	if e := lastWhere(d.visible, func(e *entry) bool { return !e.msg.answersCall() && !e.msg.instructs() }); e != nil {
		return min(id, e.msg.ID-1)
	}
	return id
}

// accountForLedger charges the ledger's growth to the edit that caused it, so
// that the savings add up. A ledger that changes alone gets an edit of its own.
func (d *draft) accountForLedger(before rendering) {
	rest := d.in.scale.size(before.total) - d.in.scale.size(d.size)
	var last *edit
	for _, ed := range d.edits {
		rest -= ed.Saved
		if ed.Kind != EditRecall {
			last = ed
		}
	}
	if last != nil {
		last.Saved += rest
	} else if d.newLedger(0) != nil {
		d.edits = append(d.edits, &edit{Kind: EditNotes, Reason: "the record was written again to fit", Saved: rest})
	}
}

// newLedger returns the draft's ledger, or nil if the log has the same.
func (d *draft) newLedger(needs ID) *ledgerNote {
	if old := d.in.layout.ledger; d.ledger.Text == old.Text && d.ledger.Anchor == old.Anchor {
		return nil
	}
	return &ledgerNote{d.ledger.Text, d.ledger.Anchor, needs}
}

// fill adds what the draft has changed to a plan.
func (d *draft) fill(result *plan) {
	d.accountForLedger(result.before)
	needs := d.needs(&edit{})
	for _, ed := range d.edits {
		if ed.Needs = d.needs(ed); ed.Kind != EditRecall {
			needs = max(needs, ed.Needs)
		}
	}
	result.edits, result.ledger = append(result.edits, d.edits...), d.newLedger(needs)
	result.proposals, result.rejections = d.proposals, d.rejections
}

// needs returns the newest message that an edit depends on. That is normally
// the newest of all, so that a rewind restores the view as it then was. But a
// caller who rewrites the latest message on every turn would then undo every
// edit on every turn, so edits that are made again depend on less.
func (d *draft) needs(ed *edit) ID {
	needs := d.in.tail()
	if !d.in.status.Redo {
		return needs
	}
	if i, _ := search(d.in.entries, d.beforeNewest(needs)+1); i > 0 {
		needs = d.in.entries[i-1].msg.ID
	}
	for _, id := range ed.Messages {
		needs = max(needs, id)
	}
	for _, p := range ed.From {
		needs = max(needs, p.Reply)
	}
	return needs
}
