package wire

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Detect returns the API that a request body, or a bare array of its messages, is
// most likely written for, or "" if it is neither. A model's name, if given, takes
// the place of the body's in telling apart formats that look alike.
func Detect(body []byte, model string) API {
	root := rawjson.Of(string(body))
	history := root
	if root.Kind() != rawjson.Array {
		history = root.Get("messages")
	}
	shows, tool := signsOf(history), root.Get("tools").Index(0)
	name := modelname.Parse(cmp.Or(model, root.Get("model").Str()))
	// The surest signs come first. A model is the weakest, since gateways serve any through any API.
	switch opener := history.Index(0).Get("role").Str(); {
	case !root.Has("messages", "contents") && (root.Has("input", "previous_response_id", "conversation") ||
		shows("item", "input_text block", "output_text block", "input_image block", "input_file block")):
		return OpenAIResponses
	case root.Has("contents") || !root.Has("messages") && shows("parts field"):
		return Gemini
	case !history.Present():
		return ""
	case root.Has("modelId", "inferenceConfig", "toolConfig", "guardrailConfig", "additionalModelRequestFields") || shows("named block"):
		return BedrockConverse
	case root.Has("system", "anthropic_version"):
		return Anthropic
	case !root.Has("max_tokens", "max_completion_tokens", "response_format", "stream_options", "tool_choice") && !shows("blocks", "quoted arguments") &&
		(root.Get("options").Kind() != rawjson.Missing || root.Has("keep_alive", "think", "format") || shows("thinking field", "tool_name field", "bare image", "untyped call")):
		return Ollama
	case shows("tool role", "function role", "tool_calls field", "function_call field", "image_url block", "input_audio block", "file block"):
		return OpenAIChat
	case shows("tool_use block", "tool_result block", "server_tool_use block", "thinking block", "redacted_thinking block", "image block", "document block", "compaction block"):
		return Anthropic
	case opener == "system", opener == "developer", tool.Has("function", "custom"), root.Has("max_completion_tokens", "response_format", "stream_options", "functions"):
		return OpenAIChat
	case tool.Has("name"), root.Has("stop_sequences", "output_config"), name.Family == modelname.Claude && !name.Prefixed:
		return Anthropic
	}
	return OpenAIChat
}

// signsOf returns a test of whether a history shows any of some signs: a role, a
// field of a message, a type of block, or one of the shapes that are named here.
func signsOf(history rawjson.Value) func(signs ...string) bool {
	seen := map[string]bool{}
	note := func(sign string, shown bool) { seen[sign] = seen[sign] || shown }
	for _, m := range history.Elements() {
		content, call := m.Get("content"), m.Get("tool_calls").Index(0)
		arguments := call.Get("function", "arguments").Kind()
		note(m.Get("role").Str()+" role", true)
		for key, value := range m.Members() {
			note(key+" field", value.Present())
		}
		for _, block := range content.Elements() {
			note(block.Get("type").Str()+" block", true)
		}
		// Converse names a block by its one member. Gateways take its markers among other APIs' blocks.
		first := content.Index(0)
		note("named block", first.Len() == 1 && first.Has("text", "toolUse", "toolResult", "image", "document", "video", "audio", "guardContent", "reasoningContent"))
		note("item", m.Has("type") && !m.Has("role", "content") || m.Get("type").Str() == "reasoning")
		note("blocks", content.Kind() == rawjson.Array)
		note("bare image", m.Get("images").Index(0).Kind() == rawjson.String)
		note("quoted arguments", arguments == rawjson.String)
		note("untyped call", arguments == rawjson.Object && !call.Has("type"))
	}
	return func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return seen[sign] })
	}
}
