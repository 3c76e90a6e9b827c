package plan

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/markup"
)

// draft is a copy of the layout that edits are tried on, so that a Fit which
// fails or thinks better of it leaves the log as it was.
type draft struct {
	in Planner
	history.Layout
	limits

	tagged     bool
	tagCost    int
	openingEnd message.ID

	// sparesAttachments says that the view fitted before any edit.
	sparesAttachments bool

	// size and count are those of the view without its record.
	size, count int

	// reserve is the room to leave for recalled text, and recordRoom for the record.
	reserve, recordRoom int

	edits      []*history.Edit
	proposals  []history.Proposal
	rejections []config.Event
}

func (p Planner) newDraft(tagged bool, l limits) *draft {
	d := (&draft{in: p, Layout: p.Layout, limits: l, tagged: tagged, proposals: p.Proposals}).clone()
	if tagged {
		d.tagCost = p.Counter.Count(markup.Tag(int(p.Tail()), 100, l.hard))
	}
	d.openingEnd, d.sparesAttachments = p.openingEnd(), !p.IsOver(p.Measure(&p.Layout, tagged))
	d.Record = history.Record{}
	d.measure()
	return d
}

// clone shares an entry until add changes it, since a first request may bring many
// times the budget. One with a tag is copied at once, so that a trial which is thrown
// away does not cost the others that tag's count.
func (d *draft) clone() *draft {
	copied := *d
	copied.Visible = slices.Clone(d.Visible)
	for i, e := range d.Visible {
		if e.Tagged != nil {
			copied.Visible[i] = new(*e)
		}
	}
	copied.edits, copied.rejections = slices.Clone(d.edits), slices.Clone(d.rejections)
	return &copied
}

func (d *draft) measure() {
	v := d.in.Measure(&d.Layout, d.tagged)
	d.size, d.count = v.Total, v.Messages
}

func (d *draft) overCap() bool { return d.in.overCap(d.count) }

func (d *draft) fits() bool { return d.size <= d.hard && !d.overCap() }

// stepCost is about what hiding the step would free.
func (d *draft) stepCost(s *history.Step) int {
	n := 0
	for _, e := range s.Entries {
		n += d.in.Counter.Entry(e) + d.tagCost
	}
	return n
}

func (d *draft) cost(steps []*history.Step) (tokens int) {
	for _, s := range steps {
		tokens += d.stepCost(s)
	}
	return tokens
}

func (d *draft) hide(kind history.EditKind, steps []*history.Step, reason string) {
	if len(steps) > 0 {
		d.add(&history.Edit{Kind: kind, Messages: history.IDsOf(history.EntriesOf(steps)), Reason: reason})
	}
}

// add makes an edit and works out what it saves.
func (d *draft) add(ed *history.Edit) {
	before := d.size
	for _, id := range ed.Messages {
		if i, ok := history.Position(d.Visible, id); ok {
			d.Visible[i] = new(*d.Visible[i])
		}
	}
	d.Apply(ed, d.Visible)
	d.Sweep()
	d.measure()
	ed.Saved = d.in.Scale.Size(before - d.size)
	d.edits = append(d.edits, ed)
}

// anchor returns where a note about messages up to id goes: after them, but before
// the newest step, and never straight after a tool's message, which some providers refuse.
func (d *draft) anchor(id message.ID) message.ID {
	id = d.beforeNewest(id)
	for i, _ := history.Position(d.Visible, id+1); i > 0 && d.Visible[i-1].Msg.Role == message.RoleTool; {
		for i--; i > 0 && d.Visible[i].Msg.AnswersCall(); {
			i--
		}
		id = d.Visible[i].Msg.ID - 1
	}
	return id
}

func (d *draft) beforeNewest(id message.ID) message.ID {
	if e := history.LastWhere(d.Visible, func(e *history.Entry) bool { return !e.Msg.AnswersCall() && !e.Msg.Instructs() }); e != nil {
		return min(id, e.Msg.ID-1)
	}
	return id
}

// accountForRecord charges the record's growth to the edit that caused it, so
// that the savings add up. A record that changes alone gets an edit of its own.
func (d *draft) accountForRecord(before render.Rendering) {
	rest := d.in.Scale.Size(before.Total) - d.in.Scale.Size(d.size)
	var last *history.Edit
	for _, ed := range d.edits {
		rest -= ed.Saved
		if ed.Kind != history.EditRecall {
			last = ed
		}
	}
	if last != nil {
		last.Saved += rest
	} else if d.newRecord(0) != nil {
		d.edits = append(d.edits, &history.Edit{Kind: history.EditNotes, Reason: "the record was written again to fit", Saved: rest})
	}
}

// newRecord returns the draft's record, or nil if the log has the same.
func (d *draft) newRecord(needs message.ID) *history.Record {
	if old := d.in.Layout.Record; d.Record.Text == old.Text && d.Record.Anchor == old.Anchor {
		return nil
	}
	return &history.Record{Text: d.Record.Text, Anchor: d.Record.Anchor, Needs: needs}
}

// fill adds what the draft has changed to a plan.
func (d *draft) fill(result *Result) {
	d.accountForRecord(result.Before)
	needs := d.needs(&history.Edit{})
	for _, ed := range d.edits {
		if ed.Needs = d.needs(ed); ed.Kind != history.EditRecall {
			needs = max(needs, ed.Needs)
		}
	}
	result.Edits, result.Record = append(result.Edits, d.edits...), d.newRecord(needs)
	result.Proposals, result.Rejections = d.proposals, d.rejections
}

// needs returns the newest message that an edit depends on. That is normally
// the newest of all, so that a rewind restores the view as it then was. But a
// caller who rewrites the latest message on every turn would then undo every
// edit on every turn, so edits that are made again depend on less.
func (d *draft) needs(ed *history.Edit) message.ID {
	needs := d.in.Tail()
	if !d.in.Status.Redo {
		return needs
	}
	if i, _ := history.Position(d.in.Entries, d.beforeNewest(needs)+1); i > 0 {
		needs = d.in.Entries[i-1].Msg.ID
	}
	for _, id := range ed.Messages {
		needs = max(needs, id)
	}
	for _, p := range ed.From {
		needs = max(needs, p.Reply)
	}
	return needs
}
