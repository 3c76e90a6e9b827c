package openaichat

import (
	"cmp"
	"strconv"
	"unicode/utf8"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// signatureKey holds Gemini's signature, which must be on a reply's first call.
const signatureKey = "extra_content"

func (API) Declare(r *provider.Request, tool contextmgr.Tool) (rawjson.Value, string) {
	return r.Field("tools"), rawjson.NewObject("type", `"function"`, "function", provider.Definition(tool, "parameters"))
}

func (API) HideCalls(own *provider.CallHider, patch *rawjson.Patch, root rawjson.Value) {
	choice := root.Get("choices").Index(0)
	calls := choice.Get("message", "tool_calls")
	for _, call := range calls.Elements() {
		own.Remove(patch, call, call.Get("function", "name").Str(), signatureKey, call.Get(signatureKey))
	}
	own.EndTurn(patch, choice.Get("finish_reason"), "tool_calls", "stop")
	if own.Shown == 0 && calls.Len() > 0 {
		patch.Remove(calls)
		if message := choice.Get("message"); !message.Has("content") {
			patch.Set(message, "content", `""`)
		}
	}
}

func (a API) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	message, first := root.Get("choices").Index(0).Get("message"), earlier.Get("choices").Index(0).Get("message")
	for _, key := range []string{"content", "reasoning_content", "reasoning"} {
		before, after := first.Get(key), message.Get(key)
		switch {
		case before.Len() == 0 && provider.Blank(before.Str()):
		case before.Kind() == rawjson.String && after.Kind() != rawjson.Array:
			patch.Set(message, key, rawjson.Quote(before.Str()+provider.Seam(before.Str(), after.Str())+after.Str()))
		default:
			patch.Set(message, key, rawjson.NewArray(append(a.blocks(before), a.blocks(after)...)))
		}
	}
	if before, after := first.Get("content").Str(), message.Get("content").Str(); !provider.Blank(before) {
		var moved rawjson.Patch
		annotations := message.Get("annotations")
		openai.MoveAnnotations(provider.Cleaner{}, &moved, annotations, after, utf8.RuneCountInString(before+provider.Seam(before, after)))
		if all := append(a.blocks(first.Get("annotations")), a.blocks(rawjson.Of(moved.Apply(annotations)))...); len(all) > 0 {
			patch.Set(message, "annotations", rawjson.NewArray(all))
		}
	}
}

func (a API) blocks(content rawjson.Value) (blocks []string) {
	if content.Str() != "" {
		return []string{a.TextBlock(contextmgr.RoleAssistant, content.Raw())}
	}
	for _, block := range content.Elements() {
		blocks = append(blocks, block.Raw())
	}
	return blocks
}

// hideCalls takes our tool's pieces out of a chunk that has been recorded, and
// closes the gaps in the numbers of the others. It reports whether any are left.
func (c *translator) hideCalls(patch *rawjson.Patch, choice rawjson.Value, owners []*streamedCall) (others bool) {
	pieces := choice.Get("delta", "tool_calls")
	for i, piece := range pieces.Elements() {
		if c.Own.Hides(owners[i].name) {
			patch.Remove(piece)
			continue
		}
		others = true
		index, signature := owners[i].index, ""
		for _, call := range c.calls {
			if c.Own.Owns(call.name) && call.index < owners[i].index {
				index, signature = index-1, cmp.Or(signature, call.signature)
			}
		}
		if index != owners[i].index {
			patch.Replace(piece.Get("index"), strconv.Itoa(max(0, index)))
		}
		if c.Own.Shown == 1 && signature != "" && !piece.Has(signatureKey) {
			patch.Set(piece, signatureKey, signature)
		}
	}
	if !others && pieces.Len() > 0 {
		patch.Remove(pieces)
	}
	c.Own.EndTurn(patch, choice.Get("finish_reason"), "tool_calls", "stop")
	return others
}

// Unfinish keeps the text and annotations that came in one chunk with the finish reason.
func (c *translator) Unfinish(e provider.Event) (provider.Event, bool) {
	choice := e.Data.Get("choices").Index(0)
	var patch rawjson.Patch
	patch.Replace(choice.Get("finish_reason"), "null")
	patch.Delete(e.Data, "usage")
	return e.Patched(&patch), c.Text.Visible && len(answerTexts(choice.Get("delta", "content")))+choice.Get("delta", "annotations").Len() > 0
}
