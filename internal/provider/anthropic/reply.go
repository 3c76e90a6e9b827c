package anthropic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
		if slices.Contains([]string{claude.ServerTool, "mcp_tool_use", "compaction"}, block.Get("type").Str()) {
			// Usage adds up all the server's rounds. Only the first read just the prompt.
			usage = root.Get("usage", "iterations").Index(0)
		}
	}
	for _, key := range inputKeys {
		reply.InputTokens += usage.Get(key).Int()
	}
	return reply, claude.AsHistory(root)
}

type translator struct {
	claude.Stream
	begun     rawjson.Value // the usage in the client's message_start
	container string        // the latest that any round has named

	content    []streamedBlock
	usage      []string // members; a later one overrides an earlier
	stopReason string
}

type streamedBlock struct {
	start  rawjson.Value
	fields map[string][]byte // what deltas have added to each field
}

func (API) NewTranslator(s *provider.Stream) provider.Translator {
	return &translator{Stream: claude.NewStream(s, textDelta)}
}

func (t *translator) Sequel() provider.Translator {
	return &translator{Stream: claude.NewStream(t.Stream.Stream, textDelta), begun: t.begun, container: t.container}
}

func textDelta(index int, text string) provider.Event {
	const event = `{"type":"content_block_delta","index":%d,"delta":{"type":"text_delta","text":%s}}`
	return sse.New("content_block_delta", fmt.Sprintf(event, index, rawjson.Quote(text)))
}

func (t *translator) Translate(e provider.Event) {
	e = t.Renumbered(e)
	block, delta := e.Data.Get("content_block"), e.Data.Get("delta")
	if container := cmp.Or(delta.Get("container"), e.Data.Get("message", "container")); container.Present() {
		t.container = container.Raw()
	}
	switch e.Data.Get("type").Str() {
	case "message_start":
		if t.recordUsage(e.Data.Get("message", "usage")); !t.Continues {
			t.begun = e.Data.Get("message", "usage")
		}
		t.Open(e)
	case "content_block_start":
		t.Flush()
		t.Begin(e)
		if t.content = append(t.content, streamedBlock{block, map[string][]byte{}}); block.Get("type").Str() == "text" {
			t.AddText(e, "content_block")
		} else {
			t.AddOther(e, block)
		}
	case "content_block_delta":
		if t.recordDelta(delta); delta.Get("type").Str() == "text_delta" {
			t.AddText(e, "delta")
		} else if !t.Hidden(e) {
			t.Pass(e)
		}
	case "content_block_stop":
		switch t.Flush(); {
		case t.Hidden(e):
		case e.Data.Get("incomplete").Bool():
			t.Show(e)
			t.FreeIndex(e)
		default:
			t.Pass(e)
		}
	case "message_delta":
		t.Flush()
		t.recordUsage(e.Data.Get("usage"))
		t.stopReason = cmp.Or(delta.Get("stop_reason").Str(), t.stopReason)
		t.Hold(t.closing(e))
	case "message_stop":
		t.Finish(e)
	case "error":
		t.Fail(e)
	default:
		t.Pass(e)
	}
}

// closing mends a message_delta. In a sequel it must override the usage that the
// first reply began with.
func (t *translator) closing(e provider.Event) provider.Event {
	var patch rawjson.Patch
	t.Own.EndTurn(&patch, e.Data.Get("delta", "stop_reason"), "tool_use", "end_turn")
	if delta := e.Data.Get("delta"); t.Continues && t.container != "" && !delta.Has("container") {
		patch.Set(delta, "container", t.container)
	}
	if usage := e.Data.Get("usage"); t.Continues {
		latest := rawjson.Of(t.wholeUsage())
		for _, key := range inputKeys {
			if latest.Has("input_tokens") && !usage.Has(key) && latest.Get(key).Int() != t.begun.Get(key).Int() {
				patch.Set(usage, key, cmp.Or(latest.Get(key).Raw(), "0"))
			}
		}
	}
	return e.Patched(&patch)
}

func (t *translator) recordDelta(delta rawjson.Value) {
	for key, value := range delta.Members() {
		if key != "type" && value.Kind() == rawjson.String && len(t.content) > 0 {
			fields := t.content[len(t.content)-1].fields
			fields[key] = append(fields[key], value.Str()...)
		}
	}
}

func (t *translator) recordUsage(usage rawjson.Value) {
	for key, value := range usage.Members() {
		if value.Present() {
			t.usage = append(t.usage, rawjson.Quote(key)+":"+value.Raw())
		}
	}
}

func (t *translator) wholeUsage() string { return "{" + strings.Join(t.usage, ",") + "}" }

func (t *translator) Whole() string {
	if !t.Finished && t.stopReason == "" {
		return ""
	}
	var blocks []string
	for _, b := range t.content {
		var patch rawjson.Patch
		for _, key := range slices.Sorted(maps.Keys(b.fields)) {
			if added := string(b.fields[key]); key != "partial_json" {
				patch.Set(b.start, key, rawjson.Quote(b.start.Get(key).Str()+added))
			} else if input, err := rawjson.Parse(added); err == nil {
				patch.Set(b.start, "input", input.Raw())
			}
		}
		if b.start.Kind() == rawjson.Object {
			blocks = append(blocks, patch.Apply(b.start))
		}
	}
	return rawjson.NewObject("role", `"assistant"`, "content", rawjson.NewArray(blocks), "stop_reason", rawjson.Quote(t.stopReason),
		"usage", t.wholeUsage(), "container", t.container)
}
