package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// source is where a message came from.
type source struct {
	native string

	// items holds one value, or several for a run of the model's items.
	items []rawjson.Value

	// slots is parallel to the parts: Part.Source counts it from 1.
	slots []slot

	// outside marks a system prompt that has a field of its own.
	outside bool

	// leads marks a message that nothing may be put before.
	leads bool
}

// slot is where a part came from.
type slot struct {
	// block is what goes when the part does, and value what holds its text.
	block, value rawjson.Value

	// text is the part's text as it was read.
	text string
	form form

	// item is the index, in source.items, of the value that block lies in.
	item int32
}

// form says how a slot's text is written back.
type form uint8

const (
	formSealed        form = iota
	formText               // a string
	formArguments          // a string that may be blank
	formObject             // a JSON object
	formResult             // a string, blocks or nothing, under the key "content"
	formOutput             // the same under the key "output"
	formSearchResults      // blocks that can only be replaced whole, under "content"
	formGeminiResult       // the response of the functionResponse in value
)

// reader gathers messages. Their parts are cut from shared slices, to spare
// allocations, and its first error is the one that counts.
type reader struct {
	messages []contextmgr.Message
	sources  []source

	// These three hold the message being read.
	parts []contextmgr.Part
	slots []slot
	items []rawjson.Value

	pinned           bool
	ignored, trailer []string
	hiddenSize       bool
	cited            bool
	err              error
}

func newReader(messages int) *reader {
	// A cap keeps a long array of junk from claiming memory before it is refused.
	messages = min(messages, 1<<16)
	return &reader{
		messages: make([]contextmgr.Message, 0, messages),
		sources:  make([]source, 0, messages),
	}
}

func (rd *reader) fail(at rawjson.Value, format string, args ...any) {
	if rd.err == nil {
		offset, _ := at.Span()
		rd.err = &rawjson.SyntaxError{Offset: offset, Reason: fmt.Sprintf(format, args...)}
	}
}

// expect reports whether reading may go on with v, which must be present.
func (rd *reader) expect(v rawjson.Value, what string, kinds ...rawjson.Kind) bool {
	if rd.err == nil && !slices.Contains(kinds, v.Kind()) {
		var names []string
		for _, kind := range kinds {
			names = append(names, kind.String())
		}
		rd.fail(v, "expected %s to be %s, found %s", what, strings.Join(names, " or "), v.Kind())
	}
	return rd.err == nil
}

func (rd *reader) failRole(message rawjson.Value) {
	if role := message.Get("role"); role.Present() {
		rd.fail(role, "unknown role %.40s", role.Raw())
	} else {
		rd.fail(message, `found no "role" in the message`)
	}
}

// eachMessage calls read for each object of a history.
func (rd *reader) eachMessage(history rawjson.Value, read func(message rawjson.Value)) {
	rd.expect(history, "the history", rawjson.Array)
	for _, message := range history.Elements() {
		if !rd.expect(message, "a message", rawjson.Object) {
			return
		}
		read(message)
	}
}

// content reads a string, or calls read for each block of an array.
func (rd *reader) content(content rawjson.Value, read func(block rawjson.Value)) {
	if !content.Present() || !rd.expect(content, "content", rawjson.String, rawjson.Array) {
		return
	}
	rd.text(content, content, false)
	for _, block := range content.Elements() {
		if block.Kind() == rawjson.String {
			rd.text(block, block, false)
		} else if rd.expect(block, "a content block", rawjson.Object) {
			read(block)
		}
	}
}

// add notes a part of the item that the next call of endItem names.
func (rd *reader) add(p contextmgr.Part, block, value rawjson.Value, f form) {
	if p.Sealed {
		f = formSealed
	}
	p.Source = len(rd.parts) + 1
	rd.parts = append(roomFor(rd.parts, cap(rd.messages)), p)
	rd.slots = append(roomFor(rd.slots, cap(rd.messages)), slot{block, value, p.Text, f, int32(len(rd.items))})
}

// sharedParts is the most parts that share one allocation.
const sharedParts = 128

// roomFor starts a new shared slice when s is full.
func roomFor[T any](s []T, messages int) []T {
	if len(s) < cap(s) {
		return s
	}
	return append(make([]T, 0, 2*len(s)+min(messages, sharedParts)), s...)
}

func (rd *reader) endItem(item rawjson.Value) {
	rd.items = append(roomFor(rd.items, cap(rd.messages)), item)
}

// finish makes a message of the items read so far.
func (rd *reader) finish(role contextmgr.Role) {
	native := rd.items[0].Raw()
	if len(rd.items) > 1 {
		raws := make([]string, 0, 8)
		for _, item := range rd.items {
			raws = append(raws, item.Raw())
		}
		native = jsonArray(raws)
	}
	rd.messages = append(rd.messages, contextmgr.Message{Role: role, Parts: take(&rd.parts), Native: native, Pinned: rd.pinned})
	rd.sources = append(rd.sources, source{native: native, items: take(&rd.items), slots: take(&rd.slots)})
	rd.pinned = false
}

// finishRun ends a run of the model's items, if one has begun.
func (rd *reader) finishRun() {
	if len(rd.items) > 0 {
		rd.finish(contextmgr.RoleAssistant)
	}
}

// finishSystem makes a message of a system field, unless that is empty.
func (rd *reader) finishSystem(system rawjson.Value) {
	if len(rd.parts) > 0 {
		rd.endItem(system)
		rd.finish(contextmgr.RoleSystem)
		rd.sources[0].outside = true
	}
}

// take cuts off what a shared slice holds and leaves it the room that remains.
func take[T any](shared *[]T) []T {
	if len(*shared) == 0 {
		return nil
	}
	taken := slices.Clip(*shared)
	*shared = (*shared)[len(taken):]
	return taken
}
