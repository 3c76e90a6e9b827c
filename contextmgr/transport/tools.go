package transport

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/toolbox"
	"github.com/winnow/winnow/internal/view/markup"
)

// deferrer decides which of the client's tools a call's attempts do without. The recall
// tool lists those, and loads them.
type deferrer struct {
	*fitter
	box    toolbox.Box
	latest provider.Offer    // of the latest view; zero unless it defers tools
	loaded []string          // during this call
	news   *contextmgr.Event // of a deferral, until it is reported
}

// fit makes a view with the tools that were deferred before. It defers those that are
// idle if there is no room otherwise, and from then on at any edit that finds the budget
// crowded. It does not begin sooner, since loads break the cache and can double the bill.
func (d *deferrer) fit(conv *engine.Conversation, h engine.History) (render.View, error) {
	d.latest, d.box.Budget = provider.Offer{}, least(conv.Settings().Budget-d.config().ReplyTokens, h.Limit)
	// A shorter history is from before the deferral, or is another conversation's.
	if kept := conv.Status().Deferral; kept.Since <= len(h.Messages) {
		h.Deferral = history.Deferral{Tools: kept.Tools, Since: kept.Since}
	}
	if !d.mayDefer(h) {
		return d.router.fitHistory(conv, h)
	}
	d.box.Tools = d.request.Functions()
	needed := slices.Concat(d.transport.cfg.KeepTools, d.request.ChosenTools(), d.loaded)
	before := d.box.Select(h.Deferral.Tools, needed)
	first := d.without(before, h)
	size := first.ToolTokens + first.OwnToolTokens
	first.NoEdit = d.box.Cramped(size) || len(before) > 0 && d.box.Crowded(size)
	view, err := d.router.fitHistory(conv, first)
	if _, tooBig := errors.AsType[*plan.BudgetError](err); !d.box.Crowded(size) || !tooBig && !errors.Is(err, engine.ErrEditDue) {
		return view, err
	}
	idle := d.box.Idle(h.Messages, needed)
	maps.Copy(idle, before)
	next := d.without(idle, h)
	if view, err = d.router.fitHistory(conv, next); err == nil && next.Deferral.Tokens > first.Deferral.Tokens {
		names := slices.DeleteFunc(d.box.Names(idle), before.Has)
		d.news = &contextmgr.Event{Kind: EventToolsDeferred, Tokens: next.Deferral.Tokens - first.Deferral.Tokens, Detail: strings.Join(names, ", ")}
	}
	return view, err
}

// report calls back, so the conversation must not be held.
func (d *deferrer) report() {
	if d.news != nil {
		d.router.report(*d.news)
	}
	d.news = nil
}

// mayDefer reports whether the model could load a tool, or could not have called it anyway.
func (d *deferrer) mayDefer(h engine.History) bool {
	if d.transport.cfg.KeepAllTools || !d.box.Crowded(h.ToolTokens) {
		return false
	}
	r := d.request
	// A thread keeps its first request's tools, and a turn that is resumed must repeat them.
	forced := r.Bars(d.recalls.tool.Name) && !r.Root.Has("thread", "resumption")
	return h.OwnTool != "" || r.Resumes && !r.Plain && len(h.Deferral.Tools) > 0 || forced && d.recalls.tool.Name != "" && d.retries.fallback == noFallback
}

// without returns h with these tools deferred, unless their names would take as much room.
func (d *deferrer) without(deferred provider.Deferred, h engine.History) engine.History {
	if d.latest = (provider.Offer{}); len(deferred) == 0 {
		return h
	}
	offer, own := provider.Offer{}, 0
	if h.OwnTool != "" {
		tool := contextmgr.RecallTool()
		tool.Description += d.box.Catalogue(deferred)
		offer = d.request.Offer(tool)
		own = offer.Tokens(d.request, d.recalls.counter)
	}
	offer.Deferred = deferred
	left := max(1, d.request.ToolTokensWith(offer, d.recalls.counter)-own)
	if left+own >= h.ToolTokens+h.OwnToolTokens {
		return h
	}
	d.latest = offer
	h.Deferral = history.Deferral{Tools: d.box.Names(deferred), Tokens: h.ToolTokens - left, Since: cmp.Or(h.Deferral.Since, len(h.Messages))}
	// This is an edit, so all that waits for the first one begins with it.
	h.ToolTokens, h.OwnToolTokens, h.Start = left, own, history.Eager
	return h
}

// offer returns what the latest attempt changes in the client's list of tools.
func (d *deferrer) offer() provider.Offer {
	offer := d.recalls.offer(d.sent)
	if offer.Name != "" && d.sent.tools.Name != "" {
		return d.sent.tools
	}
	offer.Deferred = d.sent.tools.Deferred
	return offer
}

// messageID matches the JSON of an ID that names a message, and so no tool.
var messageID = regexp.MustCompile(`^"?(?:msg:)?\d+"?$`)

// load loads the tools that a reply's hidden calls ask for, and says so in their results.
func (d *deferrer) load(conv *engine.Conversation, calls []contextmgr.Part, results contextmgr.Message) []contextmgr.Event {
	deferred := d.sent.tools.Deferred
	var names []string
	for i, call := range calls {
		result := &results.Parts[i]
		if deferred.Has(call.Name) {
			names, result.Text = append(names, call.Name), toolbox.NotLoaded(call.Name)
			continue
		}
		arguments := rawjson.Of(call.Text)
		quotes := strings.HasPrefix(result.Text, markup.Recalled.Opening())
		if len(deferred) == 0 || result.Text == noMoreRecalls || quotes && arguments.Get("id").Str() != "" || messageID.MatchString(arguments.Get("id").Raw()) {
			continue
		}
		found, answer := d.box.Find(arguments.Get("query").Str()+" "+arguments.Get("id").Str(), deferred, quotes)
		switch names = append(names, found...); {
		case !quotes:
			result.Text = cmp.Or(answer, result.Text+" No tool matches.")
		case answer != "":
			result.Text += "\n" + answer
		}
	}
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) == 0 {
		return nil
	}
	conv.LoadTools(names)
	d.loaded = append(d.loaded, names...)
	return []contextmgr.Event{{Kind: EventToolsLoaded, Detail: strings.Clone(strings.Join(names, ", "))}}
}

// hiddenTools names the tools whose calls we answered in these steps, as the log marks them.
func hiddenTools(own string, steps []contextmgr.Message) string {
	names := []string{own}
	for _, m := range steps {
		for _, p := range m.Parts {
			if p.Kind == contextmgr.PartToolResult && !slices.Contains(names, p.Name) {
				names = append(names, p.Name)
			}
		}
	}
	return strings.Join(names, " ")
}
