package contextmgr

import (
	"context"

	"github.com/winnow/winnow/internal/link"
)

// undo puts former in the place of the channel's conversation, in one write. One
// that has been deleted meanwhile stays so.
func (s *Channels) undo(ctx context.Context, ch *channel, former *Conversation, savings link.Savings) error {
	if ch.conv.Load() == nil {
		return nil
	}
	former.setSavings(savings)
	s.live.retire(ch.conv.Swap(former))
	return s.flush(ctx, ch)
}
