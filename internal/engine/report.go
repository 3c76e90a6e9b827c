package engine

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/render"
)

// Look is read for other packages, with the log's sizes and limits. What f returns must
// share nothing with the log that can change.
func Look[T any](c *Conversation, f func(plan.Planner) T) T {
	return read(c, func(*history.Log) T { return f(c.planner()) })
}

// Status returns the small state of the log.
func (c *Conversation) Status() history.Status {
	return read(c, func(l *history.Log) history.Status { return l.Status })
}

type LastErasure = history.LastErasure

func (c *Conversation) LastErasure() LastErasure { return c.Status().LastErasure() }

// Peek also returns the size of each message.
func (c *Conversation) Peek() (view render.View, sizes []int) {
	c.locked(func() {
		view, sizes = c.renderer().Peek()
		content.CloneAll(view.Messages)
	})
	return view, sizes
}

func (c *Conversation) Message(id message.ID) (message.Message, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.log.Resolve(id); e != nil {
		return content.Clone(e.Message()), true
	}
	return message.Message{}, false
}

func (c *Conversation) Find(match func(message.Message) bool) []message.ID {
	var messages []message.Message
	c.locked(func() {
		for _, e := range slices.Concat(c.log.Head, c.log.Entries) {
			for _, label := range e.Expired().Labels {
				messages = append(messages, label.Message())
			}
			messages = append(messages, e.Message())
		}
	})
	var found []message.ID
	for _, m := range content.CloneAll(messages) {
		if match(m) {
			found = append(found, m.ID)
		}
	}
	return found
}

// Revision changes whenever anything else does. It is not saved.
func (c *Conversation) Revision() int64 {
	return read(c, func(l *history.Log) int64 { return l.Revision })
}

// Untouched reports whether requests still go as their client wrote them.
func (c *Conversation) Untouched() bool {
	return Look(c, func(p plan.Planner) bool { return p.Untouched() && p.Status.Transport.StrippedThrough == 0 })
}

// OffersTool reports whether the last view was fitted for the transport's tool.
func (c *Conversation) OffersTool() bool { return Look(c, plan.Planner.OwnToolTokens) > 0 }

// ErasedWith returns the messages that erasing this one would take, itself included.
func (c *Conversation) ErasedWith(id message.ID) []message.ID {
	return read(c, func(l *history.Log) []message.ID { return l.ErasedWith(id) })
}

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
