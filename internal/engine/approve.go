package engine

import (
	"fmt"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
)

func (c *Conversation) Approve(messages ...message.ID) error { return c.decide(messages, true) }

func (c *Conversation) Reject(messages ...message.ID) error { return c.decide(messages, false) }

// decide changes nothing unless each message has a pending suggestion.
func (c *Conversation) decide(messages []message.ID, approved bool) error {
	c.mu.Lock()
	defer c.unlock()
	open, chosen := history.Suggestions(c.log.Proposals), map[message.ID]bool{}
	var rejections []config.Event
	for _, id := range messages {
		if chosen[id] = true; !open[id].Pending {
			return fmt.Errorf("contextmgr: a pending suggestion for %v: %w", id, history.ErrNotFound)
		}
		if !approved {
			rejections = append(rejections, plan.Rejection(id, open[id].Confidence, notApproved))
		}
	}
	proposals := history.FilterSuggestions(c.log.Proposals, func(s history.Suggested) bool { return approved || !chosen[s.Message] })
	for _, p := range proposals {
		for i, s := range p.Suggestions {
			p.Suggestions[i].Pending = s.Pending && !chosen[s.Message]
		}
	}
	c.emitOnce(rejections...)
	c.log.SetProposals(proposals)
	return nil
}
