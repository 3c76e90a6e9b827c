package strict

import (
	"net/http"
	"strings"
)

// Quirks are the rules that only some servers and models have.
type Quirks struct {
	NoSystem        bool     // no system prompt in any form, as Gemma on the Gemini API
	NoUserAfterTool bool     // only the model may follow a tool, as at Mistral and for Llama on Bedrock
	StreamOnly      bool     // as the Codex backend
	IgnoreTruncate  bool     // as an Ollama too old to know that field
	ThinksAtLength  bool     // a model on Ollama thinks until any output limit, unless sent "think":false
	Unsupported     []string // top-level fields that are refused

	// MaxBytes and MaxImages limit a request, whatever its tokens. Zero means any.
	MaxBytes, MaxImages int

	// Overflow, if set, is the answer to a request that is larger than the window.
	Overflow *Reply
}

func (q Quirks) check(request *Request, body object) error {
	if q.StreamOnly && !request.Stream {
		return violation("stream-only", "Stream must be set to true")
	}
	for _, name := range q.Unsupported {
		if body.has(name) {
			return violation("unsupported", "Unsupported parameter: %s", name)
		}
	}
	system := body.has("system") || body.has("instructions") || body.has("systemInstruction") || body.has("system_instruction")
	previous := ""
	for _, item := range append(body.list("messages"), body.list("input")...) {
		role := item.text("role")
		if q.NoUserAfterTool && previous == "tool" && role == "user" {
			return violation("user-after-tool", "Unexpected role 'user' after role 'tool'")
		}
		if blocks := item.list("content"); q.NoUserAfterTool && hasMember(blocks, "toolResult") && hasMember(blocks, "text") {
			return violation("user-after-tool", "Conversation blocks and tool result blocks cannot be provided in the same turn.")
		}
		system, previous = system || role == "system" || role == "developer", role
	}
	if q.NoSystem && system {
		return violation("no-system", "Developer instruction is not enabled for this model")
	}
	return nil
}

// tooBulky returns the answer to a request with too many bytes or images, or nil.
func (q Quirks) tooBulky(request Request) *Reply {
	refuse := func(status int, message string) *Reply {
		return &Reply{Status: status, Body: string(encode(errorBody(request.API, message, nil)))}
	}
	switch {
	case q.MaxBytes > 0 && len(request.Body) > q.MaxBytes:
		return refuse(http.StatusRequestEntityTooLarge, "Request exceeds the maximum size")
	case q.MaxImages > 0 && strings.Count(string(request.Body), "image/") > q.MaxImages:
		return refuse(http.StatusBadRequest, "Too many images in the request.")
	}
	return nil
}
