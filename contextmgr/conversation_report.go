package contextmgr

import "slices"

// Peek returns the view as it stands. It makes no edit, so the view may be over
// the budget.
func (c *Conversation) Peek() View {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.renderer()
	view := r.export(r.current())
	view.Messages = cloneAll(view.Messages)
	return view
}

// Message returns the original of a message, hidden or not.
func (c *Conversation) Message(id ID) (Message, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.log.resolve(id); e != nil {
		return e.message().clone(), true
	}
	return Message{}, false
}

// Find returns the IDs of the messages that match, hidden ones too, oldest first:
// those with a [Message.Key], say, or all of one speaker's.
//
// A message that went for [Config.MaxHidden] may live on in the notes. If it had a
// Speaker or a Key, match sees it with no parts, and its ID is good only for Erase.
// That holds for the last 1,000 such messages, and for each speaker's first.
func (c *Conversation) Find(match func(Message) bool) []ID {
	var messages []Message
	c.locked(func() {
		for _, e := range slices.Concat(c.log.head, c.log.entries) {
			for _, label := range e.expired().labels() {
				messages = append(messages, label.message())
			}
			messages = append(messages, e.message())
		}
	})
	var found []ID
	for _, m := range cloneAll(messages) {
		if match(m) {
			found = append(found, m.ID)
		}
	}
	return found
}

// Edits returns every edit, oldest first.
func (c *Conversation) Edits() []Edit {
	c.mu.Lock()
	defer c.mu.Unlock()
	edits := make([]Edit, len(c.log.edits))
	for i, ed := range c.log.edits {
		edits[i] = ed.export()
	}
	return edits
}

// Archive returns every hidden or shortened message, oldest first.
func (c *Conversation) Archive() []Archived {
	c.mu.Lock()
	defer c.mu.Unlock()
	var archive []Archived
	r := c.renderer()
	for _, e := range r.entries {
		if e.archived() {
			archive = append(archive, r.archive(e))
		}
	}
	return archive
}

// Usage returns the figures for the view as it stands.
func (c *Conversation) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.planner()
	view := p.current()
	u := p.usage(view)
	u.Trigger, u.Revision = p.calibration.Predict(max(0, p.limits(view.preamble).trigger)), c.log.revision
	return u
}
