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

type translator struct {
	*provider.Stream
	begun rawjson.Value // the usage in the client's message_start
	sent  int           // blocks that the client has had
	shift int           // from the provider's index of a block to the client's

	hiding  bool // the client does not get the open block
	follows bool // it has had blocks of an earlier round, so it gets no thinking of this one

	// The open text block.
	inText     bool
	textIndex  int
	heldBefore int

	numbering *claude.Numbering

	content    []*streamedBlock
	usage      []string // members; a later one overrides an earlier
	stopReason string
	container  string // the latest that any round has named
}

func (API) NewTranslator(s *provider.Stream) provider.Translator {
	return &translator{Stream: s, numbering: newNumbering(s.Cleaner)}
}

func (a *translator) Sequel() provider.Translator {
	return &translator{Stream: a.Stream, numbering: newNumbering(a.Cleaner), begun: a.begun, shift: a.sent, sent: a.sent, follows: a.sent > 0, container: a.container}
}

func (a *translator) Sending(e provider.Event) provider.Event {
	if e.Data.Get("type").Str() == "content_block_start" {
		a.sent++
	}
	return e
}

type streamedBlock struct {
	start  rawjson.Value
	fields map[string][]byte // what deltas have added to each field
}

func (a *translator) Translate(e provider.Event) {
	var patch rawjson.Patch
	renumber(a.numbering, &patch, cmp.Or(e.Data.Get("delta", "citation"), e.Data.Get("content_block", "citations")))
	if container := cmp.Or(e.Data.Get("delta", "container"), e.Data.Get("message", "container")); container.Present() {
		a.container = container.Raw()
	}
	switch e = e.Patched(&patch); e.Data.Get("type").Str() {
	case "message_start":
		a.recordUsage(e.Data.Get("message", "usage"))
		if !a.Continues {
			a.begun = e.Data.Get("message", "usage")
			a.Open(e)
		}
	case "content_block_start":
		a.Flush()
		a.startBlock(e.Shifted("index", a.shift))
	case "content_block_delta":
		a.addToBlock(e.Shifted("index", a.shift))
	case "content_block_stop":
		a.stopBlock(e.Shifted("index", a.shift))
	case "message_delta":
		a.Flush()
		a.recordUsage(e.Data.Get("usage"))
		a.stopReason = cmp.Or(e.Data.Get("delta", "stop_reason").Str(), a.stopReason)
		a.Hold(a.closing(e))
	case "message_stop":
		a.Finish(e)
	case "error":
		a.Fail(e)
	default:
		a.Pass(e)
	}
}

func (a *translator) startBlock(e provider.Event) {
	block := e.Data.Get("content_block")
	a.content = append(a.content, &streamedBlock{start: block, fields: map[string][]byte{}})
	kind := block.Get("type").Str()
	a.inText = kind == "text"
	if a.hiding = hides(&a.Own, block) || a.follows && thinks(block); a.hiding {
		return
	}
	switch kind {
	case "text":
		a.Text, a.textIndex, a.heldBefore = a.Cleaner.NewRun(), e.Data.Get("index").Int(), a.Held()
		a.SendText(e.WithText(a.Text.Write(block.Get("text").Str()), "content_block", "text"))
	case "thinking", "redacted_thinking":
		a.Show(e)
	default:
		a.Answer(e)
	}
}

func (a *translator) addToBlock(e provider.Event) {
	delta := e.Data.Get("delta")
	if len(a.content) > 0 {
		fields := a.content[len(a.content)-1].fields
		for key, value := range delta.Members() {
			if key != "type" && value.Kind() == rawjson.String {
				fields[key] = append(fields[key], value.Str()...)
			}
		}
	}
	if a.hiding {
		return
	}
	if delta.Get("type").Str() != "text_delta" {
		a.Pass(e)
		return
	}
	chunk := delta.Get("text").Str()
	if shown := a.Text.Write(chunk); shown != "" || chunk == "" {
		a.SendText(e.WithText(shown, "delta", "text"))
	}
}

func (a *translator) stopBlock(e provider.Event) {
	a.Flush()
	switch {
	case a.hiding:
		a.shift--
	case a.inText && a.Text.Emptied():
		a.DropHeld(a.heldBefore)
		a.shift--
	default:
		a.Pass(e)
	}
	a.inText, a.hiding = false, false
}

func (a *translator) Flush() {
	if rest := a.Text.Flush(); rest != "" {
		a.SendText(sse.New("content_block_delta", fmt.Sprintf(
			`{"type":"content_block_delta","index":%d,"delta":{"type":"text_delta","text":%s}}`,
			a.textIndex, rawjson.Quote(rest))))
	}
}

func (a *translator) recordUsage(usage rawjson.Value) {
	for key, value := range usage.Members() {
		if value.Present() {
			a.usage = append(a.usage, rawjson.Quote(key)+":"+value.Raw())
		}
	}
}

func (a *translator) Whole() string {
	if !a.Finished && a.stopReason == "" {
		return ""
	}
	var blocks []string
	for _, block := range a.content {
		if block.start.Kind() == rawjson.Object {
			blocks = append(blocks, block.whole())
		}
	}
	return rawjson.NewObject("role", `"assistant"`, "content", rawjson.NewArray(blocks), "stop_reason", rawjson.Quote(a.stopReason),
		"usage", a.wholeUsage(), "container", a.container)
}

func (a *translator) wholeUsage() string { return "{" + strings.Join(a.usage, ",") + "}" }

func (b *streamedBlock) whole() string {
	var patch rawjson.Patch
	for _, key := range slices.Sorted(maps.Keys(b.fields)) {
		if key != "partial_json" {
			patch.Set(b.start, key, rawjson.Quote(b.start.Get(key).Str()+string(b.fields[key])))
		}
	}
	if input, err := rawjson.Parse(string(b.fields["partial_json"])); err == nil {
		patch.Set(b.start, "input", input.Raw())
	}
	return patch.Apply(b.start)
}
