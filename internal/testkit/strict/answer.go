package strict

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

// An answer is a reply with all that is needed to put it in an API's shape.
type answer struct {
	Request
	Reply
	binding     *binding
	streamUsage bool
	caches      bool
	chunkRunes  int
	window      int

	piecedCalls, thinksToLimit bool
}

// An event is one piece of a stream. Some APIs give it no name.
type event struct {
	name string
	data []byte
}

// A framing is how events are put on the wire.
type framing struct {
	contentType string
	frame       func(event) []byte
}

var serverSent = framing{"text/event-stream", func(e event) []byte {
	if e.name == "" {
		return fmt.Appendf(nil, "data: %s\n\n", e.data)
	}
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", e.name, e.data)
}}

// named makes an event that repeats its type as its name.
func named(kind string, data object) event {
	data["type"] = kind
	return event{kind, encode(data)}
}

func (a *answer) completeCalls() {
	a.Calls = slices.Clone(a.Calls)
	for i := range a.Calls {
		call := &a.Calls[i]
		call.ID = cmp.Or(call.ID, fmt.Sprintf("%s_%d%s%s", a.id("call"), i, a.reasonedSuffix(), a.containerSuffix()))
		call.Arguments = cmp.Or(call.Arguments, "{}")
	}
}

func (a answer) id(prefix string) string { return fmt.Sprintf("%s_%d", prefix, a.Number) }

func (a answer) reasonedSuffix() string {
	if a.Thinking == "" {
		return ""
	}
	return reasonedMark + a.id("rs")
}

func (a answer) outputTokens() int {
	size := len(a.Thinking) + len(a.Text)
	for _, call := range a.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	return quarter(size)
}

// stopReason picks among an API's words for why a reply ended.
func (a answer) stopReason(done, called, cut string) string {
	switch {
	case a.Finish != "":
		return a.Finish
	case a.Cut:
		return cut
	case len(a.Calls) > 0:
		return called
	}
	return done
}

func (a answer) pieces(text string) []string {
	var pieces []string
	for piece := range slices.Chunk([]rune(text), cmp.Or(a.chunkRunes, 7)) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func (f framing) write(w http.ResponseWriter, events []event) {
	w.Header().Set("Content-Type", f.contentType)
	for _, e := range events {
		_, _ = w.Write(f.frame(e))
		if http.NewResponseController(w).Flush() != nil {
			return // the client has gone
		}
	}
}

// errorBody is an API's form of 400. Only OpenAI's has a code, which may be nil.
func errorBody(api, message string, code any) object {
	switch api {
	case Anthropic:
		return object{"type": "error", "error": object{"type": "invalid_request_error", "message": message}}
	case Gemini:
		return object{"error": object{"code": http.StatusBadRequest, "message": message, "status": "INVALID_ARGUMENT"}}
	case Ollama:
		return object{"error": message}
	case BedrockConverse:
		return object{"message": message}
	}
	return object{"error": object{"type": "invalid_request_error", "message": message, "param": nil, "code": code}}
}

// exceptions are what Bedrock calls each status, in a header.
var exceptions = map[int]string{
	http.StatusBadRequest: "ValidationException", http.StatusForbidden: "InvalidSignatureException",
	http.StatusTooManyRequests: "ThrottlingException", http.StatusInternalServerError: "InternalServerException",
	http.StatusServiceUnavailable: "ServiceUnavailableException",
}

func (a answer) writeStatus(w http.ResponseWriter, status int, body []byte) {
	if name := exceptions[status]; name != "" && a.API == BedrockConverse {
		w.Header().Set("X-Amzn-Errortype", name)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func writeOverflow(w http.ResponseWriter, a answer) {
	window := a.window
	var message string
	switch a.API {
	case OpenAIChat:
		message = fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, a.Tokens)
	case OpenAIResponses:
		message = "Your input exceeds the context window of this model."
	case Anthropic:
		message = fmt.Sprintf("prompt is too long: %d tokens > %d maximum", a.Tokens, window)
	case Gemini:
		message = fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", a.Tokens, window)
	case Ollama:
		message = "the input length exceeds the context length"
	case BedrockConverse:
		message = "Input is too long for requested model."
	}
	body := errorBody(a.API, message, "context_length_exceeded")
	if a.API == OpenAIResponses && a.Stream {
		serverSent.write(w, responsesFailure(a, body["error"]))
		return
	}
	a.writeStatus(w, http.StatusBadRequest, encode(body))
}
