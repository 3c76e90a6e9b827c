package strict

import (
	"slices"
	"strings"
)

const firstWithSignatures = 30

// A turn is one of Gemini's contents, read from any of its spellings.
type turn struct {
	role           string
	parts          []object
	calls, results []object // the functionCall and functionResponse values
	hasText        bool
	firstCallSign  string
}

// repeated reads a list, for which Gemini also accepts a lone object.
func repeated(o object, key string) []object {
	if lone := o.child(key); lone != nil {
		return []object{lone}
	}
	return o.list(key)
}

// spelling returns whichever of a field's two names o uses.
func spelling(o object, camel, snake string) string {
	if o.has(snake) {
		return snake
	}
	return camel
}

func readTurn(content object) turn {
	t := turn{role: strings.ToLower(content.text("role")), parts: repeated(content, "parts")}
	for _, part := range t.parts {
		if call := part.child(spelling(part, "functionCall", "function_call")); call != nil {
			if len(t.calls) == 0 {
				t.firstCallSign = part.text(spelling(part, "thoughtSignature", "thought_signature"))
			}
			t.calls = append(t.calls, call)
		}
		if result := part.child(spelling(part, "functionResponse", "function_response")); result != nil {
			t.results = append(t.results, result)
		}
		t.hasText = t.hasText || part.has("text")
	}
	return t
}

func validateGemini(request object, model string) error {
	contents := repeated(request, "contents")
	if len(contents) == 0 {
		return violation("empty", "contents is missing or empty")
	}
	tail := request.has(spelling(request, "cachedContent", "cached_content"))
	turns := make([]turn, len(contents))
	for i, content := range contents {
		turns[i] = readTurn(content)
		if err := turns[i].check(i); err != nil {
			return err
		}
		var err error
		switch {
		case i > 0:
			err = turns[i].checkFollows(turns[i-1], i)
		case tail:
		case len(turns[0].calls) > 0:
			err = violation("first-role", "the first turn is a call")
		default:
			err = turns[0].checkFollows(turn{}, 0)
		}
		if err != nil {
			return err
		}
	}
	switch last := turns[len(turns)-1]; {
	case len(last.calls) > 0:
		return violation("unanswered-call", "the history ends on a call")
	case last.role == "model" && !olderThan(model, firstWithSignatures):
		return violation("assistant-last", "the history ends on the model's turn")
	case version(model) >= firstWithSignatures:
		return checkThoughtSignatures(turns)
	}
	return nil
}

func (t turn) check(i int) error {
	switch {
	case !slices.Contains([]string{"", "user", "model"}, t.role):
		return violation("role", "contents.%d has the role %q", i, t.role)
	case len(t.parts) == 0, slices.ContainsFunc(t.parts, func(part object) bool { return len(part) == 0 }):
		return violation("empty", "contents.%d has no parts, or an empty one", i)
	case t.role == "model" && len(t.results) > 0, t.role != "model" && len(t.calls) > 0:
		return violation("part-type", "contents.%d: calls are the model's and responses the user's", i)
	case slices.ContainsFunc(t.calls, func(call object) bool { return call.has("args") && call.child("args") == nil }):
		return violation("arguments", "contents.%d: args is not an object", i)
	case slices.ContainsFunc(t.results, func(result object) bool { return result.child("response") == nil }):
		return violation("required", "contents.%d: response is not an object", i)
	}
	return nil
}

func (t turn) checkFollows(previous turn, i int) error {
	switch {
	case len(t.results) < len(previous.calls):
		return violation("unanswered-call", "contents.%d has %d responses to %d calls", i, len(t.results), len(previous.calls))
	case len(t.results) > len(previous.calls):
		return violation("orphan-result", "contents.%d has %d responses to %d calls", i, len(t.results), len(previous.calls))
	case len(t.calls) > 0 && previous.role == "model":
		return violation("alternation", "contents.%d: a call must follow a user or response turn", i)
	}
	for j, call := range previous.calls {
		result := t.results[j]
		otherID := call.has("id") && result.has("id") && call.text("id") != result.text("id")
		if otherID || call.text("name") != result.text("name") {
			return violation("result-order", "contents.%d: response %d is not for the call in that place", i, j)
		}
	}
	return nil
}

func checkThoughtSignatures(turns []turn) error {
	for i, t := range slices.Backward(turns) {
		if t.role != "model" && t.hasText && len(t.results) == 0 {
			break
		}
		if len(t.calls) > 0 && t.firstCallSign == "" {
			return violation("signature", "contents.%d: the first call is missing its thoughtSignature", i)
		}
	}
	return nil
}

func joinModelTurns(request object) {
	var contents, run []any
	for _, content := range repeated(request, "contents") {
		t := readTurn(content)
		if t.role != "model" || len(t.parts) == 0 {
			contents, run = append(contents, map[string]any(content)), nil
			continue
		}
		if run != nil {
			contents = contents[:len(contents)-1]
		}
		for _, part := range t.parts {
			run = append(run, map[string]any(part))
		}
		contents = append(contents, map[string]any{"role": "model", "parts": run})
	}
	request["contents"] = contents
}
