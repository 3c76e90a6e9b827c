package plan

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/record"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/markup"
)

// smallRecord is always worth its room. A list beyond largestRecord stops helping a model.
const smallRecord, largestRecord = 24, 2900

// recordView describes the draft to the record.
func (d *draft) recordView() record.View {
	return record.View{
		Hidden: func(id int) bool { return history.Find(d.Visible, message.ID(id)) == nil },
		Cut:    func(id int) bool { e := history.Find(d.Visible, message.ID(id)); return e == nil || len(e.Cuts()) > 0 },
		Count:  d.in.Counter.Count,
	}
}

func (d *draft) recordHeading() int {
	return d.in.Counter.Message(message.WithText(message.RoleUser, markup.RecordHeading+"\n"))
}

// planTokens is the room that the record needs for the agent's open plan, which
// gives way to nothing but the brief.
func (d *draft) planTokens() int {
	if d.in.Cfg.NoRecord {
		return 0
	}
	if tokens := d.in.Facts().PlanTokens(d.recordView()); tokens > 0 {
		return min(tokens+d.recordHeading()+smallRecord, d.workspace()/2)
	}
	return 0
}

// recordAllowance is the most that the record may take, if so much were hidden.
// However much room there is, it must not give back what hiding saved.
func (d *draft) recordAllowance(hidden int) int {
	if d.in.Cfg.NoRecord {
		return 0
	}
	least := int(tuning.tightRecord)
	if !d.in.usesTools() {
		least = min(least, d.hard/6) // A chat has its summary, and few exact values.
	}
	usual := max(least, portion(d.hard, tuning.recordBudget))
	most := min(usual, largestRecord, hidden/3+smallRecord+d.recordHeading())
	return min(most+d.planTokens(), d.workspace()/2)
}

// expectedRecord is the room to clear for the record, if so much more is hidden.
func (d *draft) expectedRecord(toHide int) int {
	allowance := d.recordAllowance(d.hiddenTokens() + max(0, toHide))
	if allowance == 0 {
		return 0
	}
	all := func(int) bool { return true }
	full := d.in.Facts().Write(record.View{Hidden: all, Cut: all, Count: d.in.Counter.Count}, allowance)
	if full == "" {
		return 0
	}
	return min(allowance, d.in.Counter.Count(full)+d.recordHeading()+smallRecord)
}

// showsAll reports whether the draft holds every message whole.
func (d *draft) showsAll() bool {
	return len(d.Visible) == len(d.in.Entries) &&
		!slices.ContainsFunc(d.Visible, func(e *history.Entry) bool { return len(e.Cuts()) > 0 || e.FollowsLoss() })
}

// hiddenTokens is the size of the original text that the draft lacks.
func (d *draft) hiddenTokens() int {
	n := d.in.FullSize
	for _, e := range d.Visible {
		n -= min(e.Size, d.in.Counter.Entry(e))
	}
	return n
}

// lacksRecord reports whether a rewind went back beyond the records kept.
func (p Planner) lacksRecord() bool {
	return p.Status.Redo && !p.Cfg.NoRecord && len(p.Records) == 0 && len(p.Edits) > 0
}

// RecordAfterRestore returns the record for a log that now hides less, or nil if
// it stays as it is, and the size of the view with it.
func (p Planner) RecordAfterRestore() (*history.Record, int) {
	d := p.newDraft(p.HasTags(), p.Limits(p.Preamble(p.HasTags())))
	d.writeRecord()
	return d.newRecord(d.needs(&history.Edit{})), d.size
}

// writeRecord adds the record, in whatever room is left. From then on the draft's
// size includes it.
func (d *draft) writeRecord() {
	bare := d.size
	most := min(d.recordAllowance(d.hiddenTokens()), d.hard-bare-d.reserve)
	if most <= 0 || d.showsAll() {
		return
	}
	view, anchor := d.recordView(), d.recordAnchor()
	view.Text = d.in.ShownText(&d.Layout)
	// The counts of its pieces need not add up to that of the whole.
	for room := most - d.recordHeading(); room > 0; room -= max(d.size-bare-most, room/32+1) {
		d.Record = history.Record{Text: history.Text(markup.Quote(d.in.Facts().Write(view, room))), Anchor: anchor}
		if d.measure(); d.Record.Text == "" || d.overCap() {
			break
		}
		if d.size-bare <= most {
			return
		}
	}
	d.Record = history.Record{}
	d.measure()
}

// recordAnchor puts the record after the brief, in the last gap before the steps that are
// still shown. With no gap, it goes with the prune note, or before the first stub.
func (d *draft) recordAnchor() message.ID {
	if notes := render.Notes(&d.Layout); len(notes) > 0 && d.in.Cfg.MaxMessages > 0 {
		// Under a cap, it shares a message with the last summary.
		return notes[len(notes)-1].Anchor
	}
	var gap, stub message.ID
	next := 0
	for _, s := range d.steps() {
		first := s.Entries[0]
		if first.Index > next || first.FollowsLoss() {
			gap = first.Msg.ID
		}
		if next = s.Last().Index + 1; stub == 0 && !s.Brief && s.Any((*history.Entry).Archived) {
			stub = first.Msg.ID
		}
		if gap != 0 && s.Hold == history.Free {
			break
		}
	}
	if gap == 0 && d.PruneNote != nil {
		return d.PruneNote.Anchor
	}
	return d.anchor(cmp.Or(gap, stub, d.in.Tail()+1) - 1)
}
