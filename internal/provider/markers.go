package provider

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// The keys that mark the end of a prefix to cache. Gateways take each in any API.
const (
	CacheControl    = "cache_control" // Claude's, on a block
	CachePoint      = "cachePoint"    // Claude's on Converse, a block of its own
	cacheBreakpoint = "prompt_cache_breakpoint"
)

// marker is a cache marker. Its zero value is none.
type marker struct {
	key, raw string
	at       rawjson.Value // what to remove to be rid of it
}

// appendMarkers finds those on a tool, a message or a block, or in a list of them.
func appendMarkers(found []marker, v rawjson.Value) []marker {
	for _, block := range v.Elements() {
		found = appendMarkers(found, block)
	}
	for key, member := range v.Members() {
		switch {
		case !member.Present():
		case key == CacheControl, key == cacheBreakpoint:
			found = append(found, marker{key, member.Raw(), member})
		case key == CachePoint:
			found = append(found, marker{key, member.Raw(), v})
		case key == "content", key == "output", key == "source", key == "tool_calls", key == "function":
			found = appendMarkers(found, member)
		}
	}
	return found
}

// firstMarker returns the first that any of the values has.
func firstMarker(values ...rawjson.Value) marker {
	for _, v := range values {
		if found := appendMarkers(nil, v); len(found) > 0 {
			return found[0]
		}
	}
	return marker{}
}

// findMarkers returns the client's, in the order of the prompt. One at the top marks the last block.
func (r *Request) findMarkers(system, history rawjson.Value) (found []marker) {
	for _, v := range []rawjson.Value{r.Field("tools"), system, history, r.Root} {
		found = appendMarkers(found, v)
	}
	return found
}

// moveMarkers carries the marker of each message that is gone to the item that
// now ends where it did: the message before it, or a summary in its place.
func (e *Encoder) moveMarkers() {
	sources, gone := e.Sources, 0
	for at := 0; at <= len(e.Items) && len(e.markers) > 0; at++ {
		next := len(sources)
		if at < len(e.Items) {
			next = e.Items[at].Origin
		}
		var lost marker
		for ; gone < next && lost.key == ""; gone++ {
			if !sources[gone].Outside {
				lost = firstMarker(sources[gone].Items...)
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
	if firstMarker(message).key != "" {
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
