package transport

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/link"
)

// A request is fitted and stored before the provider has seen its credentials. If
// it refuses them, the conversation goes back to how the request found it.

// ownerLabel tells a conversation from a new fork of it, which has the same labels.
const ownerLabel = "transport/owner"

func ownerOf(key string) string {
	sum := sha256.Sum256([]byte(key))
	return shortHash(sum[:])
}

// found is a conversation as it was before a request.
type found struct {
	absent bool
	shared int    // how many of the request's messages it held
	saved  []byte // all of it, if the request takes messages away

	savings link.Savings
}

// fitRevocably notes what takeBack needs. It copies the conversation only for a
// history that would cost it messages, which is rare.
func (c *call) fitRevocably(conv *contextmgr.Conversation, history contextmgr.History) (sending, error) {
	if c.attempts > 0 || c.transport.cfg.Observe {
		return c.fitReserved(conv, history)
	}
	l := c.locator
	owner, label := ownerOf(l.at.key), conv.Label(ownerLabel)
	isNew := label == "" && c.isBlank(conv) || label != "" && label != owner && l.at != l.root
	// Deleting a key takes its damaged copy too, so such a key is only ever rewound.
	// It then has its owner's label, and is new to no later request.
	c.found = found{absent: isNew && !c.wasSetAside(), savings: l.savings}

	belongs, asked, loses := l.link.Belongs, false, false
	l.link.Belongs = func(d link.Departure) bool {
		ok := belongs(d)
		if ok && !asked {
			asked, loses, c.found.shared = true, d.Loses && !d.Closing && !c.found.absent, d.Shared
			return !loses
		}
		return ok
	}
	defer func() { l.link.Belongs = belongs }()
	next, err := c.fitReserved(conv, history)
	if loses {
		if c.found.saved, err = conv.Save(); err == nil {
			next, err = c.fitReserved(conv, history)
		}
	}
	if !errors.Is(err, link.ErrElsewhere) {
		conv.SetLabel(ownerLabel, owner)
	}
	return next, err
}

// isBlank reports whether conv holds nothing at all, not even a caller's settings.
func (c *call) isBlank(conv *contextmgr.Conversation) bool {
	blank, err := contextmgr.New(c.transport.conversationConfig(c.locator.at.key))
	if _, held := conv.Message(1); held || err != nil {
		return false
	}
	want, _ := blank.Save()
	got, err := conv.Save()
	return err == nil && bytes.Equal(got, want)
}

// takeBack undoes the request, unless another has changed the conversation since.
func (c *call) takeBack() {
	if c.locator.fitted == nil {
		return
	}
	if err := c.restoreFound(context.WithoutCancel(c.ctx)); err != nil {
		c.report(contextmgr.Event{Kind: EventPassedThrough, Detail: "an unauthorised request could not be taken out of the store", Err: err})
	}
}

func (c *call) restoreFound(ctx context.Context) error {
	l, key := c.locator, c.locator.at.key
	var former *contextmgr.Conversation
	alone := false
	_, err := l.read(ctx, key, func(conv *contextmgr.Conversation) (err error) {
		match := conv.Match(l.history)
		alone = match.Beyond == 0 && (match.Shared == len(l.history) || !c.sent.managed)
		switch {
		case !alone || c.found.absent:
		case c.found.saved != nil:
			former, err = contextmgr.Load(c.transport.conversationConfig(key), c.found.saved)
		case c.found.shared < match.Shared:
			former, err = conv.Fork(conv.Match(l.history[:c.found.shared]).Last)
		}
		return err
	})
	if err != nil || !alone || !c.found.absent && former == nil {
		return err
	}
	if former == nil {
		return l.channels.Delete(ctx, key)
	}
	// A rewind would leave the request's text in the Store's earlier batches.
	former.SetLabel(ownerLabel, ownerOf(key))
	return l.channels.Put(link.Undoing(ctx, c.found.savings), key, former)
}
