package anthropic

import (
	"cmp"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) Declare(r *provider.Request, tool contextmgr.Tool) (rawjson.Value, string) {
	return r.Field("tools"), provider.Definition(tool, "input_schema")
}

func calls(block rawjson.Value, tool string) bool {
	return tool != "" && block.Get("type").Str() == "tool_use" && block.Get("name").Str() == tool
}

func (API) HideCalls(patch *rawjson.Patch, root rawjson.Value, tool string) {
	others := false
	for _, block := range root.Get("content").Elements() {
		if calls(block, tool) {
			patch.Remove(block)
		} else {
			others = others || block.Get("type").Str() == "tool_use"
		}
	}
	if !others && !patch.Empty() {
		endTurn(patch, root.Get("stop_reason"))
	}
}

// endTurn keeps a client from waiting for calls that it was not given.
func endTurn(patch *rawjson.Patch, reason rawjson.Value) {
	if reason.Str() == "tool_use" {
		patch.Replace(reason, `"end_turn"`)
	}
}

func (API) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	provider.PrependElements(patch, root, "content", earlier.Get("content"))
}

// closing mends a message_delta. In a sequel it must override the usage that the
// first reply began with.
func (a *translator) closing(e provider.Event) provider.Event {
	var patch rawjson.Patch
	if a.hid && !a.called {
		endTurn(&patch, e.Data.Get("delta", "stop_reason"))
	}
	if usage := e.Data.Get("usage"); a.sequel {
		latest := rawjson.Of(a.wholeUsage())
		for _, key := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"} {
			if latest.Has("input_tokens") && !usage.Has(key) && latest.Get(key).Int() != a.begun.Get(key).Int() {
				patch.Set(usage, key, cmp.Or(latest.Get(key).Raw(), "0"))
			}
		}
	}
	return e.Patched(&patch)
}
