package transport

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/prune"
)

func (c *call) cleaner() provider.Cleaner {
	cleaner := provider.Cleaner{Request: c.request, OwnTool: c.sent.ownTool}
	if _, standard := c.sent.pruner.(*prune.Suggested); standard {
		cleaner.NewFilter = func() provider.Filter { return new(prune.Filter) }
	} else if pruner := c.sent.pruner; pruner != nil {
		cleaner.NewFilter = func() provider.Filter { return &wholeText{pruner: pruner} }
	}
	return cleaner
}

// wholeText holds a text until it ends, since a Pruner strips only a whole one.
// The tags are the Conversation's, so echoes of them go whatever the Pruner.
type wholeText struct {
	pruner contextmgr.Pruner
	held   strings.Builder
}

func (w *wholeText) Write(chunk string) string {
	w.held.WriteString(chunk)
	return ""
}

func (w *wholeText) Flush() string {
	if w.held.Len() == 0 {
		return ""
	}
	defer w.held.Reset()
	return new(prune.Suggested).Strip(w.pruner.Strip(w.held.String()))
}
