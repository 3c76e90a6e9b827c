package anthropic

import (
	"fmt"
	"slices"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) CacheUse(root rawjson.Value) (read, written int) {
	usage := root.Get("usage")
	return usage.Get("cache_read_input_tokens").Int(), usage.Get("cache_creation_input_tokens").Int()
}

func (API) StopReason(root rawjson.Value) string {
	return root.Get("stop_reason").Str()
}

func (a API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	content, usage, reason := root.Get("content"), root.Get("usage"), a.StopReason(root)
	if content.Kind() != rawjson.Array {
		return provider.Reply{}, ""
	}
	reply := provider.Reply{
		OutputTokens: usage.Get("output_tokens").Int(),
		Cut:          reason == "max_tokens" || reason == "server_timeout" || reason == "model_context_window_exceeded",
		Refused:      reason == "refusal",
	}
	for _, block := range content.Elements() {
		if slices.Contains([]string{"server_tool_use", "mcp_tool_use", "compaction"}, block.Get("type").Str()) {
			// Usage adds up all the server's rounds. Only the first read just the prompt.
			usage = root.Get("usage", "iterations").Index(0)
		}
	}
	for _, key := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"} {
		reply.InputTokens += usage.Get(key).Int()
	}
	return reply, `[{"role":"assistant","content":` + content.Raw() + `}]`
}

func (API) CleanReply(c provider.Cleaner, patch *rawjson.Patch, root rawjson.Value) {
	numbering := newNumbering(c)
	for _, block := range root.Get("content").Elements() {
		renumber(numbering, patch, block.Get("citations"))
	}
	c.StripBlocks(patch, root.Get("content"), "text")
}

func (API) RefusalBody(r *provider.Refusal) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%s}}`, r.Type(), rawjson.Quote(r.Message))
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event {
	return sse.New("error", a.RefusalBody(r))
}
