package strict

import "encoding/json"

var jsonLines = framing{"application/x-ndjson", func(e event) []byte { return append(e.data, '\n') }}

func ollamaLine(a answer, message object) object {
	if !message.has("content") {
		message["content"] = ""
	}
	message["role"] = "assistant"
	return object{"model": a.Model, "created_at": "2026-01-01T00:00:00Z", "message": message, "done": false}
}

func ollamaLastLine(a answer, message object) object {
	line := ollamaLine(a, message)
	line["done"], line["done_reason"], line["total_duration"] = true, a.stopReason("stop", "stop", "length"), 1000
	// The server leaves out a count of zero.
	for name, count := range map[string]int{"prompt_eval_count": a.Tokens, "prompt_eval_cached_count": a.Cached, "eval_count": a.outputTokens()} {
		if count > 0 {
			line[name] = count
		}
	}
	return line
}

func ollamaCalls(a answer) (calls []object) {
	for i, call := range a.Calls {
		calls = append(calls, object{"id": call.ID, "function": object{"index": i, "name": call.Name, "arguments": json.RawMessage(call.Arguments)}})
	}
	return calls
}

func ollamaResponse(a answer) object {
	message := object{"content": a.Text}
	if a.Thinking != "" {
		message["thinking"] = a.Thinking
	}
	if len(a.Calls) > 0 {
		message["tool_calls"] = ollamaCalls(a)
	}
	return ollamaLastLine(a, message)
}

// ollamaStream sends each call whole, on a line of its own.
func ollamaStream(a answer) []event {
	var events []event
	send := func(message object) { events = append(events, event{data: encode(ollamaLine(a, message))}) }
	for _, piece := range a.pieces(a.Thinking) {
		send(object{"thinking": piece})
	}
	for _, piece := range a.pieces(a.Text) {
		send(object{"content": piece})
	}
	for _, call := range ollamaCalls(a) {
		send(object{"tool_calls": []object{call}})
	}
	return append(events, event{data: encode(ollamaLastLine(a, object{}))})
}
