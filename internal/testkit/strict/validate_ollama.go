package strict

import (
	"encoding/base64"
	"encoding/json"
	"slices"
)

// validateOllama has the server's rules, which are only of types. It adds those
// of order that a model's template takes for granted, since the server would
// render a broken history without a word.
func validateOllama(request object, model string) error {
	messages := request.list("messages")
	_, numeric := request.child("options")["num_ctx"].(json.Number)
	switch {
	case model == "":
		return violation("required", "model is required")
	case len(messages) == 0:
		return violation("empty", "messages is missing or empty")
	case request.child("options").has("num_ctx") && !numeric:
		return violation("type", `option "num_ctx" must be of type integer`)
	case slices.ContainsFunc(request.list("tools"), func(tool object) bool { return tool.child("function").text("name") == "" }):
		return violation("required", "a tool has no function.name")
	}
	var awaited []object
	for i, message := range messages {
		if err := checkOllamaMessage(message, i); err != nil {
			return err
		}
		if message.text("role") != "tool" {
			if len(awaited) > 0 {
				return violation("unanswered-call", "messages.%d comes before the results of %d calls", i, len(awaited))
			}
			awaited = message.list("tool_calls")
			continue
		}
		at := slices.IndexFunc(awaited, func(call object) bool {
			return agree(call.text("id"), message.text("tool_call_id")) && agree(call.child("function").text("name"), message.text("tool_name"))
		})
		if at < 0 {
			return violation("orphan-result", "messages.%d answers no call that is awaited", i)
		}
		awaited = slices.Delete(awaited, at, at+1)
	}
	if len(awaited) > 0 {
		return violation("unanswered-call", "the history ends before the results of %d calls", len(awaited))
	}
	return nil
}

// agree compares two labels that are both optional.
func agree(a, b string) bool { return a == "" || b == "" || a == b }

func checkOllamaMessage(message object, i int) error {
	role := message.text("role")
	if !slices.Contains([]string{"system", "user", "assistant", "tool"}, role) {
		return violation("role", "messages.%d has the role %q", i, role)
	}
	if role != "assistant" && (len(message.list("tool_calls")) > 0 || message.text("thinking") != "") {
		return violation("part-type", "messages.%d: calls and thinking are the assistant's", i)
	}
	for _, name := range []string{"content", "thinking", "tool_name", "tool_call_id"} {
		if _, ok := message[name].(string); !ok && message.has(name) {
			return violation("type", "messages.%d.%s is not a string", i, name)
		}
	}
	images, _ := message["images"].([]any)
	if !all(images, isBase64) {
		return violation("type", "messages.%d has an image that is not base64", i)
	}
	for _, call := range message.list("tool_calls") {
		switch function := call.child("function"); {
		case function.text("name") == "":
			return violation("required", "messages.%d has a call with no name", i)
		case function.has("arguments") && function.child("arguments") == nil:
			return violation("arguments", "messages.%d: arguments is not an object", i)
		}
	}
	return nil
}

func all[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !holds(value) })
}

func isBase64(value any) bool {
	text, ok := value.(string)
	_, err := base64.StdEncoding.DecodeString(text)
	return ok && err == nil
}
