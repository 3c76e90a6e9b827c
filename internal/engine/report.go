package engine

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// Peek also returns the size of each message.
func (c *Conversation) Peek() (view render.View, sizes []int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.renderer()
	current := r.Current()
	view = r.Export(current)
	view.Messages = content.CloneAll(view.Messages)
	return view, r.Sizes(current)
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
			for _, label := range e.Expired().AllLabels() {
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

func (c *Conversation) Edits() []history.EditReport {
	c.mu.Lock()
	defer c.mu.Unlock()
	edits := make([]history.EditReport, len(c.log.Edits))
	for i, ed := range c.log.Edits {
		edits[i] = ed.Report()
	}
	return edits
}

func (c *Conversation) Archive() []render.Archived {
	c.mu.Lock()
	defer c.mu.Unlock()
	var archive []render.Archived
	r := c.renderer()
	for _, e := range r.Entries {
		if e.Archived() {
			archive = append(archive, r.Archive(e))
		}
	}
	return archive
}

func (c *Conversation) Usage() render.Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.planner()
	view := p.Current()
	u := p.Usage(view)
	u.Trigger = p.Calibration.Predict(max(0, p.Limits(view.Preamble).Trigger))
	return u
}

// Revision changes whenever anything else does. It is not saved.
func (c *Conversation) Revision() (revision int64) {
	c.locked(func() { revision = c.log.Revision })
	return revision
}
