package provider

import (
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Claude caches a prompt only up to its markers, and finds an earlier one only within
// the lookback of a marker. An edit changes the history far from its end, so a marker
// there saves nothing of the next request. Those added here stand where edits do not reach.

const mostMarkers = 4

// CachesAtMarkers reports whether r is known to take markers, and to need them.
func (r *Request) CachesAtMarkers(model modelname.Name) bool {
	traits := r.Provider.Traits()
	return traits.CacheMarker != "" && (traits.AlwaysMarks || model.Family == modelname.Claude && !model.Before(305))
}

// Marked reports whether the client has set any of Claude's markers.
func (r *Request) Marked() bool {
	return slices.ContainsFunc(r.markers, func(m marker) bool { return m.key != cacheBreakpoint })
}

// KeepingHeadCached returns a request whose encodings add to the client's markers, if it has any.
func (r *Request) KeepingHeadCached() *Request {
	marking := *r
	marking.marksHead = true
	return &marking
}

// WithMarkers returns a request whose encodings are marked for a cache of that life. It is
// for one that has no markers.
func (r *Request) WithMarkers(life time.Duration) *Request {
	key, kind, ttl := r.Provider.Traits().CacheMarker, `"ephemeral"`, ""
	if key == CachePoint {
		kind = `"default"`
	}
	if life >= time.Hour {
		ttl = `"1h"`
	}
	marking := r.KeepingHeadCached()
	marking.ownMarker = marker{key: key, raw: rawjson.NewObject("type", kind, "ttl", ttl)}
	return marking
}

// addMarkers marks the items, and returns the system field with its own.
func (e *Encoder) addMarkers(system string) string {
	if !e.marksHead || e.traits.CacheMarker == "" || e.ownMarker.key == "" && !e.Marked() {
		return system
	}
	// What is added to the system prompt gets a block of its own, or it would cost the cached one.
	if own := e.Root.Get(e.systemKey); e.ownMarker.key != "" && own.Str() != "" {
		if added, ok := strings.CutPrefix(rawjson.Of(system).Str(), own.Str()+"\n\n"); ok {
			system = rawjson.NewArray([]string{e.Provider.TextBlock(contextmgr.RoleUser, own.Raw()), e.Provider.TextBlock(contextmgr.RoleUser, rawjson.Quote(added))})
		}
	}
	// The system field is marked as an item would be.
	head := Item{Draft: Draft{Raw: rawjson.NewObject("content", system)}, Message: &contextmgr.Message{Role: contextmgr.RoleSystem}}
	items := slices.Concat([]Item{head}, e.Items)
	if e.ownMarker.key != "" {
		e.markLast(items, e.ownMarker)
	}
	ends := stableEnds(items)
	for _, end := range ends {
		e.markPrefix(items, end, ends[0])
	}
	e.Items = items[1:]
	return items[0].Parse().Get("content").Raw()
}

// stableEnds returns how many items make up each prefix that is worth a marker, best first:
// the user's opening, the system prompt, the last request if it is beyond the lookback, and all
// that stands before the notes, which is the rest of the brief.
func stableEnds(items []Item) []int {
	first := func(from int, is func(Item) bool) int {
		for from < len(items) && !is(items[from]) {
			from++
		}
		return from
	}
	prompt := first(0, func(t Item) bool { return t.Role() != contextmgr.RoleSystem && t.Role() != contextmgr.RoleDeveloper })
	ends := []int{first(prompt, func(t Item) bool { return t.Role() != contextmgr.RoleUser || t.IsNote() }), prompt}
	blocks := 0
	for i := len(items) - 1; i > prompt; i-- {
		if blocks += len(items[i].Message.Parts); items[i].Role() == contextmgr.RoleAssistant {
			if blocks >= lookback {
				ends = append(ends, i)
			}
			break
		}
	}
	if notes := first(prompt, Item.IsNote); notes < len(items) {
		ends = append(ends, notes)
	}
	return ends
}

// markPrefix marks the first items, if a later marker has them cached anyway. It copies that
// marker's life, since a longer one must not follow a shorter. At the limit it takes the place
// of one that follows the opening, but not of the last two, which the next request will look for.
func (e *Encoder) markPrefix(items []Item, end, opening int) {
	count := len(appendMarkers(nil, e.Field("tools")))
	for _, raw := range slices.Concat(e.Ignored, e.Trailer) {
		count += len(appendMarkers(nil, rawjson.Of(raw)))
	}
	later := appendMarkers(nil, e.Root) // those after the prefix, the nearest first
	count += len(later)
	var spare *Item
	for i := len(items) - 1; i >= 0; i-- {
		items[i].Draft = Draft{Value: items[i].Parse()}
		found := appendMarkers(nil, items[i].Value)
		if count += len(found); len(found) > 0 && i == end-1 {
			return
		} else if len(found) > 0 && i >= end {
			if later = append(found, later...); len(later) > 2 && i >= opening {
				spare = &items[i]
			}
		}
	}
	if len(later) == 0 || count > mostMarkers || count == mostMarkers && spare == nil {
		return
	}
	if e.markLast(items[:end], later[0]) && count == mostMarkers {
		spare.Patch.Remove(firstMarker(spare.Value).at)
	}
}

// markLast marks the last of the items that can take a marker.
func (e *Encoder) markLast(items []Item, m marker) bool {
	for i := len(items) - 1; i >= max(0, len(items)-lookback); i-- {
		if e.mark(&items[i], m) {
			return true
		}
	}
	return false
}
