package contextmgr

// Save returns the whole Conversation, apart from its Config, as JSON.
func (c *Conversation) Save() ([]byte, error) {
	c.mu.Lock()
	records := c.log.records()
	c.mu.Unlock()
	return encode(records)
}

// Load opens what [Conversation.Save] returned, in this or any earlier release.
// It calls no model.
func Load(cfg Config, saved []byte) (*Conversation, error) {
	c, err := New(cfg)
	if err != nil {
		return nil, err
	}
	if err := c.log.replay(saved); err != nil {
		return nil, err
	}
	return c, nil
}

// Rewind removes the messages after last, and undoes the edits that were made
// after it. Zero keeps only the system prompt.
func (c *Conversation) Rewind(last ID) error {
	c.mu.Lock()
	defer c.unlock()
	last, err := c.log.rewindPoint(last)
	if err == nil {
		c.rewind(last, false)
	}
	return err
}

// rewind gives up an unused summary that may have read a user's message that goes.
// Closing says that those only closed a request.
func (c *Conversation) rewind(last ID, closing bool) {
	if c.log.firstSpokenAfter(last) != 0 {
		if ready := c.log.ready; ready != nil && (!closing || !ready.SkipsClosing) {
			c.log.setReady(nil)
		}
		if c.job != nil && (!closing || !c.job.skipsClosing) {
			c.job.outdate()
		}
	}
	if removed := c.log.rewind(last); removed != nil {
		c.emit(Event{Kind: EventRewound, Messages: removed})
	}
}

// Fork returns a new Conversation that is c rewound to last. The two share a
// Config and nothing else.
func (c *Conversation) Fork(last ID) (*Conversation, error) {
	c.mu.Lock()
	defer c.unlock()
	last, err := c.log.rewindPoint(last)
	if err != nil {
		return nil, err
	}
	fork := newConversation(c.cfg)
	fork.counter, fork.prices = newCounter(c.counter.Tokenizer), c.prices
	if err := fork.log.load(c.log.records()); err != nil {
		return nil, err
	}
	if fork.log.firstSpokenAfter(last) != 0 {
		fork.log.setReady(nil)
	}
	if fork.log.rewind(last) != nil {
		// What came after the fork is no part of the new conversation's past.
		fork.log.update(func(s *status) { s.LastID, s.TokensSaved, s.MoneySaved = fork.log.highestID(), 0, 0 })
	}
	return fork, nil
}
