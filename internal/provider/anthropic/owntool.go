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

func hides(own *provider.CallHider, block rawjson.Value) bool {
	return block.Get("type").Str() == "tool_use" && own.Hides(block.Get("name").Str())
}

func (API) HideCalls(own *provider.CallHider, patch *rawjson.Patch, root rawjson.Value) {
	for _, block := range root.Get("content").Elements() {
		if hides(own, block) {
			patch.Remove(block)
		}
	}
	own.EndTurn(patch, root.Get("stop_reason"), "tool_use", "end_turn")
}

func (API) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	provider.PrependElements(patch, root, "content", earlier.Get("content"))
}

// closing mends a message_delta. In a sequel it must override the usage that the
// first reply began with.
func (a *translator) closing(e provider.Event) provider.Event {
	var patch rawjson.Patch
	a.Own.EndTurn(&patch, e.Data.Get("delta", "stop_reason"), "tool_use", "end_turn")
	if usage := e.Data.Get("usage"); a.Continues {
		latest := rawjson.Of(a.wholeUsage())
		for _, key := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"} {
			if latest.Has("input_tokens") && !usage.Has(key) && latest.Get(key).Int() != a.begun.Get(key).Int() {
				patch.Set(usage, key, cmp.Or(latest.Get(key).Raw(), "0"))
			}
		}
	}
	return e.Patched(&patch)
}
