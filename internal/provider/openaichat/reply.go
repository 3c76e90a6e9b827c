package openaichat

import (
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	choice, usage := root.Get("choices").Index(0), root.Get("usage")
	details := usage.Get("prompt_tokens_details")
	return provider.Reply{
		Stop: choice.Get("finish_reason").Str(), Refused: choice.Get("message", "refusal").Str() != "",
		InputTokens: usage.Get("prompt_tokens").Int(), OutputTokens: usage.Get("completion_tokens").Int(),
		CacheRead:  max(details.Get("cached_tokens").Int(), usage.Get("prompt_cache_hit_tokens").Int()), // DeepSeek's name
		CacheWrite: details.Get("cache_write_tokens").Int(),
	}, openai.AsHistory(choice.Get("message"))
}

func (API) CleanReply(c provider.Cleaner, patch *rawjson.Patch, root rawjson.Value) {
	message := root.Get("choices").Index(0).Get("message")
	content := message.Get("content")
	openai.MoveAnnotations(c, patch, message.Get("annotations"), content.Str(), 0)
	c.StripText(patch, content)
	c.StripBlocks(patch, content, "text")
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event { return sse.New("", a.RefusalBody(r)) }
