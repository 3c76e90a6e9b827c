package plan

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// What may be hidden or shortened is decided here. keep.go chooses the steps
// that are kept.

// steps returns the visible steps with their holds set.
func (d *draft) steps() []*history.Step {
	steps := history.GroupSteps(d.Visible)
	request, newest := history.CurrentRequest(d.Visible), history.NewestEntry(d.Visible)
	// Text that rides with tool results starts no new turn for the provider.
	openers := []*history.Entry{loopOpener(d.Visible, request), loopOpener(d.Visible, history.LastWhere(d.Visible, standsAlone))}
	asking := openRequest(d.Visible)
	// A reply that stops to recall has yet to deal with what it is a reply to.
	prompt := history.LastWhere(d.Visible, func(e *history.Entry) bool { return !d.in.LeadsOn(e) && !e.Msg.Instructs() })
	for _, s := range steps {
		if slices.Contains(s.Entries, newest) || slices.Contains(s.Entries, prompt) && d.in.LeadsOn(newest) {
			s.InUse = "it is in the newest step"
		} else if s.Open() {
			s.InUse = "its tool call is still running"
		}
		if s.InUse != "" || slices.Contains(s.Entries, request) || s.Any(untouchable) || history.Find(asking, s.Entries[0].Msg.ID) != nil && s.Any(showsAttachment) {
			s.Hold = history.Protected
		} else if slices.Contains(openers, s.Entries[0]) {
			s.Hold = history.Kept
		}
	}
	k := d.newKeeper(steps)
	k.keepBrief()
	k.keepLoadedTools()
	k.keepFolderRules()
	k.keepShortMessages()
	k.keepRestored()
	k.keepAttachments()
	return steps
}

// openRequest returns the user's messages that end in the current request, with no
// reply between them. An attachment often comes in one and its question in the next.
func openRequest(entries []*history.Entry) []*history.Entry {
	end := slices.Index(entries, history.CurrentRequest(entries)) + 1
	start := end
	for start > 0 && standsAlone(entries[start-1]) && (start == end || entries[start-1].Index+1 == entries[start].Index) {
		start--
	}
	return entries[start:end]
}

// standsAlone reports whether it is a user's message with no tool results.
func standsAlone(e *history.Entry) bool { return e.Spoken() && !e.Msg.AnswersCall() }

// loopOpener returns the first reply after start, if it has reasoning and a later
// one has none. Claude refuses a tool loop that does not open with its thinking.
func loopOpener(entries []*history.Entry, start *history.Entry) *history.Entry {
	var first *history.Entry
	for _, e := range entries[slices.Index(entries, start)+1:] {
		switch reasons := e.Msg.Has(message.PartReasoning); {
		case e.Msg.Role != message.RoleAssistant:
		case !reasons:
			return first
		case first == nil:
			first = e
		}
	}
	return nil
}

func untouchable(e *history.Entry) bool { return e.Pinned || e.Msg.Instructs() }

// heldTokens returns the size of the pinned messages, and of a request that the
// agent is at work on, if they take much of the room. The marks must
// then lie above them, or every turn would be at the trigger.
func (p Planner) heldTokens(room int) int {
	visible := p.Layout.Visible
	held := 0
	for _, e := range visible {
		if untouchable(e) {
			held += p.Counter.Entry(e)
		}
	}
	if e := standingRequest(visible); e != nil && held+p.Counter.Entry(e) <= room {
		held += p.Counter.Entry(e)
	}
	if held <= room/4 {
		return 0
	}
	return held
}

// standingRequest returns the current request if steps follow it and it is not
// pinned, or else nil.
func standingRequest(entries []*history.Entry) *history.Entry {
	if e := history.CurrentRequest(entries); e != nil && e != history.NewestEntry(entries) && !untouchable(e) {
		return e
	}
	return nil
}

func isRestored(e *history.Entry) bool { return e.Restored }

// keptOnRequest reports whether the step is held because someone restored it.
func keptOnRequest(s *history.Step) bool { return s.Hold == history.Kept && s.Any(isRestored) }

// yieldsToNewest reports whether the step is hidden before anything is clipped.
func yieldsToNewest(s *history.Step) bool {
	return s.Hold == history.Free || keptOnRequest(s) && !s.Brief && !s.Any((*history.Entry).Spoken)
}

// MustShow returns the messages that are never hidden, but that a rewind can
// leave so.
func (p Planner) MustShow() []message.ID {
	if len(p.Layout.Visible) == len(p.Entries) {
		return nil
	}
	return history.IDsOf(slices.DeleteFunc([]*history.Entry{history.NewestEntry(p.Entries), history.CurrentRequest(p.Entries)}, func(e *history.Entry) bool {
		return e == nil || !e.Hidden()
	}))
}

// WhyNotPrune says why a message cannot be pruned, whatever is around it.
func WhyNotPrune(e *history.Entry) string {
	switch {
	case e == nil:
		return "there is no such message"
	case e.Hidden():
		return "it is already hidden"
	case e.Msg.Instructs():
		return "it is a system message"
	case e.Pinned:
		return "it is pinned"
	}
	return ""
}

// whyKeep says why a message of a step stays although the model would prune it.
func (d *draft) whyKeep(s *history.Step, e *history.Entry) string {
	switch {
	case s.InUse != "" || untouchable(e):
		return cmp.Or(WhyNotPrune(e), s.InUse)
	case s.Hold == history.Protected && e == history.CurrentRequest(d.Visible):
		return "it is the current request"
	case s.Brief:
		return "the task, the opening messages and loaded skills stay word for word"
	case e.Restored && s.Hold != history.Free:
		return "it was restored"
	case s.Hold == history.Free || e.Msg.AnswersCall():
		return ""
	case s.Spared:
		return "attachments stay while the request fits"
	case e.Spoken():
		return "the user's short messages stay word for word"
	}
	return "the task responds to it, or its step holds a message that must stay"
}

// reach is how much a clip may touch. Each includes those before it.
type reach int

const (
	outputs  reach = iota // what tools returned, and what the model said
	calls                 // the arguments of calls that may not be hidden
	theBrief              // and whatever else the user wrote earlier
	theRequest
)

// mayClip reports whether a part of one of the step's entries is within reach.
func mayClip(s *history.Step, e *history.Entry, p message.Part, request *history.Entry, r reach) bool {
	switch own := e.Msg.Role == message.RoleUser && p.Kind != message.PartToolResult && p.CallID == ""; {
	case untouchable(e) || p.Sealed:
		return false
	case p.Kind == message.PartToolCall:
		return r >= calls && s.Hold == history.Protected
	case own && s.Hold == history.Protected && content.Attached(p):
		return false // The model would answer without it, and nobody would know.
	case own && e == request:
		return r >= theRequest
	case own:
		return r >= theBrief && s.Brief
	}
	return r >= theBrief || !s.Brief || s.InUse != ""
}

// hasClippedCall reports whether it shows a call with other arguments than it had.
func hasClippedCall(e *history.Entry) bool {
	return slices.ContainsFunc(e.Cuts(), func(c history.Cut) bool {
		return c.Part < len(e.Msg.Parts) && e.Msg.Parts[c.Part].Kind == message.PartToolCall
	})
}
