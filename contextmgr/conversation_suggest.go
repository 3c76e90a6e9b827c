package contextmgr

import (
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
)

// rawReply is a reply as the model wrote it, and its place in the log. A reply
// that held nothing but suggestions has no id.
type rawReply struct {
	msg       Message
	after, id ID
}

// readSuggestions asks the Pruner about a reply, and queues what is approved. It
// calls back, so no lock may be held.
func (c *Conversation) readSuggestions(reply rawReply) {
	var visible []Message
	var pruning bool
	c.locked(func() {
		for _, p := range reply.msg.Parts {
			if p.Kind == PartToolCall && markup.HoldsMarker(p.Text) {
				c.emit(Event{Kind: EventMarkerCopied, Messages: []ID{reply.id}, Detail: p.Name})
			}
		}
		r := c.renderer()
		if pruning = r.pruning(); pruning {
			visible = r.visibleUpTo(reply.after)
		}
	})
	if !pruning {
		return
	}
	proposed := c.cfg.Pruner.Propose(reply.msg.Text(), visible)
	if len(proposed.Suggestions) == 0 {
		return
	}
	p := proposal{
		Reply: max(reply.id, reply.after), After: reply.after, Digest: replyDigest(c.stripReply(reply.msg)),
		Summary: text(quoteUpTo(strings.TrimSpace(proposed.Summary), tuning.breadcrumbBytes)),
	}
	var declined []Event
	for _, s := range c.screen(reply, proposed.Suggestions) {
		if m, _ := c.Message(s.Message); c.cfg.Approve != nil && !c.cfg.Approve(s, m) {
			declined = append(declined, rejection(s.Message, s.Confidence, "not approved"))
		} else {
			p.Suggestions = append(p.Suggestions, suggested{Message: s.Message, Confidence: s.Confidence, Reason: s.Reason})
		}
	}
	c.locked(func() {
		c.emit(declined...)
		if len(p.Suggestions) > 0 && find(c.log.entries, p.Reply) != nil {
			c.log.addProposal(p, c.log.status.settings(&c.cfg).ManualApproval)
		}
	})
}

// screen reports each suggestion and returns those that may be approved.
func (c *Conversation) screen(reply rawReply, suggestions []Suggestion) []Suggestion {
	c.mu.Lock()
	defer c.unlock()
	if reply.id == 0 {
		bare := hashOf(reply.after.String(), reply.msg.Text())
		if c.log.status.BareReply == bare {
			return nil
		}
		c.log.update(func(s *status) { s.BareReply = bare })
	}
	passed, events := c.planner().screenSuggestions(suggestions, reply.after)
	c.emit(events...)
	return passed
}
