package contextmgr

import (
	"maps"
	"slices"
)

// Erase removes messages for good, with all that was derived from them: the
// record, stubs, recalled quotes, and every summary, breadcrumb and reason that a
// model wrote while they were in the log. What such a summary covered stays hidden,
// and goes into the next one. Other IDs, pins and edits stay.
//
// A message with tool calls takes their results with it. A result whose call
// stays, or a user's message that is the newest, leaves "[erased]" in its place.
// What other messages repeat of it is theirs, and stays.
//
// A digest of each message is kept, so that [Conversation.FitHistory] leaves it
// out of a history that still holds it. Erasing a message twice does no harm.
func (c *Conversation) Erase(messages ...ID) error {
	c.mu.Lock()
	defer c.unlock()
	var chosen []ID
	for _, id := range messages {
		if id < 1 || id > c.log.status.LastID {
			return unknownMessage(id)
		}
		// One that went for MaxHidden, or by a rewind, may still have left text behind.
		e := c.log.resolve(id)
		if e != nil {
			id = e.msg.ID
		}
		if e != nil && !e.Blank || !slices.ContainsFunc(c.log.erasures, func(x erasure) bool { return x.Message == id }) {
			chosen = append(chosen, id)
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	erased := slices.Sorted(maps.Keys(c.log.erasedWith(chosen)))
	c.job.outdate()
	c.log.commit(record{Erase: erased})
	c.log.prefixChanged()
	c.emit(Event{Kind: EventErased, Messages: erased, Detail: "asked for"})
	return nil
}
