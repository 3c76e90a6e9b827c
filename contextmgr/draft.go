package contextmgr

import (
	"slices"

	"github.com/winnow/winnow/internal/view/tag"
)

// draft is a copy of the board that edits are tried on, so that a Fit which
// fails or thinks better of it leaves the log as it was.
type draft struct {
	c *Conversation
	board
	limits

	tagged       bool
	tagCost      int
	firstRequest ID

	// size and count are those of the view without its ledger.
	size, count int

	// reserve is the room to leave for recalled text, and ledgerRoom for the ledger.
	reserve, ledgerRoom int

	edits     []*edit
	proposals []proposal
	events    []Event

	// touched is the newest message that an edit has hidden or shortened.
	touched ID
}

func (c *Conversation) newDraft(tagged bool, l limits) *draft {
	d := (&draft{c: c, board: *c.currentBoard(), limits: l, tagged: tagged, proposals: c.proposals}).clone()
	if tagged {
		d.tagCost = c.counter.Count(tag.Line(int(c.tail()), 100, l.hard))
	}
	if i := slices.IndexFunc(c.entries, (*entry).spoken); i >= 0 {
		d.firstRequest = c.entries[i].msg.ID
	}
	d.ledger = ledgerNote{}
	d.measure()
	return d
}

func (d *draft) clone() *draft {
	copied := *d
	entries := make([]entry, len(d.visible))
	copied.visible = make([]*entry, len(d.visible))
	for i, e := range d.visible {
		entries[i] = *e
		copied.visible[i] = &entries[i]
	}
	copied.edits, copied.events = slices.Clone(d.edits), slices.Clone(d.events)
	return &copied
}

func (d *draft) measure() {
	r := d.c.render(&d.board, d.tagged)
	d.size, d.count = r.total, len(r.items)
}

func (d *draft) overCap() bool { return d.c.overCap(d.count) }
func (d *draft) fits() bool    { return d.size <= d.hard && !d.overCap() }

// stepCost is about what hiding the step would free.
func (d *draft) stepCost(s *step) int {
	n := 0
	for _, e := range s.entries {
		n += d.c.counter.entry(e) + d.tagCost
	}
	return n
}

// add makes an edit and works out what it saves.
func (d *draft) add(ed *edit) {
	if ed.Kind != EditRecall && len(ed.Messages) > 0 {
		d.touched = max(d.touched, slices.Max(ed.Messages))
	}
	before := d.size
	d.apply(ed, d.visible)
	d.sweep()
	d.measure()
	ed.Saved = d.c.currentScale().size(before - d.size)
	d.edits = append(d.edits, ed)
}

// anchor returns where a note about messages up to id goes: after them, but
// before the newest step.
func (d *draft) anchor(id ID) ID {
	if e := lastWhere(d.visible, func(e *entry) bool { return !e.msg.answersCall() && !e.msg.instructs() }); e != nil {
		return min(id, e.msg.ID-1)
	}
	return id
}

// accountForLedger charges the ledger's growth to the edit that caused it, so
// that the savings add up. A ledger that changes alone gets an edit of its own.
func (d *draft) accountForLedger(before rendering) {
	rest := d.c.currentScale().size(before.total - d.size)
	var last *edit
	for _, ed := range d.edits {
		rest -= ed.Saved
		if ed.Kind != EditRecall {
			last = ed
		}
	}
	if last != nil {
		last.Saved += rest
	} else if d.ledgerChanged() {
		d.edits = append(d.edits, &edit{Kind: EditNotes, Reason: "the ledger was written again to fit", Saved: rest})
	}
}

func (d *draft) ledgerChanged() bool {
	old := d.c.board.ledger
	return d.ledger.Text != old.Text || d.ledger.Anchor != old.Anchor
}

func (c *Conversation) commitEdit(ed *edit, needs ID, failure error) Edit {
	c.status.LastNumber++
	ed.Number, ed.After, ed.Needs = c.status.LastNumber, c.tail(), needs
	c.commit(record{Edit: ed})
	if ed.Kind != EditRecall {
		c.status.LastEdit = c.tail()
	}
	event := ed.event()
	if ed.Kind == EditDrop {
		event.Err = failure
	}
	c.emit(event)
	return ed.export()
}

// commit makes the draft's edits real and returns them.
func (d *draft) commit(failure error) []Edit {
	c := d.c
	var made []Edit
	needs := ID(0)
	for _, ed := range d.edits {
		made = append(made, c.commitEdit(ed, d.needs(ed), failure))
		if ed.Kind != EditRecall {
			needs = max(needs, ed.Needs)
		}
	}
	if d.ledgerChanged() {
		d.ledger.Needs = max(needs, d.needs(&edit{}))
		c.commit(record{Ledger: new(d.ledger)})
		c.status.LastEdit = c.tail()
	}
	c.setProposals(d.proposals)
	for _, event := range d.events {
		c.emit(event)
	}
	return made
}

// needs returns the newest message that an edit depends on. That is normally
// the newest of all, so that a rewind restores the view as it then was. But a
// caller who rewrites the latest message on every turn would then undo every
// edit on every turn, so edits that are made again depend on less.
func (d *draft) needs(ed *edit) ID {
	needs := d.c.tail()
	if !d.c.status.Redo {
		return needs
	}
	if i, _ := search(d.c.entries, d.anchor(needs)+1); i > 0 {
		needs = d.c.entries[i-1].msg.ID
	}
	for _, id := range ed.Messages {
		needs = max(needs, id)
	}
	for _, p := range ed.From {
		needs = max(needs, p.Reply)
	}
	return needs
}
