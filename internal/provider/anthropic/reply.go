package anthropic

import (
	"fmt"
	"slices"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// inputKeys are the shares of the prompt in a reply's usage.
var inputKeys = []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"}

func (API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	usage := root.Get("usage")
	reply := provider.Reply{
		Stop: root.Get("stop_reason").Str(), OutputTokens: usage.Get("output_tokens").Int(),
		CacheRead: usage.Get("cache_read_input_tokens").Int(), CacheWrite: usage.Get("cache_creation_input_tokens").Int(),
	}
	for _, block := range root.Get("content").Elements() {
		if slices.Contains([]string{"server_tool_use", "mcp_tool_use", "compaction"}, block.Get("type").Str()) {
			// Usage adds up all the server's rounds. Only the first read just the prompt.
			usage = root.Get("usage", "iterations").Index(0)
		}
	}
	for _, key := range inputKeys {
		reply.InputTokens += usage.Get(key).Int()
	}
	return reply, claude.AsHistory(root)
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
