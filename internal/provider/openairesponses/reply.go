package openairesponses

import (
	"cmp"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/internal/sse"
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
	if item.Get("type").Str() != "message" {
		return false
	}
	for _, block := range item.Get("content").Elements() {
		moveAnnotations(c, patch, block)
	}
	if !reasoned {
		return c.StripBlocks(patch, item.Get("content"), "output_text")
	}
	for _, block := range item.Get("content").Elements() {
		if block.Get("type").Str() == "output_text" {
			c.StripText(patch, block.Get("text"))
		}
	}
	return false
}

func moveAnnotations(c provider.Cleaner, patch *rawjson.Patch, block rawjson.Value) {
	openai.MoveAnnotations(c, patch, block.Get("annotations"), block.Get("text").Str(), 0)
}

// RefusalEvent gives the message twice: some clients read it at the top, and some under "error".
func (a API) RefusalEvent(r *provider.Refusal) provider.Event {
	return sse.New("error", `{"type":"error","message":`+rawjson.Quote(r.Message)+`,`+a.RefusalBody(r)[1:])
}
