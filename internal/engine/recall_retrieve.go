package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// mostRetrieved is how much of a Retriever's order is used.
const mostRetrieved = 20

// candidates returns copies of the chosen messages, for the Retriever. Recall's own steps
// only repeat others. The lock must be held.
func (c *Conversation) candidates(chosen func(*history.Entry) bool) (copies []message.Message) {
	for _, e := range c.log.Entries {
		if chosen(e) && !e.Blank && !e.Optional && strings.TrimSpace(content.Searchable(e.Message())) != "" {
			copies = append(copies, e.Message())
		}
	}
	return content.CloneAll(copies)
}

// retrieve returns the Retriever's order, or none if it fails. No lock may be held.
func (c *Conversation) retrieve(ctx context.Context, query string, candidates []message.Message) (order []message.ID) {
	if len(candidates) == 0 {
		return nil
	}
	offered := map[message.ID]bool{}
	for _, m := range candidates {
		offered[m.ID] = true
	}
	ranked, err := c.cfg.Retrieve(ctx, query, candidates)
	if err != nil {
		c.locked(func() { c.emit(config.Event{Kind: config.EventRetrievalFailed, Detail: err.Error(), Err: err}) })
		return nil
	}
	for _, id := range ranked {
		if offered[id] && len(order) < mostRetrieved && !slices.Contains(order, id) {
			order = append(order, id)
		}
	}
	return order
}

// retrieveForRequest asks the Retriever, once in a Fit, about a request that is to get
// quotes. It reports whether it did. No lock may be held.
func (c *Conversation) retrieveForRequest(ctx context.Context, state *fitState) bool {
	if c.cfg.Retrieve == nil || state.retrieved.Request != 0 {
		return false
	}
	var query string
	var candidates []message.Message
	c.locked(func() {
		if !state.sync.stillAgrees() {
			return
		}
		if request, editDue := c.planner().QuotedRequest(); request != nil && !request.Blank {
			state.retrieved.Request, query = request.Msg.ID, request.Message().Text()
			candidates = c.candidates(func(e *history.Entry) bool {
				return e.Archived() || editDue && e != request && !e.Pinned && !e.Msg.Instructs()
			})
		}
	})
	state.retrieved.Order = c.retrieve(ctx, query, candidates)
	return len(candidates) > 0
}
