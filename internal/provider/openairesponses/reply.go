package openairesponses

import (
	"cmp"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	output, usage, status := root.Get("output"), root.Get("usage"), root.Get("status").Str()
	details := usage.Get("input_tokens_details")
	reply := provider.Reply{
		Stop:        cmp.Or(root.Get("incomplete_details", "reason").Str(), status),
		InputTokens: usage.Get("input_tokens").Int(), OutputTokens: usage.Get("output_tokens").Int(),
		CacheRead: details.Get("cached_tokens").Int(), CacheWrite: details.Get("cache_write_tokens").Int(),
	}
	if output.Kind() != rawjson.Array {
		return reply, ""
	}
	reply.Cut = status == "incomplete" && reply.Stop != "content_filter"
	for _, item := range output.Elements() {
		if kind := item.Get("type").Str(); kind != "message" && kind != "reasoning" && !item.Get("call_id").Present() {
			reply.InputTokens = 0
		}
		for _, block := range item.Get("content").Elements() {
			reply.Refused = reply.Refused || block.Get("type").Str() == "refusal"
		}
	}
	return reply, output.Raw()
}

func (API) CleanReply(c provider.Cleaner, patch *rawjson.Patch, response rawjson.Value) {
	previous := ""
	for _, item := range response.Get("output").Elements() {
		if stripItem(c, patch, item, previous == "reasoning") {
			patch.Remove(item)
		}
		previous = item.Get("type").Str()
	}
	c.StripText(patch, response.Get("output_text"))
	if len(c.Deferred) > 0 {
		patch.Replace(response.Get("tools"), c.Request.Field("tools").Raw())
	}
	// The reply echoes the instructions, with whatever was added to the client's own.
	echo, own := response.Get("instructions"), c.Request.Root.Get("instructions")
	if c.NewFilter != nil && !c.Request.Partial && echo.Kind() == rawjson.String && (own.Raw() == "" || own.Str() != echo.Str()) {
		patch.Replace(echo, cmp.Or(own.Raw(), "null"))
	}
}

// stripItem reports whether an item should go. A message that follows
// reasoning stays, even when empty: the API takes neither back without the other.
func stripItem(c provider.Cleaner, patch *rawjson.Patch, item rawjson.Value, reasoned bool) (gone bool) {
	content, removed := item.Get("content"), 0
	for _, part := range content.Elements() {
		if item.Get("type").Str() == "message" && stripPart(c, patch, part) && !reasoned {
			patch.Remove(part)
			removed++
		}
	}
	return removed > 0 && removed == content.Len()
}

// stripPart reports whether a part of a message held nothing but markup.
func stripPart(c provider.Cleaner, patch *rawjson.Patch, part rawjson.Value) bool {
	openai.MoveAnnotations(c, patch, part.Get("annotations"), part.Get("text").Str(), 0)
	return part.Get("type").Str() == "output_text" && c.StripText(patch, part.Get("text"))
}

func hides(own *provider.CallHider, item rawjson.Value) bool {
	return item.Get("type").Str() == "function_call" && own.Hides(item.Get("name").Str())
}

// HideCalls also takes reasoning that led to nothing but those calls, which the
// API would not take back alone.
func (API) HideCalls(own *provider.CallHider, patch *rawjson.Patch, response rawjson.Value) {
	var reasoning []rawjson.Value
	for _, item := range response.Get("output").Elements() {
		switch {
		case hides(own, item):
			patch.Remove(item)
		case item.Get("type").Str() == "reasoning":
			reasoning = append(reasoning, item)
		default:
			reasoning = nil
		}
	}
	for _, item := range reasoning {
		if !patch.Empty() {
			patch.Remove(item)
		}
	}
	hideDefinition(patch, response, own.Tool)
}

// hideDefinition is needed because a reply echoes the request's tools.
func hideDefinition(patch *rawjson.Patch, response rawjson.Value, tool string) {
	for _, definition := range response.Get("tools").Elements() {
		if tool != "" && definition.Get("name").Str() == tool {
			patch.Remove(definition)
		}
	}
}

func (API) Prepend(patch *rawjson.Patch, response, earlier rawjson.Value) {
	provider.PrependElements(patch, response, "output", earlier.Get("output"), nil)
	if text := response.Get("output_text"); text.Kind() == rawjson.String {
		patch.Prefix(text, earlier.Get("output_text").Str())
	}
}
