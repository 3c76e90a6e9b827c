package plan

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/markup"
)

// A cap on messages has marks of its own. The margin leaves places for one more turn.
const (
	capMargin           = 4
	capEarly, capTarget = 3.0 / 4, 1.0 / 2
)

func (p Planner) overCap(messages int) bool {
	return p.Cfg.MaxMessages > 0 && messages > p.Cfg.MaxMessages
}

func (p Planner) nearCap(messages int) bool {
	return p.Cfg.MaxMessages > 0 && messages >= p.Cfg.MaxMessages-capMargin
}

// urgency is why a view of some size should shrink. Each includes those before it.
type urgency int

const (
	notDue    urgency = iota
	nearlyDue         // time to start a summary in the background
	triggered         // at the trigger, near the cap, or on the way there with no cache to lose
	over              // the view may not be sent
)

// urgency is the one rule for when. Size includes what is about to be quoted.
func (p Planner) urgency(l limits, size, messages int) urgency {
	beyond := func(share float64) bool { return size > l.low+portion(l.Trigger-l.low, share) }
	switch {
	case p.Summaries.Tried && p.Ready != nil, p.owesSummary():
		return triggered // a summary that has been paid for is used
	case !p.HasUnsent():
		return notDue // so that Fit settles
	case size > l.Trigger || p.nearCap(messages):
		return triggered
	case p.Cold && beyond(tuning.coldStart) && slices.ContainsFunc(p.Edits, madeRoom):
		return triggered
	case p.Cfg.BackgroundSummaries && !p.Summaries.Running && p.Ready == nil &&
		(beyond(0.5) || p.Cfg.MaxMessages > 0 && messages >= portion(p.Cfg.MaxMessages-capMargin, capEarly)):
		return nearlyDue
	}
	return notDue
}

func madeRoom(ed *history.Edit) bool {
	return ed.Kind == history.EditMask || ed.Kind == history.EditRecord || ed.Kind == history.EditSummary || ed.Kind == history.EditDrop
}

// turnsSinceEdit starts with the request that the last edit went out in.
func (p Planner) turnsSinceEdit() []history.Turn {
	first := len(p.Turns)
	for first > 0 && p.Turns[first-1].After >= p.Status.LastEdit {
		first--
	}
	return p.Turns[first:]
}

func (p Planner) hasAsked() bool { return history.Find(p.Layout.Visible, p.Status.AskedIn) != nil }

// timeToAsk reports whether the trigger is about two turns away.
func (p Planner) timeToAsk(preamble, size int) bool {
	if len(p.Edits) == 0 || !p.HasUnsent() || !p.AsksOnce() || !p.HasTags() || p.hasAsked() || size+2*p.Counter.Count(markup.Ask) > p.Budget.Counted {
		return false
	}
	growth := 0
	if turns := p.turnsSinceEdit(); len(turns) > 0 {
		growth = (size - turns[0].Counted) / len(turns)
	}
	return size+2*growth > p.Limits(preamble).Trigger
}

// usesTools reports whether the conversation's recent steps are an agent's.
func (p Planner) usesTools() bool {
	const recent = 50 // messages: with no call among so many, it is a chat
	return slices.ContainsFunc(p.Entries[max(0, len(p.Entries)-recent):], func(e *history.Entry) bool { return e.Msg.Has(message.PartToolCall) })
}
