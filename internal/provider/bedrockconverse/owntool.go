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

func (API) NestTools(list string) (key, value string) {
	return "toolConfig", rawjson.NewObject("tools", list)
}

func hides(own *provider.CallHider, block rawjson.Value) bool {
	call := block.Get("toolUse")
	return call.Present() && call.Get("type").Str() != serverTool && own.Hides(call.Get("name").Str())
}

func (API) HideCalls(own *provider.CallHider, patch *rawjson.Patch, root rawjson.Value) {
	for _, block := range replyContent(root).Elements() {
		if hides(own, block) {
			patch.Remove(block)
		}
	}
	own.EndTurn(patch, root.Get("stopReason"), "tool_use", "end_turn")
}

func thinks(block rawjson.Value) bool { return block.Has("reasoningContent") }

// Prepend keeps only the reasoning of the round that opens the reply, as Claude demands.
func (API) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	provider.PrependElements(patch, root.Get("output", "message"), "content", replyContent(earlier), thinks)
}
