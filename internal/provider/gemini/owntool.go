package gemini

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Declare joins the client's functions. Not every model takes one beside built-in tools.
func (API) Declare(r *provider.Request, tool contextmgr.Tool) (list rawjson.Value, definition string) {
	for group := range rawjson.OneOrMany(r.Field("tools")) {
		if functions := field(group, "functionDeclarations"); functions.Len() > 0 {
			list = functions
		}
	}
	return list, provider.Definition(tool, "parameters")
}

func (API) NestTools(list string) (key, value string) {
	return "tools", "[" + rawjson.NewObject("functionDeclarations", list) + "]"
}

func hide(own *provider.CallHider, patch *rawjson.Patch, part rawjson.Value) bool {
	call := field(part, "functionCall")
	return call.Present() && own.Remove(patch, part, call.Get("name").Str(), "thoughtSignature", field(part, "thoughtSignature"))
}

func (API) HideCalls(own *provider.CallHider, patch *rawjson.Patch, root rawjson.Value) {
	candidate := root.Get("candidates").Index(0)
	var removed []int
	for i, part := range candidate.Get("content", "parts").Elements() {
		if hide(own, patch, part) {
			removed = append(removed, i)
		}
	}
	renumberParts(patch, candidate, removed)
}

func (API) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	later, first := root.Get("candidates").Index(0), earlier.Get("candidates").Index(0)
	candidate, content := joinCitations(later, first), first.Get("content")
	var joined rawjson.Patch
	if candidate.Has("content") {
		provider.PrependElements(&joined, candidate.Get("content"), "parts", content.Get("parts"), nil)
	} else if content.Get("parts").Len() > 0 {
		joined.Set(candidate, "content", content.Raw())
	}
	patch.Replace(later, joined.Apply(candidate))
}

// Unfinish keeps the parts and sources that came in one chunk with the finish reason.
func (*translator) Unfinish(e provider.Event) (provider.Event, bool) {
	var patch rawjson.Patch
	candidate := e.Data.Get("candidates").Index(0)
	patch.Delete(candidate, "finishReason")
	patch.Delete(candidate, "finishMessage")
	e = e.Patched(&patch)
	return e, !saysNothing(e.Data.Get("candidates").Index(0))
}

// orderResponses puts a result of ours in its place among the client's, since
// responses are paired with calls by their order.
func orderResponses(items []provider.Item) {
	for i := 1; i < len(items); i++ {
		t := &items[i]
		if !t.Results || t.Message.Native != "" {
			continue
		}
		item := t.Parse()
		parts := slices.Collect(rawjson.OneOrMany(item.Get("parts")))
		var ordered []string
		for _, call := range items[i-1].Message.Parts {
			at := slices.IndexFunc(parts, func(part rawjson.Value) bool { return field(part, "functionResponse", "name").Str() == call.Name })
			if call.Kind == contextmgr.PartToolCall && at >= 0 {
				ordered, parts = append(ordered, parts[at].Raw()), slices.Delete(parts, at, at+1)
			}
		}
		for _, part := range parts {
			ordered = append(ordered, part.Raw())
		}
		var patch rawjson.Patch
		patch.Set(item, "parts", rawjson.NewArray(ordered))
		t.Draft = provider.Draft{Raw: patch.Apply(item)}
	}
}

// AfterEdit hands the signature of a call that has gone to the first that stays.
func (API) AfterEdit(e *provider.Encoder, _ contextmgr.Role, _ rawjson.Value, slots []provider.Slot, wanted []provider.Wanted) {
	var lost string
	for i, slot := range slots {
		if !field(slot.Block, "functionCall").Present() {
			continue
		}
		signature := field(slot.Block, "thoughtSignature")
		if wanted[i].Kept {
			if lost != "" && !signature.Present() {
				e.Patch.Set(slot.Block, "thoughtSignature", lost)
			}
			return
		}
		lost = cmp.Or(lost, signature.Raw())
	}
}
