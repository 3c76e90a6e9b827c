package bedrockconverse

import (
	"encoding/base64"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// streamedBlock gathers a block of a reply from its events.
type streamedBlock struct {
	index, sentAs int
	sent, hidden  bool

	kind  string
	start rawjson.Value

	// text is the block's own, its reasoning, or a call's input.
	text, signature strings.Builder
	redacted        []byte
	output          []string      // of a server's tool
	source          rawjson.Value // of an image
}

func (b *streamedBlock) add(start, delta rawjson.Value) {
	if kind, value := member(start); kind != "" {
		b.kind, b.start = kind, value
	}
	kind, value := member(delta)
	switch kind {
	case "text":
		b.text.WriteString(value.Str())
	case "toolUse":
		b.text.WriteString(value.Get("input").Str())
	case "reasoningContent":
		b.text.WriteString(value.Get("text").Str())
		b.signature.WriteString(value.Get("signature").Str())
		b.redacted, _ = base64.StdEncoding.AppendDecode(b.redacted, []byte(value.Get("redactedContent").Str())) // The client will find the fault.
	case "toolResult":
		for _, block := range value.Elements() {
			b.output = append(b.output, block.Raw())
		}
	case "image":
		b.source = value.Get("source")
	default:
		return
	}
	if !b.start.Present() {
		b.kind = kind
	}
}

// whole returns the block as a reply in one piece has it, or "" if it holds nothing.
func (b *streamedBlock) whole() string {
	text := b.text.String()
	var patch rawjson.Patch
	switch b.kind {
	case "text":
		if text == "" {
			return ""
		}
		return textBlock(text)
	case "reasoningContent":
		return rawjson.NewObject(b.kind, b.reasoning())
	case "toolUse":
		if !rawjson.Of(text).Present() {
			text = "{}" // It has no arguments, or was cut short.
		}
		patch.Set(b.start, "input", text)
	case "toolResult":
		patch.Set(b.start, "content", rawjson.NewArray(b.output))
	case "image":
		if b.source.Present() {
			patch.Set(b.start, "source", b.source.Raw())
		}
	}
	if !b.start.Present() {
		return ""
	}
	return "{" + rawjson.Quote(b.kind) + ":" + patch.Apply(b.start) + "}"
}

func (b *streamedBlock) reasoning() string {
	if len(b.redacted) > 0 {
		return rawjson.NewObject("redactedContent", rawjson.Quote(base64.StdEncoding.EncodeToString(b.redacted)))
	}
	signature := rawjson.QuoteIfAny(b.signature.String())
	return rawjson.NewObject("reasoningText", rawjson.NewObject("text", rawjson.Quote(b.text.String()), "signature", signature))
}
