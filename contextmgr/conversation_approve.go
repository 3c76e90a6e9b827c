package contextmgr

import (
	"slices"
)

// Pending returns the suggestions that await a decision, oldest message first.
func (c *Conversation) Pending() []Suggestion {
	c.mu.Lock()
	defer c.mu.Unlock()
	var pending []Suggestion
	scale := c.renderer().scale
	for s := range live(c.log.proposals) {
		if e := find(c.log.entries, s.Message); s.Pending && whyNotPrune(e) == "" {
			pending = append(pending, Suggestion{s.Message, s.Confidence, s.Reason, scale.size(c.counter.entry(e))})
		}
	}
	slices.SortFunc(pending, func(a, b Suggestion) int { return int(a.Message - b.Message) })
	return pending
}

// Approve accepts the pending suggestions for these messages. They take effect
// at the next Fit.
func (c *Conversation) Approve(messages ...ID) error {
	c.mu.Lock()
	defer c.unlock()
	chosen, err := c.log.choosePending(messages)
	if err != nil {
		return err
	}
	proposals := filterSuggestions(c.log.proposals, func(suggested) bool { return true })
	for _, p := range proposals {
		for i, s := range p.Suggestions {
			p.Suggestions[i].Pending = s.Pending && (p.Shelved || !chosen[s.Message])
		}
	}
	c.log.setProposals(proposals)
	return nil
}

// Reject discards the pending suggestions for these messages.
func (c *Conversation) Reject(messages ...ID) error {
	c.mu.Lock()
	defer c.unlock()
	chosen, err := c.log.choosePending(messages)
	if err != nil {
		return err
	}
	for s := range live(c.log.proposals) {
		if chosen[s.Message] {
			c.emit(rejection(s.Message, s.Confidence, "not approved"))
		}
	}
	c.log.setProposals(filterSuggestions(c.log.proposals, func(s suggested) bool { return !chosen[s.Message] }))
	return nil
}
