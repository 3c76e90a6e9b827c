package contextmgr

import (
	"cmp"
	"slices"
)

// What may be hidden or shortened is decided here, and nowhere else.

// steps returns the visible steps with their holds set.
func (d *draft) steps() []*step {
	steps := groupSteps(d.visible)
	request, newest := currentRequest(d.visible), newestEntry(d.visible)
	// Text that rides with tool results is often the harness's, not the user's.
	task := lastWhere(d.visible, func(e *entry) bool { return e.spoken() && !e.msg.answersCall() })
	openers := []*entry{loopOpener(d.visible, request), loopOpener(d.visible, task)}
	var restored, spoken []*step
	for _, s := range steps {
		if slices.Contains(s.entries, newest) {
			s.inUse = "it is in the newest step"
		} else if s.open() {
			s.inUse = "its tool call is still running"
		}
		switch {
		case s.inUse != "" || slices.Contains(s.entries, request) || s.any((*entry).untouchable):
			s.hold = protected
		case slices.Contains(s.entries, task) || slices.Contains(openers, s.entries[0]):
			s.hold = kept
		case s.any((*entry).isRestored):
			restored = append(restored, s)
		case s.any((*entry).spoken):
			spoken = append(spoken, s)
		}
	}
	rank := d.keepWithin(d.byWorth(spoken), max(portion(d.room(), tuning.keptRoom), min(portion(d.room(), tuning.keptRoomAtMost), tuning.keptAtLeast)), 1)
	slices.Reverse(restored)
	d.keepWithin(restored, portion(d.room(), tuning.restoredRoom), rank)
	return steps
}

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

func (e *entry) untouchable() bool { return e.msg.Pinned || e.msg.instructs() }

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
	return !s.any((*entry).spoken) && (s.hold == free || s.keptOnRequest())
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
	case e.msg.Pinned:
		return "it is pinned"
	}
	return ""
}

// mayShorten reports whether a message of the step may give way to stubs.
func (s *step) mayShorten(e *entry) bool { return s.inUse == "" && !e.untouchable() }

// whyKeep says why a message of a step stays although the model would prune it.
func (d *draft) whyKeep(s *step, e *entry) string {
	switch {
	case !s.mayShorten(e):
		return cmp.Or(whyNotPrune(e), s.inUse)
	case s.hold == protected && e == currentRequest(d.visible):
		return "it is the current request"
	case e.restored && s.hold != free:
		return "it was restored"
	case s.hold == free || e.msg.answersCall():
		return ""
	case e.spoken():
		return "the user's first request and short messages stay word for word"
	}
	return "its step holds a message that must stay"
}

// mayClip reports whether a part of e may be clipped. The user's own words may
// be only in the request that is given.
func mayClip(e *entry, p Part, request *entry) bool {
	own := e.msg.Role == RoleUser && p.Kind != PartToolResult && p.CallID == ""
	return !e.untouchable() && !p.Sealed && (!own || e == request)
}
