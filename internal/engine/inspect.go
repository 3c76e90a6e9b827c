package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// Untouched reports whether requests still go as their client wrote them.
func (c *Conversation) Untouched() (untouched bool) {
	c.locked(func() { untouched = c.renderer().Untouched() && c.log.Status.Transport.StrippedThrough == 0 })
	return untouched
}

// ReplyTokens is what the Config keeps free for the reply.
func (c *Conversation) ReplyTokens() int { return c.cfg.ReplyTokens }

// Requests returns the first and the last thing that a user said.
func (c *Conversation) Requests() (first, last string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.log.Entries {
		if e.Msg.Role == message.RoleUser && !e.Blank && e.Msg.Has(message.PartText) {
			last = e.Message().Text()
			first = cmp.Or(first, last)
		}
	}
	return first, last
}

// Approved returns the approved prunes that have yet to act. Each has the messages that
// it cannot go without and that nobody has decided on, as a call has its results.
func (c *Conversation) Approved() map[message.ID][]message.ID {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := history.Suggestions(c.log.Proposals)
	approved := map[message.ID][]message.ID{}
	for _, step := range history.GroupSteps(c.log.Layout.Visible) {
		undecided := slices.DeleteFunc(history.IDsOf(step.Entries), func(id message.ID) bool { return !open[id].Pending })
		for _, e := range step.Entries {
			if s, suggested := open[e.Msg.ID]; !suggested || s.Pending {
				continue
			}
			if approved[e.Msg.ID] = undecided; e.Msg.Has(message.PartToolResult) {
				approved[e.Msg.ID] = nil // A stub can take its place.
			}
		}
	}
	return approved
}

// ErasedWith returns the messages that erasing this one would take, itself included.
func (c *Conversation) ErasedWith(id message.ID) (erased []message.ID) {
	c.locked(func() { erased = slices.Sorted(maps.Keys(c.log.ErasedWith([]message.ID{id}))) })
	return erased
}

// countAsBefore gives a conversation that has come from the Store, and has had no
// request since, the tokenizer of its last one. Its sizes would change otherwise.
func (s *Channels) countAsBefore(c *Conversation) {
	var last history.Transport
	c.locked(func() {
		if c.counter == c.ownCounter {
			last = c.log.Status.Transport
		}
	})
	if last.Model == "" || s.TokenizerOf == nil {
		return
	}
	counter := render.NewCounter(s.TokenizerOf(last, c.cfg.Tokenizer))
	c.locked(func() {
		if c.counter == c.ownCounter {
			c.counter = counter
		}
	})
}
