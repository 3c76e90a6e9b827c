package provider

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Item is one element of the history being written.
type Item struct {
	Draft
	Message *contextmgr.Message
	Origin  int

	// Results says that it holds tool results, and Leads that it must be first.
	Results, Leads bool
}

func (t Item) Role() contextmgr.Role { return t.Message.Role }

// Follows reports whether t came straight after before in the caller's history.
func (t Item) Follows(before Item) bool {
	switch {
	case before.Message == t.Message:
		return true
	case before.Origin != Nowhere && t.Origin == before.Origin+1:
		return true
	case before.Origin != Nowhere && t.Origin == before.Origin+2:
		return false // An empty reply is left out without taking an ID.
	}
	return before.Message.ID != 0 && t.Message.ID == before.Message.ID+1
}

// IsNote reports whether the Conversation wrote the item, as it does a summary.
func (t Item) IsNote() bool { return t.Message.ID == 0 && t.Message.Native == "" }

// MoveBack moves an element to an earlier place.
func MoveBack[T any](list []T, from, to int) {
	moved := list[from]
	copy(list[to+1:], list[to:from])
	list[to] = moved
}

// SortByCall gives results the order of a reply's calls, for the models that pair them by it.
func SortByCall[T any](results []T, reply *contextmgr.Message, answers func(result T, call contextmgr.Part) bool) {
	for _, p := range reply.Parts {
		if at := slices.IndexFunc(results, func(result T) bool { return p.Kind == contextmgr.PartToolCall && answers(result, p) }); at >= 0 {
			MoveBack(results, at, 0)
			results = results[1:]
		}
	}
}

// Draft is JSON that is yet to be written: raw, or else item with its patch.
// Most drafts go straight into the body, and are copied only once.
type Draft struct {
	Raw   string
	Value rawjson.Value
	Patch rawjson.Patch
}

func (d *Draft) Text() string { return d.Raw + d.Patch.Apply(d.Value) }

func (d *Draft) appendTo(dst []byte) []byte { return d.Patch.AppendTo(append(dst, d.Raw...), d.Value) }

func (d *Draft) Parse() rawjson.Value {
	if d.Raw == "" && d.Patch.Empty() {
		return d.Value
	}
	return rawjson.Of(d.Text()) // It was written here, from valid JSON.
}

// JoinUserItems makes one of the user's items that an edit has put side by side,
// where allowed agrees. merge writes the content from their strings and blocks.
func (e *Encoder) JoinUserItems(allowed func(before, t *Item) bool, merge func(content []rawjson.Value) string) {
	joined := e.Items[:0]
	for from := 0; from < len(e.Items); {
		to := from + 1
		for to < len(e.Items) && needsJoin(&e.Items[to-1], &e.Items[to]) && allowed(&e.Items[to-1], &e.Items[to]) {
			to++
		}
		t := e.Items[from]
		if to > from+1 {
			t.Draft = Draft{Raw: e.join(e.Items[from:to], merge)}
		}
		joined, from = append(joined, t), to
	}
	e.Items = joined
}

func needsJoin(before, t *Item) bool {
	switch {
	case Speaker(before.Role()) != contextmgr.RoleUser || Speaker(t.Role()) != contextmgr.RoleUser:
		return false
	case t.Results && before.Results && (t.Message.Native == "" || before.Message.Native == ""):
		return true // The results of parallel calls must share an item.
	}
	return !t.Follows(*before)
}

// join keeps the other fields of the first item that came from the caller.
func (e *Encoder) join(items []Item, merge func([]rawjson.Value) string) string {
	var pieces []rawjson.Value
	for i := range items {
		item := items[i].Parse()
		content := item.Get(e.Provider.ContentKey(item))
		if !Blank(content.Str()) {
			pieces = append(pieces, content)
		}
		pieces = slices.AppendSeq(pieces, rawjson.OneOrMany(content))
	}
	base := items[max(0, slices.IndexFunc(items, func(t Item) bool { return t.Message.Native != "" }))].Parse()
	var patch rawjson.Patch
	patch.Set(base, e.Provider.ContentKey(base), merge(pieces))
	return patch.Apply(base)
}

// AsBlocks writes content as an array, with a text block for each string.
func (e *Encoder) AsBlocks(content []rawjson.Value) string {
	blocks := make([]string, len(content))
	for i, piece := range content {
		if blocks[i] = piece.Raw(); piece.Kind() == rawjson.String {
			blocks[i] = e.Provider.TextBlock(contextmgr.RoleUser, piece.Raw())
		}
	}
	return rawjson.NewArray(blocks)
}

// AsText writes content as one string if it can, since strict templates often take no other.
func (e *Encoder) AsText(content []rawjson.Value) string {
	texts := make([]string, len(content))
	for i, piece := range content {
		if texts[i] = piece.Str(); piece.Kind() != rawjson.String {
			return e.AsBlocks(content)
		}
	}
	return rawjson.Quote(strings.Join(texts, ParagraphBreak))
}

// NotesToRequest moves each note that follows a tool's result back to the
// user's message, since strict templates take only a reply after a result.
func NotesToRequest(items []Item) {
	request := Nowhere
	for i, t := range items {
		switch {
		case t.Role() != contextmgr.RoleUser || t.Results:
		case request != Nowhere && t.IsNote() && items[i-1].Results:
			request++
			MoveBack(items, i, request)
		default:
			request = i
		}
	}
}
