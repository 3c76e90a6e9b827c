package openaichat

import (
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) CacheUse(root rawjson.Value) (read, written int) {
	details := root.Get("usage", "prompt_tokens_details")
	// DeepSeek has a name of its own.
	return max(details.Get("cached_tokens").Int(), root.Get("usage", "prompt_cache_hit_tokens").Int()), details.Get("cache_write_tokens").Int()
}

func (API) StopReason(root rawjson.Value) string {
	return root.Get("choices").Index(0).Get("finish_reason").Str()
}

func (a API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	choice, usage := root.Get("choices").Index(0), root.Get("usage")
	message, reason := choice.Get("message"), a.StopReason(root)
	if message.Kind() != rawjson.Object {
		return provider.Reply{}, ""
	}
	var patch rawjson.Patch
	patch.Set(message, "role", `"assistant"`)
	return provider.Reply{
		InputTokens:  usage.Get("prompt_tokens").Int(),
		OutputTokens: usage.Get("completion_tokens").Int(),
		Cut:          reason == "length",
		Refused:      reason == "content_filter" || message.Get("refusal").Str() != "",
	}, "[" + patch.Apply(message) + "]"
}

func (API) CleanReply(c provider.Cleaner, patch *rawjson.Patch, root rawjson.Value) {
	message := root.Get("choices").Index(0).Get("message")
	content := message.Get("content")
	openai.MoveAnnotations(c, patch, message.Get("annotations"), content.Str(), 0)
	c.StripText(patch, content)
	c.StripBlocks(patch, content, "text")
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event { return sse.New("", a.RefusalBody(r)) }
