package plan

import (
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// limits are sizes of a view in our own count, before calibration.
type limits struct {
	low, Trigger, hard int

	// preamble is what comes before the conversation, and held what no edit can
	// take out of it, if that is much.
	preamble, held int
}

// room is for the conversation, and workspace is the part that edits can free.
func (l limits) room() int { return max(0, l.hard-l.preamble) }

func (l limits) workspace() int { return max(0, l.room()-l.held) }

func (l limits) share(of float64) int { return int(of * float64(l.workspace())) }

func (p Planner) Limits(preamble int) limits {
	l := limits{preamble: preamble, hard: p.Budget.Counted}
	l.held = p.heldTokens(l.room())
	l.low = min(l.hard, preamble+l.held+l.share(p.Cfg.LowWater))
	l.Trigger = min(l.hard, preamble+l.held+l.share(p.Cfg.Trigger))
	return l
}

// IsOver reports whether a view breaks the budget or the cap. One that the
// provider has counted, and found within the budget, needs no safety margin.
func (p Planner) IsOver(v render.ViewSize) bool {
	report := p.Calibration
	proven := !p.HasUnsent() && v.Total == p.LastTurn().Counted && v.Total == report.Local &&
		report.Surprise >= 0 && report.Reported <= p.Budget.Input
	return v.Total > p.Budget.Counted && !proven && !p.attachmentsFit(v) || p.overCap(v.Messages)
}

// attachmentsFit reports whether a view with attachments fits with a margin only on what
// is new since the provider counted it. One on the whole would hide a large document.
func (p Planner) attachmentsFit(v render.ViewSize) bool {
	report := p.Calibration
	growth := p.Scale.Size(v.Total - report.Local)
	return report.Local > 0 && growth >= 0 && report.Reported-min(0, report.Surprise)+2*growth <= p.Budget.Input &&
		slices.ContainsFunc(p.Layout.Visible, showsAttachment)
}

// budgetError describes a draft that is as small as it can be.
func (d *draft) budgetError() *BudgetError {
	p := d.in
	if d.size <= d.hard {
		return &BudgetError{Need: d.count, Limit: p.Cfg.MaxMessages, Unit: "messages", Largest: "the messages that may not be hidden"}
	}
	need := p.Calibration.Ceiling(d.size, p.Counter.Estimated)
	err := &BudgetError{Need: need + p.Cfg.ReplyTokens, Limit: p.Budget.Input + p.Cfg.ReplyTokens, Unit: "tokens"}
	most := -1
	weigh := func(name string, tokens int) {
		if tokens > most {
			most, err.Largest = tokens, fmt.Sprintf("%s (%d tokens)", name, min(tokens, err.Need))
		}
	}
	system, pinned := 0, 0
	for _, e := range slices.Concat(p.Head, d.Visible) {
		switch tokens := p.Scale.Size(p.Counter.Entry(e)); {
		case e.Msg.Instructs():
			system += tokens
		case e.Pinned:
			pinned += tokens
		case e == history.CurrentRequest(d.Visible) && e.Msg.Has(message.PartMedia):
			weigh("the current request, "+e.Msg.ID.String()+", whose attachments are never removed", tokens)
		case e == history.CurrentRequest(d.Visible):
			weigh("the current request, "+e.Msg.ID.String(), tokens)
		default:
			weigh(fmt.Sprintf("the %s message %v", e.Msg.Role, e.Msg.ID), tokens)
		}
	}
	weigh("the system prompt", system)
	weigh("the pinned messages", pinned)
	weigh("the tool definitions", p.Scale.Size(p.ToolTokens()))
	weigh("the room kept for the reply", p.Cfg.ReplyTokens)
	weigh("what the provider adds", p.Scale.Offset)
	return err
}

type BudgetError struct {
	Need, Limit int
	Unit        string
	Largest     string
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("contextmgr: the request needs at least %d %s, %d over the limit of %d; the largest part is %s",
		e.Need, e.Unit, e.Need-e.Limit, e.Limit, e.Largest)
}
