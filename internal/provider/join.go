package provider

import (
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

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
