package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

func (c *Conversation) AddReply(reply message.Message) (message.Message, error) {
	return c.addReply(reply, render.View{}, "")
}

func (c *Conversation) AddReplyTo(view render.View, reply message.Message) (message.Message, error) {
	if view.NewestID() == 0 {
		return message.Message{}, errors.New("contextmgr: the view has no message to reply to")
	}
	return c.addReply(reply, view, "")
}

// AddRecallStep appends a reply whose calls of a tool the client never sees, and their results.
func (c *Conversation) AddRecallStep(reply, results message.Message, ownTool string) error {
	_, err := c.addReply(reply, render.View{}, ownTool)
	if err == nil {
		_, err = c.Add(results)
	}
	return err
}

// addReply puts the reply after the view that it answered, or with an empty one, last.
func (c *Conversation) addReply(reply message.Message, view render.View, ownTool string) (message.Message, error) {
	if reply.Role != message.RoleAssistant {
		return message.Message{}, fmt.Errorf("contextmgr: a reply has the role %q, not %q", message.RoleAssistant, reply.Role)
	}
	if err := content.ValidateAll([]message.Message{reply}); err != nil {
		return message.Message{}, err
	}
	shown := c.admit(c.stripReply(reply))
	added, answered, outdated, lost := rawReply{msg: reply}, view.NewestID(), false, false
	c.locked(func() {
		if lost = answered != 0 && !c.log.HasPlaceAfter(answered, view.Newest); lost {
			return
		}
		outdated = c.log.MayPrecedeErasure(cmp.Or(answered, c.log.LastTurn().After))
		if outdated {
			shown = withoutStrippedText(shown, c.cfg.Pruner)
		}
		added.after = c.log.PlaceOfReply(answered)
		if !shown.Empty() {
			c.log.InsertAfter(added.after, func() {
				e := history.NewEntry(shown, c.renderer().ScaleForNew())
				e.SetMarks(history.RecallMarks{OwnTool: history.Text(ownTool)})
				added.id = c.append(e)
				c.log.Update(func(s *history.Status) { s.Reply = added.id })
			})
		}
	})
	if lost {
		return message.Message{}, fmt.Errorf("contextmgr: the view is of another conversation, or of one since cleared: its message %v: %w", answered, history.ErrNotFound)
	}
	if !outdated {
		c.readSuggestions(added)
	}
	shown.ID = added.id
	return content.Clone(shown), nil
}

// stripReply runs the Pruner without the lock.
func (c *Conversation) stripReply(reply message.Message) message.Message {
	inLog := align.LogCleaner(&c.cfg, &c.log.Snapshot).Own
	own := func(tag string) bool { return read(c, func(*history.Log) bool { return inLog(tag) }) }
	return align.Cleaner{Cfg: &c.cfg, Own: own}.Strip(reply)
}
