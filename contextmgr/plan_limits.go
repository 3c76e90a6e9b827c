package contextmgr

import (
	"fmt"
	"slices"
)

// limits are sizes of a view in our own count, before calibration.
type limits struct {
	low, trigger, hard int

	// preamble is what comes before the conversation, and held what no edit can
	// take out of it, if that is much.
	preamble, held int
}

// room is for the conversation, and workspace is the part that edits can free.
func (l limits) room() int      { return max(0, l.hard-l.preamble) }
func (l limits) workspace() int { return max(0, l.room()-l.held) }

func (l limits) share(of float64) int { return int(of * float64(l.workspace())) }

func (p planner) limits(preamble int) limits {
	l := limits{preamble: preamble, hard: p.budget.counted}
	l.held = p.heldTokens(l.room())
	l.low = min(l.hard, preamble+l.held+l.share(p.cfg.LowWater))
	l.trigger = min(l.hard, preamble+l.held+l.share(p.cfg.Trigger))
	return l
}

func (p planner) overCap(messages int) bool {
	return p.cfg.MaxMessages > 0 && messages > p.cfg.MaxMessages
}

func (p planner) nearCap(messages int) bool {
	return p.cfg.MaxMessages > 0 && messages >= p.cfg.MaxMessages-tuning.capMargin
}

// isOver reports whether a view breaks the budget or the cap. One that the
// provider has counted, and found within the budget, needs no safety margin.
func (p planner) isOver(v viewSize) bool {
	report := p.calibration
	proven := !p.hasUnsent() && v.total == p.lastTurn().Counted && v.total == report.Local &&
		report.Surprise >= 0 && report.Reported <= p.budget.input
	return v.total > p.budget.counted && !proven && !p.attachmentsFit(v) || p.overCap(v.messages)
}

// attachmentsFit reports whether a view with attachments fits with a margin only on what
// is new since the provider counted it. One on the whole would hide a large document.
func (p planner) attachmentsFit(v viewSize) bool {
	report := p.calibration
	growth := p.scale.size(v.total - report.Local)
	return report.Local > 0 && growth >= 0 && report.Reported-min(0, report.Surprise)+2*growth <= p.budget.input &&
		slices.ContainsFunc(p.layout.visible, (*entry).showsAttachment)
}

// budgetError describes a draft that is as small as it can be.
func (d *draft) budgetError() *BudgetError {
	p := d.in
	if d.size <= d.hard {
		return &BudgetError{Need: d.count, Limit: p.cfg.MaxMessages, Unit: "messages", Largest: "the messages that may not be hidden"}
	}
	need := p.calibration.Ceiling(d.size, p.counter.estimated)
	err := &BudgetError{Need: need + p.cfg.ReplyTokens, Limit: p.budget.input + p.cfg.ReplyTokens, Unit: "tokens"}
	most := -1
	weigh := func(name string, tokens int) {
		if tokens > most {
			most, err.Largest = tokens, fmt.Sprintf("%s (%d tokens)", name, min(tokens, err.Need))
		}
	}
	system, pinned := 0, 0
	for _, e := range slices.Concat(p.head, d.visible) {
		switch tokens := p.scale.size(p.counter.entry(e)); {
		case e.msg.instructs():
			system += tokens
		case e.pinned:
			pinned += tokens
		case e == currentRequest(d.visible) && e.msg.has(PartMedia):
			weigh("the current request, "+e.msg.ID.String()+", whose attachments are never removed", tokens)
		case e == currentRequest(d.visible):
			weigh("the current request, "+e.msg.ID.String(), tokens)
		default:
			weigh(fmt.Sprintf("the %s message %v", e.msg.Role, e.msg.ID), tokens)
		}
	}
	weigh("the system prompt", system)
	weigh("the pinned messages", pinned)
	weigh("the tool definitions", p.scale.size(p.toolTokens()))
	weigh("the room kept for the reply", p.cfg.ReplyTokens)
	weigh("what the provider adds", p.scale.Offset)
	return err
}
