package provider

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// The keys that mark the end of a prefix to cache. Gateways take either in any API.
const (
	cacheControl    = "cache_control"
	cacheBreakpoint = "prompt_cache_breakpoint"
)

// CacheControl is the key of Claude's marker on a block, and CachePoint of one that is a block of its own.
const CacheControl, CachePoint = cacheControl, "cachePoint"

// marker is a cache marker. Its zero value is none.
type marker struct{ key, raw string }

// findMarker returns the first marker on a message, a block or its inner blocks.
func findMarker(v rawjson.Value) marker {
	for _, block := range v.Elements() {
		if found := findMarker(block); found.key != "" {
			return found
		}
	}
	for key, member := range v.Members() {
		switch key {
		case cacheControl, cacheBreakpoint, CachePoint:
			if member.Present() {
				return marker{key, member.Raw()}
			}
		case "content", "output", "tool_calls":
			if found := findMarker(member); found.key != "" {
				return found
			}
		}
	}
	return marker{}
}

// moveMarkers carries the marker of each message that is gone to the item that
// now ends where it did: the message before it, or a summary in its place.
func (e *Encoder) moveMarkers() {
	sources, gone := e.Sources, 0
	for at := 0; at <= len(e.Items); at++ {
		next := len(sources)
		if at < len(e.Items) {
			next = e.Items[at].Origin
		}
		var lost marker
		for ; gone < next && lost.key == ""; gone++ {
			for _, item := range sources[gone].Items {
				if !sources[gone].Outside {
					lost = cmp.Or(lost, findMarker(item))
				}
			}
		}
		if lost.key != "" {
			e.place(lost, at)
		}
		gone = max(gone, next+1)
	}
}

// lookback is how many blocks before a marker Anthropic searches for a cached
// prefix. A marker moved further than that many items would serve another end.
const lookback = 20

// place marks the nearest item before at that can take a marker, or else the
// nearest after. If that has one already, the two become one, so markers never
// multiply or change their order.
func (e *Encoder) place(m marker, at int) {
	for i := at - 1; i >= max(0, at-lookback); i-- {
		if e.mark(&e.Items[i], m) {
			return
		}
	}
	for i := at; i < min(len(e.Items), at+lookback); i++ {
		if e.mark(&e.Items[i], m) {
			return
		}
	}
}

func (e *Encoder) mark(t *Item, m marker) bool {
	message := t.Parse()
	if findMarker(message).key != "" {
		return true
	}
	content := e.Provider.Markable(t.Role(), message)
	if t.Leads || !content.Present() {
		return false
	}
	var patch rawjson.Patch
	if m.key == CachePoint {
		patch.Append(content, rawjson.NewObject(m.key, m.raw))
		t.Draft = Draft{Value: message, Patch: patch}
		return !patch.Empty()
	}
	if !Blank(content.Str()) {
		block := strings.TrimSuffix(e.Provider.TextBlock(contextmgr.RoleUser, content.Raw()), "}")
		patch.Replace(content, "["+block+`,"`+m.key+`":`+m.raw+"}]")
	}
	var last rawjson.Value
	for _, block := range content.Elements() {
		switch block.Get("type").Str() {
		case "text", "input_text":
			if !Blank(block.Get("text").Str()) {
				last = block
			}
		case "image", "image_url", "input_image", "document", "file", "input_file", "tool_use", "tool_result":
			last = block
		}
	}
	patch.Set(last, m.key, m.raw)
	t.Draft = Draft{Value: message, Patch: patch}
	return !patch.Empty()
}
