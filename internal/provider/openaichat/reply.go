package openaichat

import (
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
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
