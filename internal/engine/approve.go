package engine

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
)

func (c *Conversation) Pending() []config.Suggestion {
	c.mu.Lock()
	defer c.mu.Unlock()
	var pending []config.Suggestion
	scale := c.renderer().Scale
	for s := range history.Live(c.log.Proposals) {
		if e := history.Find(c.log.Entries, s.Message); s.Pending && plan.WhyNotPrune(e) == "" {
			pending = append(pending, config.Suggestion{Message: s.Message, Confidence: s.Confidence, Reason: s.Reason, Tokens: scale.Size(c.counter.Entry(e))})
		}
	}
	slices.SortFunc(pending, func(a, b config.Suggestion) int { return int(a.Message - b.Message) })
	return pending
}

func (c *Conversation) Approve(messages ...message.ID) error {
	c.mu.Lock()
	defer c.unlock()
	chosen, err := c.log.ChoosePending(messages)
	if err != nil {
		return err
	}
	proposals := history.FilterSuggestions(c.log.Proposals, func(history.Suggested) bool { return true })
	for _, p := range proposals {
		for i, s := range p.Suggestions {
			p.Suggestions[i].Pending = s.Pending && (p.Shelved || !chosen[s.Message])
		}
	}
	c.log.SetProposals(proposals)
	return nil
}

func (c *Conversation) Reject(messages ...message.ID) error {
	c.mu.Lock()
	defer c.unlock()
	chosen, err := c.log.ChoosePending(messages)
	if err != nil {
		return err
	}
	for s := range history.Live(c.log.Proposals) {
		if chosen[s.Message] {
			c.emitOnce(plan.Rejection(s.Message, s.Confidence, notApproved))
		}
	}
	c.log.SetProposals(history.FilterSuggestions(c.log.Proposals, func(s history.Suggested) bool { return !chosen[s.Message] }))
	return nil
}
