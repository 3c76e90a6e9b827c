package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Source is where a message came from.
type Source struct {
	Native string

	// Items holds one value, or several for a run of the model's items.
	Items []rawjson.Value

	// slots is parallel to the parts: Part.Source counts it from 1.
	slots []Slot

	// Outside marks a system prompt that has a field of its own.
	Outside bool

	// Leads marks a message that nothing may be put before.
	Leads bool
}

// Slot is where a part came from.
type Slot struct {
	// Block is what goes when the part does, and Value what holds its text.
	Block, Value rawjson.Value

	// Text is the part's text as it was read.
	Text string
	Form Form

	// item is the index, in Source.Items, of the value that block lies in.
	item int32
}

// Form says how a slot's text is written back.
type Form uint8

const (
	FormReadOnly  Form = iota
	FormText           // a string
	FormArguments      // a string that may be blank
	FormObject         // a JSON object
	FormContent        // a string, blocks or nothing, under the key "content"
	FormOutput         // the same under the key "output"
	FormOwn            // by [Provider.SetText]
)

// Reader gathers messages. Their parts are cut from shared slices, to spare
// allocations, and its first error is the one that counts.
type Reader struct {
	*Request

	// These three hold the message being read.
	Parts []contextmgr.Part
	Slots []Slot
	Items []rawjson.Value

	Pinned bool
	err    error

	bound    map[string]binding // by the ID of a call
	programs []string           // those that the message being read answers
}

func newReader(r *Request, messages int) *Reader {
	// A cap keeps a long array of junk from claiming memory before it is refused.
	messages = min(messages, 1<<16)
	r.Messages, r.Sources = make([]contextmgr.Message, 0, messages), make([]Source, 0, messages)
	return &Reader{Request: r, bound: map[string]binding{}}
}

func (rd *Reader) Fail(at rawjson.Value, format string, args ...any) {
	if rd.err == nil {
		offset, _ := at.Span()
		rd.err = &rawjson.SyntaxError{Offset: offset, Reason: fmt.Sprintf(format, args...)}
	}
}

// Expect reports whether reading may go on with v, which must be present.
func (rd *Reader) Expect(v rawjson.Value, what string, kinds ...rawjson.Kind) bool {
	if rd.err == nil && !slices.Contains(kinds, v.Kind()) {
		var names []string
		for _, kind := range kinds {
			names = append(names, kind.String())
		}
		rd.Fail(v, "expected %s to be %s, found %s", what, strings.Join(names, " or "), v.Kind())
	}
	return rd.err == nil
}

func (rd *Reader) FailRole(message rawjson.Value) {
	if role := message.Get("role"); role.Present() {
		rd.Fail(role, "unknown role %.40s", role.Raw())
	} else {
		rd.Fail(message, `found no "role" in the message`)
	}
}

// Objects calls read for each element of a list, which may be missing. The names are for errors.
func (rd *Reader) Objects(list rawjson.Value, name, each string, read func(object rawjson.Value)) {
	if list.Present() {
		rd.Expect(list, name, rawjson.Array)
	}
	for _, object := range list.Elements() {
		if !rd.Expect(object, each, rawjson.Object) {
			return
		}
		read(object)
	}
}

// EachMessage calls read for each object of a history.
func (rd *Reader) EachMessage(history rawjson.Value, read func(message rawjson.Value)) {
	rd.Objects(history, "the history", "a message", read)
}

// Content reads a string, or calls read for each block of an array.
func (rd *Reader) Content(content rawjson.Value, read func(rd *Reader, block rawjson.Value)) {
	if !content.Present() || !rd.Expect(content, "content", rawjson.String, rawjson.Array) {
		return
	}
	rd.Text(content, content, false)
	for _, block := range content.Elements() {
		if block.Kind() == rawjson.String {
			rd.Text(block, block, false)
		} else if rd.Expect(block, "a content block", rawjson.Object) {
			read(rd, block)
		}
	}
}

// Add notes a part of the item that the next call of EndItem names.
func (rd *Reader) Add(p contextmgr.Part, block, value rawjson.Value, f Form) {
	if p.Sealed {
		f = FormReadOnly
	}
	p.Source = len(rd.Parts) + 1
	rd.Parts = append(roomFor(rd.Parts, cap(rd.Messages)), p)
	rd.Slots = append(roomFor(rd.Slots, cap(rd.Messages)), Slot{block, value, p.Text, f, int32(len(rd.Items))})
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

func (rd *Reader) EndItem(item rawjson.Value) {
	rd.Items = append(roomFor(rd.Items, cap(rd.Messages)), item)
}

// Finish makes a message of the items read so far.
func (rd *Reader) Finish(role contextmgr.Role) {
	rd.joinPrograms()
	native := rd.Items[0].Raw()
	if len(rd.Items) > 1 {
		raws := make([]string, 0, 8)
		for _, item := range rd.Items {
			raws = append(raws, item.Raw())
		}
		native = rawjson.NewArray(raws)
	}
	rd.Messages = append(rd.Messages, contextmgr.Message{Role: role, Parts: take(&rd.Parts), Native: native, Pinned: rd.Pinned})
	rd.Sources = append(rd.Sources, Source{Native: native, Items: take(&rd.Items), slots: take(&rd.Slots)})
	rd.Pinned = false
}

// FinishRun ends a run of the model's items, if one has begun.
func (rd *Reader) FinishRun() {
	if len(rd.Items) > 0 {
		rd.Finish(contextmgr.RoleAssistant)
	}
}

// System makes a message of a system field, unless that is empty.
func (rd *Reader) System(system rawjson.Value) {
	if rd.Provider.ReadSystem(rd, system); len(rd.Parts) > 0 {
		rd.EndItem(system)
		rd.Finish(contextmgr.RoleSystem)
		rd.Sources[0].Outside = true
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
