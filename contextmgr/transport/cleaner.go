package transport

import (
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/strip"
	"github.com/winnow/winnow/prune"
)

// cleaner takes out of the reply to an attempt what the client should not see.
func (r *clientRequest) cleaner(sent attempt) provider.Cleaner {
	cleaner := provider.Cleaner{Request: r.request, OwnTool: sent.ownTool, Deferred: sent.tools.Deferred}
	if sent.managed && !sent.own {
		cleaner.Sent = sent.body
	}
	theirs := align.HistoryCleaner(&config.Config{}, r.request.Messages, true).Own
	filter := strip.Filter{Own: func(tag string) bool { return foreignID(tag, sent.view) || theirs(tag) }, Sent: sentTags(sent.view)}
	if _, standard := sent.pruner.(*prune.Suggested); standard {
		cleaner.NewFilter = func() provider.Filter { return new(filter) }
	} else if pruner := sent.pruner; pruner != nil {
		cleaner.NewFilter = func() provider.Filter { return &wholeText{pruner: pruner, filter: filter} }
	}
	return cleaner
}

// foreignID reports whether a tag is just an ID, and neither one that the view could
// hold nor the next. A chained request has no view.
func foreignID(tag string, view render.View) bool {
	id, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(tag, "[msg:"), "]"))
	return err == nil && !slices.ContainsFunc(view.Messages, func(m contextmgr.Message) bool { return int(m.ID)+1 >= id })
}

// sentTags returns a test of whether a tag labels a message of the view.
func sentTags(view render.View) func(tag string) bool {
	holds := markup.Holding(func(yield func(string) bool) {
		for _, m := range view.Messages {
			for _, p := range m.Parts {
				if !yield(strings.TrimSuffix(p.Text, markup.TrimTags(p.Text))) {
					return
				}
			}
		}
	})
	return func(tag string) bool { return holds(tag + "\n") }
}

// wholeText holds a text until it ends, since a Pruner strips only a whole one.
// The tags are the Conversation's, so echoes of them go whatever the Pruner.
type wholeText struct {
	pruner contextmgr.Pruner
	filter strip.Filter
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
	return w.filter.Text(markup.StripSparing(w.held.String(), w.filter.Own, w.pruner.Strip))
}
