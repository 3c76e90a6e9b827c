package engine

import (
	"context"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/recall"
	"github.com/winnow/winnow/internal/view/markup"
)

func (c *Conversation) Recall(ctx context.Context, arguments string) string {
	call := recall.Parse(arguments)
	var candidates []message.Message
	if c.cfg.Retrieve != nil && call.Searches() {
		c.locked(func() { candidates = c.candidates((*history.Entry).Archived) })
	}
	retrieved := c.retrieve(ctx, call.Query, candidates)

	c.mu.Lock()
	defer c.unlock()
	p := c.planner()
	answer := recall.Answer(p.Renderer, p.Limits(p.Preamble(p.HasTags())).Trigger, call, retrieved)
	switch e := call.Message(c.log.Entries); {
	case e == nil || !e.Msg.Has(message.PartMedia):
		return answer
	case !recall.HidesMedia(e) || c.restoreBeside(e.Msg.ID, c.counter.Count(arguments+answer)):
		return answer + markup.AttachmentShown(int(e.Msg.ID))
	default:
		return answer + markup.AttachmentTooBig(int(e.Msg.ID))
	}
}

// restoreBeside puts a message back if the next view would hold it, with what other
// recalls have just put back and a step of so many tokens. Where it first stood, every
// API takes an attachment as the caller wrote it.
func (c *Conversation) restoreBeside(id message.ID, tokens int) (fits bool) {
	const framing = 150 // tokens: the step's messages, and the answer's last line
	c.attempt(func() bool {
		c.restore([]message.ID{id}, "the model asked for its attachment")
		tools := c.log.Status.ToolTokens
		reserved := c.renderer().ToolTokens() + tokens + framing
		c.log.Update(func(s *history.Status) { s.ToolTokens = reserved })
		fits = c.planner().CheckRestored() == nil
		c.log.Update(func(s *history.Status) { s.ToolTokens = tools })
		return fits
	})
	return fits
}
