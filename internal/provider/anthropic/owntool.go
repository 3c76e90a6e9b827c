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

func thinks(block rawjson.Value) bool {
	return block.Get("type").Str() == "thinking" || block.Get("type").Str() == "redacted_thinking"
}

// Prepend keeps only the thinking of the round that opens the reply. Claude takes a
// message back only if its thinking is one reply's, and comes first.
func (API) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	provider.PrependElements(patch, root, "content", earlier.Get("content"), thinks)
	if container := earlier.Get("container"); container.Present() && !root.Has("container") {
		patch.Set(root, "container", container.Raw())
	}
}

// FollowUp has the next round run in the container that holds this one's files.
func (API) FollowUp(r *provider.Request, body []byte, reply rawjson.Value) []byte {
	id, asked := reply.Get("container", "id"), r.Field("container")
	if id.Str() == "" {
		return body
	}
	if asked.Kind() != rawjson.Object {
		return r.WithField(body, "container", id.Raw())
	}
	var patch rawjson.Patch
	patch.Set(asked, "id", id.Raw())
	return r.WithField(body, "container", patch.Apply(asked))
}

// closing mends a message_delta. In a sequel it must override the usage that the
// first reply began with.
func (a *translator) closing(e provider.Event) provider.Event {
	var patch rawjson.Patch
	a.Own.EndTurn(&patch, e.Data.Get("delta", "stop_reason"), "tool_use", "end_turn")
	if delta := e.Data.Get("delta"); a.Continues && a.container != "" && !delta.Has("container") {
		patch.Set(delta, "container", a.container)
	}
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
