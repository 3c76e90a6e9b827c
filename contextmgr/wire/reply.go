package wire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Reply is what a model answered.
type Reply struct {
	// Message is the first candidate, for [contextmgr.Conversation.AddReply]. It
	// reads as it will when it comes back in a request's history.
	Message contextmgr.Message

	// InputTokens is the size of the prompt, cached tokens included, for
	// [contextmgr.Conversation.Calibrate]. It is zero if the provider did not
	// say, or if it ran tools of its own and so counted more than the prompt.
	InputTokens int

	// OutputTokens includes reasoning.
	OutputTokens int

	// Cut says that the reply stopped at a limit, and Refused that the model or
	// a content filter declined.
	Cut, Refused bool
}

// ParseReply reads the body of a successful reply that was not streamed.
func ParseReply(api API, body []byte) (Reply, error) {
	reply, err := parseReply(api, body)
	if err != nil {
		return Reply{}, fmt.Errorf("wire: %s reply: %w", api, err)
	}
	return reply, nil
}

func parseReply(api API, body []byte) (Reply, error) {
	root, err := rawjson.Parse(string(body))
	if err != nil {
		return Reply{}, err
	}
	if failure := root.Get("error"); failure.Present() {
		return Reply{}, fmt.Errorf("it is an error: %s", cmp.Or(failure.Get("message").Str(), failure.Raw()))
	}
	var reply Reply
	var history string
	switch api {
	case OpenAIChat:
		reply, history = chatReply(root)
	case OpenAIResponses:
		reply, history = responsesReply(root)
	case Anthropic:
		reply, history = anthropicReply(root)
	case Gemini:
		reply, history = geminiReply(root)
	default:
		return Reply{}, errors.New("unknown API")
	}
	if history == "" {
		return Reply{}, errors.New("found no message in it")
	}
	request, err := ParseRequest(api, []byte(history))
	if err != nil {
		return Reply{}, errors.Unwrap(err)
	}
	reply.Message.Role = contextmgr.RoleAssistant
	for _, m := range request.Messages {
		if m.Role == contextmgr.RoleAssistant {
			reply.Message = m
		}
	}
	reply.InputTokens, reply.OutputTokens = max(0, reply.InputTokens), max(0, reply.OutputTokens)
	return reply, nil
}

// Each of the following also returns a request whose history is the reply.

func chatReply(root rawjson.Value) (Reply, string) {
	choice, usage := root.Get("choices").Index(0), root.Get("usage")
	message, reason := choice.Get("message"), choice.Get("finish_reason").Str()
	if message.Kind() != rawjson.Object {
		return Reply{}, ""
	}
	var patch rawjson.Patch
	patch.Set(message, "role", `"assistant"`)
	return Reply{
		InputTokens:  usage.Get("prompt_tokens").Int(),
		OutputTokens: usage.Get("completion_tokens").Int(),
		Cut:          reason == "length",
		Refused:      reason == "content_filter" || message.Get("refusal").Str() != "",
	}, `{"messages":[` + patch.Apply(message) + `]}`
}

func responsesReply(root rawjson.Value) (Reply, string) {
	output, usage := root.Get("output"), root.Get("usage")
	if output.Kind() != rawjson.Array {
		return Reply{}, ""
	}
	reply := Reply{
		InputTokens:  usage.Get("input_tokens").Int(),
		OutputTokens: usage.Get("output_tokens").Int(),
		Refused:      root.Get("incomplete_details", "reason").Str() == "content_filter",
	}
	reply.Cut = root.Get("status").Str() == "incomplete" && !reply.Refused
	for _, item := range output.Elements() {
		if kind := item.Get("type").Str(); kind != "message" && kind != "reasoning" && !item.Get("call_id").Present() {
			reply.InputTokens = 0
		}
		for _, block := range item.Get("content").Elements() {
			reply.Refused = reply.Refused || block.Get("type").Str() == "refusal"
		}
	}
	return reply, `{"input":` + output.Raw() + `}`
}

func anthropicReply(root rawjson.Value) (Reply, string) {
	content, usage, reason := root.Get("content"), root.Get("usage"), root.Get("stop_reason").Str()
	if content.Kind() != rawjson.Array {
		return Reply{}, ""
	}
	reply := Reply{
		OutputTokens: usage.Get("output_tokens").Int(),
		Cut:          reason == "max_tokens" || reason == "model_context_window_exceeded",
		Refused:      reason == "refusal",
	}
	for _, block := range content.Elements() {
		if slices.Contains([]string{"server_tool_use", "mcp_tool_use", "compaction"}, block.Get("type").Str()) {
			// Usage adds up all the server's rounds. Only the first read just the prompt.
			usage = root.Get("usage", "iterations").Index(0)
		}
	}
	for _, key := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"} {
		reply.InputTokens += usage.Get(key).Int()
	}
	return reply, `{"messages":[{"role":"assistant","content":` + content.Raw() + `}]}`
}

func geminiReply(root rawjson.Value) (Reply, string) {
	candidate, usage := root.Get("candidates").Index(0), root.Get("usageMetadata")
	blocked := root.Get("promptFeedback", "blockReason").Present()
	if !candidate.Present() && !blocked {
		return Reply{}, ""
	}
	reason := candidate.Get("finishReason").Str()
	return Reply{
		InputTokens:  usage.Get("promptTokenCount").Int(),
		OutputTokens: usage.Get("candidatesTokenCount").Int() + usage.Get("thoughtsTokenCount").Int(),
		Cut:          reason == "MAX_TOKENS" || reason == "CONTINUATION",
		Refused:      blocked || slices.Contains([]string{"SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"}, reason),
	}, `{"contents":[{"role":"model","parts":` + cmp.Or(candidate.Get("content", "parts").Raw(), "[]") + `}]}`
}
