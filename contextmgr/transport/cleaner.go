package transport

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/strip"
	"github.com/winnow/winnow/prune"
)

func (c *call) cleaner() provider.Cleaner {
	cleaner := provider.Cleaner{Request: c.request, OwnTool: c.sent.ownTool}
	if c.sent.managed && !c.sent.own {
		cleaner.Sent = c.sent.body
	}
	theirs := markup.Holding(ownWords(c.request.Messages))
	filter := strip.Filter{Own: func(tag string) bool { return foreignID(tag, c.sent.view) || theirs(tag) }, Sent: sentTags(c.sent.view)}
	if _, standard := c.sent.pruner.(*prune.Suggested); standard {
		cleaner.NewFilter = func() provider.Filter { return new(filter) }
	} else if pruner := c.sent.pruner; pruner != nil {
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

// ownWords yields the texts of a history that the model did not write.
func ownWords(history []contextmgr.Message) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, m := range history {
			for _, p := range m.Parts {
				if m.Role != contextmgr.RoleAssistant && !yield(p.Text) {
					return
				}
			}
		}
	}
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
