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

// unset reports whether v is missing, or is what Go marshals for a field that was
// never set. An SDK's response types write every field.
func unset(v rawjson.Value) bool {
	switch v.Kind() {
	case rawjson.Object:
		for _, member := range v.Members() {
			if !unset(member) {
				return false
			}
		}
		return true
	case rawjson.Array:
		return v.Len() == 0
	}
	return !v.Present() || v.Raw() == `""` || v.Raw() == "0" || v.Raw() == "false"
}

// TrimUnset takes the unset fields out of a reply's message, so that it can be sent
// back. Other servers' own fields stay, since some must return even when empty.
func (API) TrimUnset(reply string) string {
	root, err := rawjson.Parse(reply)
	if err != nil {
		return reply
	}
	var patch rawjson.Patch
	trim := func(object rawjson.Value, keys ...string) {
		for _, key := range keys {
			if unset(object.Get(key)) {
				patch.Delete(object, key)
			}
		}
	}
	message := root.Get("choices").Index(0).Get("message")
	trim(message, "refusal", "annotations", "audio", "function_call", "tool_calls")
	for _, call := range message.Get("tool_calls").Elements() {
		trim(call, "function", "custom")
	}
	return patch.Apply(root)
}
