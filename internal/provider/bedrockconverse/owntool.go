package bedrockconverse

import (
	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) Declare(r *provider.Request, tool contextmgr.Tool) (rawjson.Value, string) {
	tool.Parameters = []byte(rawjson.NewObject("json", string(tool.Parameters)))
	return r.Root.Get("toolConfig", "tools"), rawjson.NewObject("toolSpec", provider.Definition(tool, "inputSchema"))
}

// callHider tells a tool's calls from the other blocks of one reply.
type callHider struct {
	tool        string
	hid, called bool
}

func (h *callHider) hides(block rawjson.Value) bool {
	call := block.Get("toolUse")
	own := h.tool != "" && call.Get("name").Str() == h.tool
	h.hid, h.called = h.hid || own, h.called || !own && call.Present() && call.Get("type").Str() != serverTool
	return own
}

// endTurn keeps a client from waiting for calls that it was not given.
func (h *callHider) endTurn(patch *rawjson.Patch, root rawjson.Value) {
	if reason := root.Get("stopReason"); h.hid && !h.called && reason.Str() == "tool_use" {
		patch.Replace(reason, `"end_turn"`)
	}
}

func (API) HideCalls(patch *rawjson.Patch, root rawjson.Value, tool string) {
	hider := callHider{tool: tool}
	for _, block := range replyContent(root).Elements() {
		if hider.hides(block) {
			patch.Remove(block)
		}
	}
	hider.endTurn(patch, root)
}

func (API) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	provider.PrependElements(patch, root.Get("output", "message"), "content", replyContent(earlier))
}
