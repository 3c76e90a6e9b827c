package contextmgr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
)

// longestReason and longestBreadcrumb are in bytes.
const longestReason, longestBreadcrumb = 400, 16 << 10

// heardReply is a reply as the model wrote it.
type heardReply struct {
	raw       Message
	after, id ID
}

// hear asks the Pruner about a reply. It calls back, so no lock may be held.
func (c *Conversation) hear(reply heardReply) {
	if c.cfg.Pruner == nil {
		return
	}
	visible, ok := c.visibleUpTo(reply.after)
	if !ok {
		return
	}
	proposed := c.cfg.Pruner.Propose(reply.raw.Text(), visible)
	if len(proposed.Suggestions) == 0 {
		return
	}
	p := proposal{Reply: max(reply.id, reply.after), After: reply.after, Digest: replyDigest(c.strip(reply.raw))}
	p.Summary = text(quote(clip.Text(strings.TrimSpace(proposed.Summary), longestBreadcrumb, ellipsis)))
	approved, declined := c.askApproval(c.screen(reply, proposed.Suggestions))
	p.Suggestions = approved

	c.mu.Lock()
	defer c.unlock()
	for _, s := range declined {
		c.emit(rejection(s.Message, s.Confidence, "not approved"))
	}
	if len(p.Suggestions) > 0 && find(c.entries, p.Reply) != nil {
		c.addProposal(p)
	}
}

// askApproval calls back, so no lock may be held.
func (c *Conversation) askApproval(suggestions []Suggestion) (approved []suggested, declined []Suggestion) {
	for _, s := range suggestions {
		if m, _ := c.Message(s.Message); c.cfg.Approve != nil && !c.cfg.Approve(s, m) {
			declined = append(declined, s)
		} else {
			approved = append(approved, suggested{Message: s.Message, Confidence: s.Confidence, Reason: s.Reason})
		}
	}
	return approved, declined
}

func ellipsis(int) string { return "…" }

func (c *Conversation) visibleUpTo(last ID) (visible []Message, pruning bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.pruning() {
		return nil, false
	}
	entries := c.currentBoard().visible
	n, _ := search(entries, last+1)
	for _, e := range slices.Concat(c.head, entries[:n]) {
		visible = append(visible, e.current().clone())
	}
	return visible, true
}

// screen reports each suggestion and returns those that may be approved.
func (c *Conversation) screen(reply heardReply, suggestions []Suggestion) []Suggestion {
	c.mu.Lock()
	defer c.unlock()
	if reply.id == 0 {
		bare := hashOf(reply.after.String(), reply.raw.Text())
		if c.status.BareReply == bare {
			return nil
		}
		c.status.BareReply = bare
		c.revision++
	}
	var passed []Suggestion
	seen, thresholds := map[ID]bool{}, c.settings().Thresholds
	for _, s := range suggestions {
		if seen[s.Message] {
			continue
		}
		seen[s.Message] = true
		s.Reason = strings.Clone(quote(clip.Text(s.Reason, longestReason, ellipsis)))
		e := c.lookup(s.Message)
		s.Tokens = 0
		if e != nil {
			s.Tokens = c.currentScale().size(c.counter.entry(e))
		}
		cause := objection(e)
		switch {
		case !(s.Confidence >= 0 && s.Confidence <= 1):
			cause, s.Confidence = "the confidence is not between 0 and 1", 0
		case cause != "":
		case s.Message > reply.after:
			cause = "the model had not seen it"
		case s.Confidence < thresholds.of(e.msg):
			cause = fmt.Sprintf("confidence %v is below the threshold of %v", s.Confidence, thresholds.of(e.msg))
		}
		c.emit(Event{Kind: EventPruneSuggestion, Messages: []ID{s.Message}, Tokens: s.Tokens, Confidence: s.Confidence, Detail: s.Reason})
		if cause != "" {
			c.emit(rejection(s.Message, s.Confidence, cause))
			continue
		}
		passed = append(passed, s)
	}
	return passed
}

// objection says why a message cannot be pruned, whatever is around it.
func objection(e *entry) string {
	switch {
	case e == nil:
		return "there is no such message"
	case e.hidden():
		return "it is already hidden"
	case e.msg.instructs():
		return "it is a system message"
	case e.msg.Pinned:
		return "it is pinned"
	}
	return ""
}

func rejection(id ID, confidence float64, cause string) Event {
	return Event{Kind: EventPruneRejected, Messages: []ID{id}, Confidence: confidence, Detail: cause}
}
