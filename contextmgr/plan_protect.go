package contextmgr

import (
	"cmp"
	"slices"
)

// What may be hidden or shortened is decided here. plan_keep.go chooses the steps
// that are kept.

// steps returns the visible steps with their holds set.
func (d *draft) steps() []*step {
	steps := groupSteps(d.visible)
	request, newest := currentRequest(d.visible), newestEntry(d.visible)
	// Text that rides with tool results starts no new turn for the provider.
	openers := []*entry{loopOpener(d.visible, request), loopOpener(d.visible, lastWhere(d.visible, (*entry).standsAlone))}
	for _, s := range steps {
		if slices.Contains(s.entries, newest) {
			s.inUse = "it is in the newest step"
		} else if s.open() {
			s.inUse = "its tool call is still running"
		}
		if s.inUse != "" || slices.Contains(s.entries, request) || s.any((*entry).untouchable) {
			s.hold = protected
		} else if slices.Contains(openers, s.entries[0]) {
			s.hold = kept
		}
	}
	k := d.newKeeper(steps)
	k.keepBrief()
	k.keepFolderRules()
	k.keepShortMessages()
	k.keepRestored()
	k.keepAttachments()
	return steps
}

// standsAlone reports whether it is a user's message with no tool results.
func (e *entry) standsAlone() bool { return e.spoken() && !e.msg.answersCall() }

// loopOpener returns the first reply after start, if it has reasoning and a later
// one has none. Claude refuses a tool loop that does not open with its thinking.
func loopOpener(entries []*entry, start *entry) *entry {
	var first *entry
	for _, e := range entries[slices.Index(entries, start)+1:] {
		switch reasons := e.msg.has(PartReasoning); {
		case e.msg.Role != RoleAssistant:
		case !reasons:
			return first
		case first == nil:
			first = e
		}
	}
	return nil
}

func (e *entry) untouchable() bool { return e.pinned || e.msg.instructs() }

// heldTokens returns the size of the pinned messages, and of a request that the
// agent is at work on, if they take much of the room. The marks must
// then lie above them, or every turn would be at the trigger.
func (p planner) heldTokens(room int) int {
	visible := p.layout.visible
	held := 0
	for _, e := range visible {
		if e.untouchable() {
			held += p.counter.entry(e)
		}
	}
	if e := standingRequest(visible); e != nil && held+p.counter.entry(e) <= room {
		held += p.counter.entry(e)
	}
	if held <= portion(room, tuning.heldRoom) {
		return 0
	}
	return held
}

// standingRequest returns the current request if steps follow it and it is not
// pinned, or else nil.
func standingRequest(entries []*entry) *entry {
	if e := currentRequest(entries); e != nil && e != newestEntry(entries) && !e.untouchable() {
		return e
	}
	return nil
}

func (e *entry) isRestored() bool { return e.restored }

// keptOnRequest reports whether the step is held because someone restored it.
func (s *step) keptOnRequest() bool { return s.hold == kept && s.any((*entry).isRestored) }

func freeSteps(steps []*step) []*step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.hold != free })
}

// yieldsToNewest reports whether the step is hidden before anything is clipped.
func (s *step) yieldsToNewest() bool {
	return !s.brief && !s.any((*entry).spoken) && (s.hold == free || s.keptOnRequest())
}

// mustShow returns the messages that are never hidden, but that a rewind can
// leave so.
func (p planner) mustShow() []ID {
	if len(p.layout.visible) == len(p.entries) {
		return nil
	}
	return idsOf(slices.DeleteFunc([]*entry{newestEntry(p.entries), currentRequest(p.entries)}, func(e *entry) bool {
		return e == nil || !e.hidden()
	}))
}

// whyNotPrune says why a message cannot be pruned, whatever is around it.
func whyNotPrune(e *entry) string {
	switch {
	case e == nil:
		return "there is no such message"
	case e.hidden():
		return "it is already hidden"
	case e.msg.instructs():
		return "it is a system message"
	case e.pinned:
		return "it is pinned"
	}
	return ""
}

// mayShorten reports whether a message of the step may give way to stubs.
func (s *step) mayShorten(e *entry) bool { return s.inUse == "" && !s.brief && !e.untouchable() }

// whyKeep says why a message of a step stays although the model would prune it.
func (d *draft) whyKeep(s *step, e *entry) string {
	switch {
	case s.inUse != "" || e.untouchable():
		return cmp.Or(whyNotPrune(e), s.inUse)
	case s.hold == protected && e == currentRequest(d.visible):
		return "it is the current request"
	case s.brief:
		return "the task, the opening messages and loaded skills stay word for word"
	case e.restored && s.hold != free:
		return "it was restored"
	case s.hold == free || e.msg.answersCall():
		return ""
	case s.spared:
		return "attachments stay while the request fits"
	case e.spoken():
		return "the user's short messages stay word for word"
	}
	return "its step holds a message that must stay"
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
func (s *step) mayClip(e *entry, p Part, request *entry, r reach) bool {
	switch own := e.msg.Role == RoleUser && p.Kind != PartToolResult && p.CallID == ""; {
	case e.untouchable() || p.Sealed:
		return false
	case p.Kind == PartToolCall:
		return r >= calls && s.hold == protected
	case own && e == request:
		// Nothing of an image or a PDF would be left, and the model would answer without it.
		return r >= theRequest && p.Kind != PartMedia
	case own:
		return r >= theBrief && s.brief
	}
	return r >= theBrief || !s.brief || s.inUse != ""
}

// isDoctored reports whether it shows a call with other arguments than it had.
func (e *entry) isDoctored() bool {
	return slices.ContainsFunc(e.cuts(), func(c cut) bool { return c.Part < len(e.msg.Parts) && e.msg.Parts[c.Part].Kind == PartToolCall })
}
