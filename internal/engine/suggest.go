package engine

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/view/markup"
)

// longestNote bounds, in bytes, what a runaway reply has stored.
const longestNote = 16 << 10

// rawReply is a reply as the model wrote it, and its place in the log. A reply
// that held nothing but suggestions has no id.
type rawReply struct {
	msg       message.Message
	after, id message.ID
}

// readSuggestions asks the Pruner about a reply, and queues what is approved. It
// calls back, so no lock may be held.
func (c *Conversation) readSuggestions(reply rawReply) {
	var visible []message.Message
	var pruning bool
	c.locked(func() {
		for _, p := range reply.msg.Parts {
			if p.Kind == message.PartToolCall && markup.HoldsMarker(p.Text) {
				c.emit(config.Event{Kind: config.EventMarkerCopied, Messages: []message.ID{reply.id}, Detail: p.Name})
			}
		}
		r := c.renderer()
		if pruning = r.Pruning(); pruning {
			visible = r.VisibleUpTo(reply.after)
		}
	})
	if !pruning {
		return
	}
	summary, suggestions := c.cfg.Pruner.Propose(reply.msg.Text(), visible)
	if len(suggestions) == 0 {
		return
	}
	p := history.Proposal{Reply: max(reply.id, reply.after), Summary: history.Text(plan.QuoteUpTo(strings.TrimSpace(summary), longestNote))}
	var declined []config.Event
	for _, s := range c.screen(reply, suggestions) {
		if m, _ := c.Message(s.Message); c.cfg.Approve != nil && !c.cfg.Approve(s, m) {
			declined = append(declined, plan.Rejection(s.Message, s.Confidence, notApproved))
		} else {
			p.Suggestions = append(p.Suggestions, history.Suggested{Message: s.Message, Confidence: s.Confidence, Reason: s.Reason})
		}
	}
	c.locked(func() {
		c.emitOnce(declined...)
		if len(p.Suggestions) > 0 && history.Find(c.log.Entries, p.Reply) != nil {
			c.log.AddProposal(p, c.log.Status.InForce(&c.cfg).ManualApproval)
		}
	})
}

// screen reports each suggestion and returns those that may be approved.
func (c *Conversation) screen(reply rawReply, suggestions []config.Suggestion) []config.Suggestion {
	c.mu.Lock()
	defer c.unlock()
	if reply.id == 0 {
		bare := content.Hash(reply.after.String(), reply.msg.Text())
		if c.log.Status.BareReply == bare {
			return nil
		}
		c.log.Update(func(s *history.Status) { s.BareReply = bare })
	}
	passed, events := c.planner().ScreenSuggestions(suggestions, reply.after)
	c.emitOnce(events...)
	// A person is not asked again about what they have refused.
	return slices.DeleteFunc(passed, func(s config.Suggestion) bool {
		return c.log.Status.InForce(&c.cfg).ManualApproval && slices.Contains(c.log.Status.Rejected, rejectionOf(s.Message, notApproved))
	})
}

// Decide approves or rejects, and changes nothing unless each message has a pending suggestion.
func (c *Conversation) Decide(messages []message.ID, approved bool) error {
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

// notApproved is the cause when the caller or a person has said no.
const notApproved = "not approved"

// rejectionOf leaves out a cause's figures, so that another confidence is no new cause.
func rejectionOf(id message.ID, cause string) content.Digest {
	return content.Hash(append(strings.FieldsFunc(cause, func(r rune) bool { return !unicode.IsLetter(r) }), id.String())...)
}

// emitOnce leaves out the rejections that have been reported before, since a model
// that is never told of them repeats its suggestions.
func (c *Conversation) emitOnce(events ...config.Event) {
	const remembered = 64
	rejected := c.log.Status.Rejected
	for _, e := range events {
		if e.Kind == config.EventPruneRejected {
			rejection := rejectionOf(e.Messages[0], e.Detail)
			if slices.Contains(rejected, rejection) {
				continue
			}
			rejected = append(slices.Clip(rejected), rejection)
		}
		c.emit(e)
	}
	c.log.Update(func(s *history.Status) { s.Rejected = rejected[max(0, len(rejected)-remembered):] })
}
