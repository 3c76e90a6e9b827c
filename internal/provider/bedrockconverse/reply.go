package bedrockconverse

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/internal/eventstream"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	message, usage := root.Get("output", "message"), root.Get("usage")
	reply := provider.Reply{
		Stop: root.Get("stopReason").Str(), OutputTokens: usage.Get("outputTokens").Int(),
		CacheRead: usage.Get("cacheReadInputTokens").Int(), CacheWrite: usage.Get("cacheWriteInputTokens").Int(),
	}
	reply.InputTokens = usage.Get("inputTokens").Int() + reply.CacheRead + reply.CacheWrite
	for _, block := range message.Get("content").Elements() {
		if block.Get("toolUse", "type").Str() == claude.ServerTool {
			reply.InputTokens = 0 // It adds up all the server's rounds.
		}
	}
	return reply, claude.AsHistory(message)
}

type translator struct {
	claude.Stream
	blocks            map[int]*streamedBlock
	stopReason, usage string
	stopped, counted  bool
}

func (API) NewTranslator(s *provider.Stream) provider.Translator {
	return &translator{blocks: map[int]*streamedBlock{}, Stream: claude.NewStream(s, func(index int, text string) provider.Event {
		return eventstream.New("contentBlockDelta", fmt.Sprintf(`{"contentBlockIndex":%d,"delta":%s}`, index, textBlock(text)))
	})}
}

func (t *translator) Translate(e provider.Event) {
	switch eventstream.Type(e) {
	case "messageStart":
		t.Open(e)
	case "contentBlockStart", "contentBlockDelta":
		t.addToBlock(t.Renumbered(e))
	case "contentBlockStop":
		if t.Flush(); !t.Hidden(e) {
			t.Pass(e)
		}
	case "messageStop":
		var patch rawjson.Patch
		t.Own.EndTurn(&patch, e.Data.Get("stopReason"), "tool_use", "end_turn")
		t.Flush()
		t.Hold(e.Patched(&patch))
		t.stopReason, t.stopped = e.Data.Get("stopReason").Str(), true
	case "metadata":
		t.Hold(e)
		t.usage, t.counted = e.Data.Get("usage").Raw(), true
	default:
		if e.Data.Has("error") {
			t.Fail(e)
		} else {
			t.Pass(e)
		}
	}
	t.Finished = t.Finished || t.stopped && t.counted
}

// addToBlock allows for blocks that begin unannounced, as most kinds do.
func (t *translator) addToBlock(e provider.Event) {
	index, start, delta := t.Index(e), e.Data.Get("start"), e.Data.Get("delta")
	if t.blocks[index] == nil {
		t.blocks[index] = &streamedBlock{}
	}
	if t.blocks[index].add(start, delta); delta.Has("text", "citation") || start.Len()+delta.Len() == 0 && !t.Hidden(e) {
		t.AddText(e, "delta")
	} else if start.Len() > 0 {
		t.AddOther(e, start)
	} else {
		t.AddOther(e, delta)
	}
}

func (t *translator) Whole() string {
	if !t.stopped {
		return ""
	}
	var content []string
	for _, index := range slices.Sorted(maps.Keys(t.blocks)) {
		if b := t.blocks[index]; b.start.Present() || b.kind == "reasoningContent" || b.kind == "text" && b.text.Len() > 0 {
			content = append(content, "{"+rawjson.Quote(b.kind)+":"+b.whole()+"}")
		}
	}
	message := rawjson.NewObject("role", `"assistant"`, "content", rawjson.NewArray(content))
	return rawjson.NewObject("output", rawjson.NewObject("message", message), "stopReason", rawjson.Quote(t.stopReason), "usage", t.usage)
}

// streamedBlock gathers a block of a reply from its events.
type streamedBlock struct {
	kind  string
	start rawjson.Value
	// text is the block's own, its reasoning, or a call's input.
	text, signature strings.Builder
	redacted        []byte
	output          []string      // of a server's tool
	source          rawjson.Value // of an image
}

func (b *streamedBlock) add(start, delta rawjson.Value) {
	kind, value := claude.Member(delta)
	if start.Len() > 0 {
		b.kind, b.start = claude.Member(start)
	} else if !b.start.Present() && (kind == "text" || kind == "reasoningContent") {
		b.kind = kind
	}
	switch kind {
	case "text", "toolUse", "reasoningContent":
		b.text.WriteString(cmp.Or(value.First("text", "input"), value).Str())
		b.signature.WriteString(value.Get("signature").Str())
		b.redacted, _ = base64.StdEncoding.AppendDecode(b.redacted, []byte(value.Get("redactedContent").Str())) // The client will find the fault.
	case "toolResult":
		b.output = append(b.output, value.Raws()...)
	case "image":
		b.source = value.Get("source")
	}
}

// whole returns the block's one member as a reply in one piece has it.
func (b *streamedBlock) whole() string {
	var patch rawjson.Patch
	switch text := b.text.String(); {
	case b.kind == "text":
		return rawjson.Quote(text)
	case len(b.redacted) > 0:
		return rawjson.NewObject("redactedContent", rawjson.Quote(base64.StdEncoding.EncodeToString(b.redacted)))
	case b.kind == "reasoningContent":
		return rawjson.NewObject("reasoningText", rawjson.NewObject("text", rawjson.Quote(text), "signature", rawjson.QuoteIfAny(b.signature.String())))
	case b.kind == "toolUse":
		if !rawjson.Of(text).Present() {
			text = "{}" // It has no arguments, or was cut short.
		}
		patch.Set(b.start, "input", text)
	case b.kind == "toolResult":
		patch.Set(b.start, "content", rawjson.NewArray(b.output))
	case b.source.Present():
		patch.Set(b.start, "source", b.source.Raw())
	}
	return patch.Apply(b.start)
}
