package requestfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// HistoryKey names the field of a request that holds its messages.
func HistoryKey(api wire.API) string {
	switch api {
	case wire.OpenAIResponses:
		return "input"
	case wire.Gemini:
		return "contents"
	}
	return "messages"
}

func hasAny(object rawjson.Value, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return object.Get(key).Present() })
}

func isMessage(object rawjson.Value) bool {
	return hasAny(object, "role", "parts", "type") && !hasAny(object, "messages", "contents") &&
		(!hasAny(object, "input") || hasAny(object, "call_id"))
}

// detectRequest returns "" for what is no request. Chat and Anthropic are told
// apart by their messages, then by their other fields, and last by the model,
// since gateways serve Claude in Chat's format.
func detectRequest(root rawjson.Value, model string) wire.API {
	switch {
	case hasAny(root, "contents"):
		return wire.Gemini
	case !hasAny(root, "messages") && hasAny(root, "input", "previous_response_id", "conversation"):
		return wire.OpenAIResponses
	case !hasAny(root, "messages"):
		return ""
	}
	var messages []rawjson.Value
	for _, message := range root.Get("messages").Elements() {
		messages = append(messages, message)
	}
	tool := root.Get("tools").Index(0)
	switch api := detectMessages(messages); {
	case hasAny(root, "system", "anthropic_version"):
		return wire.Anthropic
	case api == wire.OpenAIChat || api == wire.Anthropic:
		return api
	case hasAny(tool, "function", "custom") || hasAny(root, "max_completion_tokens", "response_format", "stream_options", "functions"):
		return wire.OpenAIChat
	case hasAny(tool, "name") || hasAny(root, "stop_sequences", "output_config"):
		return wire.Anthropic
	}
	if apiOfModel(cmp.Or(model, root.Get("model").Str())) == wire.Anthropic {
		return wire.Anthropic
	}
	return wire.OpenAIChat
}

// detectMessages returns "" if nothing in the messages belongs to one API alone.
func detectMessages(messages []rawjson.Value) wire.API {
	for _, message := range messages {
		switch role := message.Get("role").Str(); {
		case hasAny(message, "parts"):
			return wire.Gemini
		case role == "tool" || role == "function" || hasAny(message, "tool_calls", "function_call"):
			return wire.OpenAIChat
		case role == "" && hasAny(message, "type") && !hasAny(message, "content") || message.Get("type").Str() == "reasoning":
			return wire.OpenAIResponses
		}
		for _, block := range message.Get("content").Elements() {
			switch block.Get("type").Str() {
			case "input_text", "output_text", "input_image", "input_file":
				return wire.OpenAIResponses
			case "image_url", "input_audio", "file":
				return wire.OpenAIChat
			case "tool_use", "tool_result", "server_tool_use", "thinking", "redacted_thinking", "image", "document", "compaction":
				return wire.Anthropic
			}
		}
	}
	// Anthropic's history never starts with instructions.
	if len(messages) > 0 && slices.Contains([]string{"system", "developer"}, messages[0].Get("role").Str()) {
		return wire.OpenAIChat
	}
	return ""
}

// apiOfModel decides for plain messages, which Chat and Anthropic both take.
func apiOfModel(model string) wire.API {
	if strings.HasPrefix(strings.ToLower(model), "claude") {
		return wire.Anthropic
	}
	return wire.OpenAIChat
}
