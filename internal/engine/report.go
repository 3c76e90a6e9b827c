package engine

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/render"
)

// Look runs read under the lock, on the log with its sizes and limits. What read returns
// must share nothing with the log that can change.
func Look[T any](c *Conversation, read func(plan.Planner) T) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return read(c.planner())
}

// Status returns the small state of the log.
func (c *Conversation) Status() history.Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Status
}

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
func (c *Conversation) Revision() (revision int64) {
	c.locked(func() { revision = c.log.Revision })
	return revision
}
