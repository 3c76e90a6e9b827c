package exchange

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

type anthropicStream struct {
	*Stream
	sequel bool
	shift  int // from the provider's index of a block to the client's

	// The open text block.
	text       textFilter
	inText     bool
	textIndex  int
	heldBefore int

	content    []*anthropicBlock
	usage      []string // members; a later one overrides an earlier
	stopReason string
}

type anthropicBlock struct {
	start  rawjson.Value
	fields map[string][]byte // what deltas have added to each field
}

func (a *anthropicStream) translate(e event) {
	switch e.data.Get("type").Str() {
	case "message_start":
		a.recordUsage(e.data.Get("message", "usage"))
		if !a.sequel {
			a.hold(e)
		}
	case "content_block_start":
		a.flush()
		a.startBlock(e.shifted("index", a.shift))
	case "content_block_delta":
		a.addToBlock(e.shifted("index", a.shift))
	case "content_block_stop":
		a.stopBlock(e.shifted("index", a.shift))
	case "message_delta":
		a.flush()
		a.recordUsage(e.data.Get("usage"))
		a.stopReason = cmp.Or(e.data.Get("delta", "stop_reason").Str(), a.stopReason)
		a.hold(e)
	case "message_stop":
		a.finish(e)
	case "error":
		a.fail(e)
	default:
		a.pass(e)
	}
}

func (a *anthropicStream) startBlock(e event) {
	block := e.data.Get("content_block")
	a.content = append(a.content, &anthropicBlock{start: block, fields: map[string][]byte{}})
	kind := block.Get("type").Str()
	a.inText = kind == "text"
	switch kind {
	case "text":
		a.text, a.textIndex, a.heldBefore = textFilter{on: a.cleaner.Markup}, e.data.Get("index").Int(), len(a.held)
		a.sendText(e.withText(a.text.write(block.Get("text").Str()), "content_block", "text"), &a.text)
	case "thinking", "redacted_thinking":
		a.show(e)
	default:
		a.answer(e)
	}
}

func (a *anthropicStream) addToBlock(e event) {
	delta := e.data.Get("delta")
	if len(a.content) > 0 {
		fields := a.content[len(a.content)-1].fields
		for key, value := range delta.Members() {
			if key != "type" && value.Kind() == rawjson.String {
				fields[key] = append(fields[key], value.Str()...)
			}
		}
	}
	if delta.Get("type").Str() != "text_delta" {
		a.pass(e)
		return
	}
	chunk := delta.Get("text").Str()
	if shown := a.text.write(chunk); shown != "" || chunk == "" {
		a.sendText(e.withText(shown, "delta", "text"), &a.text)
	}
}

func (a *anthropicStream) stopBlock(e event) {
	a.flush()
	if a.inText && a.text.emptied() {
		a.dropHeld(a.heldBefore)
		a.shift--
	} else {
		a.pass(e)
	}
	a.inText = false
}

func (a *anthropicStream) flush() {
	if rest := a.text.flush(); rest != "" {
		a.sendText(newEvent("content_block_delta", fmt.Sprintf(
			`{"type":"content_block_delta","index":%d,"delta":{"type":"text_delta","text":%s}}`,
			a.textIndex, rawjson.Quote(rest))), &a.text)
	}
}

func (a *anthropicStream) recordUsage(usage rawjson.Value) {
	for key, value := range usage.Members() {
		if value.Present() {
			a.usage = append(a.usage, rawjson.Quote(key)+":"+value.Raw())
		}
	}
}

func (a *anthropicStream) whole() string {
	if !a.finished && a.stopReason == "" {
		return ""
	}
	var blocks []string
	for _, block := range a.content {
		if block.start.Kind() == rawjson.Object {
			blocks = append(blocks, block.whole())
		}
	}
	return fmt.Sprintf(`{"role":"assistant","content":[%s],"stop_reason":%s,"usage":{%s}}`,
		strings.Join(blocks, ","), rawjson.Quote(a.stopReason), strings.Join(a.usage, ","))
}

func (b *anthropicBlock) whole() string {
	var patch rawjson.Patch
	for _, key := range []string{"text", "thinking", "signature", "content"} {
		if added, ok := b.fields[key]; ok {
			patch.Set(b.start, key, rawjson.Quote(b.start.Get(key).Str()+string(added)))
		}
	}
	if input, err := rawjson.Parse(string(b.fields["partial_json"])); err == nil {
		patch.Set(b.start, "input", input.Raw())
	}
	return patch.Apply(b.start)
}
