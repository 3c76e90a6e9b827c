package engine

import (
	"github.com/winnow/winnow/internal/recall"
	"github.com/winnow/winnow/internal/render"
)

func (c *Conversation) Search(query string, limit int) []render.Archived {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []render.Archived
	r := c.renderer()
	for _, e := range r.SearchArchive(query, limit) {
		found = append(found, r.Archive(e))
	}
	return found
}

func (c *Conversation) Recall(arguments string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.planner()
	return recall.Answer(p.Renderer, p.Limits(p.Size().Preamble).Trigger, arguments)
}
