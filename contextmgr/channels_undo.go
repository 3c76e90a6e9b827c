package contextmgr

import (
	"context"

	"github.com/winnow/winnow/internal/link"
)

func (c *Conversation) savings() (s link.Savings) {
	c.locked(func() { s = link.Savings{Tokens: c.log.status.TokensSaved, Money: c.log.status.MoneySaved} })
	return s
}

// undo puts former in the place of the channel's conversation, in one write. One
// that has been deleted meanwhile stays so.
func (s *Channels) undo(ctx context.Context, ch *channel, former *Conversation, savings link.Savings) error {
	if ch.conv.Load() == nil {
		return nil
	}
	former.locked(func() {
		former.log.update(func(s *status) { s.TokensSaved, s.MoneySaved = savings.Tokens, savings.Money })
	})
	s.live.retire(ch.conv.Swap(former))
	return s.flush(ctx, ch)
}
