package bedrockconverse

import (
	"fmt"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/internal/eventstream"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

const indexKey = "contentBlockIndex"

type translator struct {
	*provider.Stream

	numbering *claude.Numbering

	// shift leads from the provider's index of a block to the client's, and next is
	// the first that the client has not had.
	shift, next int
	follows     bool // the client has had blocks of an earlier round, so it gets no reasoning of this one

	blocks  []*streamedBlock
	blockAt map[int]*streamedBlock

	// The open text block. Its events wait in blank for as long as its text is blank.
	open  *streamedBlock
	blank []provider.Event

	stopReason, usage string
	stopped, counted  bool
}

func (API) NewTranslator(s *provider.Stream) provider.Translator { return newTranslator(s, 0) }

func (t *translator) Sequel() provider.Translator { return newTranslator(t.Stream, t.next) }

func newTranslator(s *provider.Stream, sent int) *translator {
	return &translator{Stream: s, numbering: newNumbering(s.Cleaner), shift: sent, next: sent, follows: sent > 0, blockAt: map[int]*streamedBlock{}}
}

// Sending numbers the blocks that the client gets, with no gap for those that it does not.
func (t *translator) Sending(e provider.Event) provider.Event {
	index := e.Data.Get(indexKey)
	b := t.blockAt[index.Int()]
	if b == nil || !index.Present() {
		return e
	}
	if !b.sent {
		b.sent, b.sentAs = true, max(b.index+t.shift, t.next)
		t.next = b.sentAs + 1
	}
	return e.Shifted(indexKey, b.sentAs-b.index)
}

func (t *translator) Translate(e provider.Event) {
	switch eventstream.Type(e) {
	case "messageStart":
		t.Open(e)
	case "contentBlockStart", "contentBlockDelta":
		var patch rawjson.Patch
		renumber(t.numbering, &patch, e.Data.Get("delta", "citation"))
		t.addToBlock(e.Patched(&patch))
	case "contentBlockStop":
		t.Flush()
		if b := t.blockAt[e.Data.Get(indexKey).Int()]; b == nil || !b.hidden {
			t.block(e)
			t.Pass(e)
		}
	case "messageStop":
		var patch rawjson.Patch
		t.Own.EndTurn(&patch, e.Data.Get("stopReason"), "tool_use", "end_turn")
		t.stopReason, t.stopped = e.Data.Get("stopReason").Str(), true
		t.closing(e.Patched(&patch))
	case "metadata":
		t.usage, t.counted = e.Data.Get("usage").Raw(), true
		t.closing(e)
	default:
		if failure := e.Data.Get("error"); failure.Present() {
			t.Fail(classified(e, failure))
		} else {
			t.Pass(e)
		}
	}
}

// closing holds one of the two events that end a reply.
func (t *translator) closing(e provider.Event) {
	if t.stopped {
		t.Flush()
	}
	if t.stopped && t.counted {
		t.Finish(e)
	} else {
		t.Hold(e)
	}
}

// classified tells the transport, and not the client, whether a failure blames the request.
func classified(e provider.Event, failure rawjson.Value) provider.Event {
	if strings.EqualFold(failure.Get("code").Str(), "validationException") {
		var patch rawjson.Patch
		patch.Set(failure, "type", `"invalid_request_error"`)
		e.Text = patch.Apply(e.Data)
	}
	return e
}

// block returns the block that an event is about. Most kinds begin unannounced.
func (t *translator) block(e provider.Event) *streamedBlock {
	index := e.Data.Get(indexKey).Int()
	if t.blockAt[index] == nil {
		t.blockAt[index] = &streamedBlock{index: index}
		t.blocks = append(t.blocks, t.blockAt[index])
	}
	return t.blockAt[index]
}

func (t *translator) addToBlock(e provider.Event) {
	b, start, delta := t.block(e), e.Data.Get("start"), e.Data.Get("delta")
	if b != t.open {
		t.Flush()
	}
	b.add(start, delta)
	if hides(&t.Own, start) || t.follows && thinks(delta) {
		t.hide(b)
	}
	switch {
	case delta.Has("text", "citation") || start.Len()+delta.Len() == 0:
		t.addText(b, e, delta.Get("text").Str())
	case b.hidden:
	case thinks(delta):
		t.Show(e)
	default:
		t.Answer(e)
	}
}

func (t *translator) hide(b *streamedBlock) {
	if !b.hidden && !b.sent {
		b.hidden = true
		t.shift--
	}
}

func (t *translator) addText(b *streamedBlock, e provider.Event, chunk string) {
	if t.open == nil {
		t.open, t.Text = b, t.Cleaner.NewRun()
	}
	if shown := t.Text.Write(chunk); shown != "" || chunk == "" {
		t.sendText(e.WithText(shown, "delta", "text"))
	}
}

func (t *translator) sendText(e provider.Event) {
	if t.blank = append(t.blank, e); t.Text.Visible {
		t.open.hidden = false
		for _, e := range t.blank {
			t.Answer(e)
		}
		t.blank = t.blank[:0]
	}
}

// Flush ends the open text block, and leaves it out if it held nothing but markup.
func (t *translator) Flush() {
	if t.open == nil {
		return
	}
	if rest := t.Text.Flush(); rest != "" {
		t.sendText(eventstream.New("contentBlockDelta", fmt.Sprintf(`{%q:%d,"delta":%s}`, indexKey, t.open.index, textBlock(rest))))
	}
	if t.Text.Emptied() {
		t.hide(t.open)
	} else {
		for _, e := range t.blank {
			t.Hold(e)
		}
	}
	t.open, t.blank = nil, t.blank[:0]
}

func (t *translator) Whole() string {
	if !t.stopped {
		return ""
	}
	var content []string
	for _, b := range t.blocks {
		if whole := b.whole(); whole != "" {
			content = append(content, whole)
		}
	}
	message := rawjson.NewObject("role", `"assistant"`, "content", rawjson.NewArray(content))
	return rawjson.NewObject("output", rawjson.NewObject("message", message), "stopReason", rawjson.Quote(t.stopReason), "usage", t.usage)
}
