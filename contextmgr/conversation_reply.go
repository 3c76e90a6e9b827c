package contextmgr

import (
	"cmp"
	"errors"
	"fmt"
)

// AddReply appends the model's reply and returns it as the user should see it,
// with the suggestions and any echoed tags taken out. Approved suggestions take
// effect at the next Fit. If messages have been erased and no view since has held
// a new one, the suggestions are ignored, as their words may repeat what went.
//
// If the result is [Message.Empty], no message was added: the model wrote
// nothing but suggestions, so call Fit and ask it again.
func (c *Conversation) AddReply(reply Message) (Message, error) { return c.addReply(reply, View{}) }

// AddReplyTo is [Conversation.AddReply] for when others may have spoken since the
// view was made. The reply goes directly after the view, and the results of its
// calls, once added, directly after it.
//
// IDs follow the order of messages, so those that make way get new ones. The
// Conversation's methods still take the old. If the view is not of this Conversation,
// or that has been cleared since, the error is [ErrNotFound].
func (c *Conversation) AddReplyTo(view View, reply Message) (Message, error) {
	if view.newestID() == 0 {
		return Message{}, errors.New("contextmgr: the view has no message to reply to")
	}
	return c.addReply(reply, view)
}

// addReply puts the reply after the view that it answered, or with an empty one, last.
func (c *Conversation) addReply(reply Message, view View) (Message, error) {
	if reply.Role != RoleAssistant {
		return Message{}, fmt.Errorf("contextmgr: a reply has the role %q, not %q", RoleAssistant, reply.Role)
	}
	if err := validateAll([]Message{reply}); err != nil {
		return Message{}, err
	}
	shown := c.admit([]Message{c.stripReply(reply)})[0]
	added, answered, outdated, lost := rawReply{msg: reply}, view.newestID(), false, false
	c.locked(func() {
		if lost = answered != 0 && !c.log.hasPlaceAfter(answered, view.newest); lost {
			return
		}
		outdated = c.log.mayPrecedeErasure(cmp.Or(answered, c.log.lastTurn().After))
		if outdated {
			shown = withoutStrippedText(shown, c.cfg.Pruner)
		}
		added.after = c.log.placeOfReply(answered)
		c.log.takeShelved(shown)
		if !shown.Empty() {
			c.insertAfter(added.after, func() {
				added.id = c.append(newEntry(shown, c.renderer().scaleForNew()))
				c.log.update(func(s *status) { s.Reply = added.id })
			})
		}
	})
	if lost {
		return Message{}, fmt.Errorf("contextmgr: the view is of another conversation, or of one since cleared: its message %v: %w", answered, ErrNotFound)
	}
	if !outdated {
		c.readSuggestions(added)
	}
	shown.ID = added.id
	return shown.clone(), nil
}

// stripReply runs the Pruner without the lock.
func (c *Conversation) stripReply(reply Message) Message {
	inLog := logCleaner(&c.cfg, &c.log.snapshot).own
	return cleaner{cfg: &c.cfg, own: func(tag string) (own bool) {
		c.locked(func() { own = inLog(tag) })
		return own
	}}.strip(reply)
}

// insertAfter has what add appends come directly after a message.
func (c *Conversation) insertAfter(last ID, add func()) {
	later := c.log.lift(last)
	add()
	c.log.putBack(later)
}
