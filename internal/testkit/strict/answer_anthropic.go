package strict

import "encoding/json"

func anthropicStop(a answer) string { return a.stopReason("end_turn", "tool_use", "max_tokens") }

func toolUse(call Call, input string) object {
	return object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(input)}
}

// readFromCache is half of the input if there is no Cache, so that a client which
// looks at the uncached tokens alone is found out.
func (a answer) readFromCache() int {
	if a.caches {
		return a.Cached
	}
	return a.Tokens / 2
}

func anthropicEnvelope(a answer, outputTokens int) object {
	cached := a.readFromCache()
	message := object{
		"id": a.id("msg"), "type": "message", "role": "assistant", "model": a.Model,
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil,
		"usage": object{
			"input_tokens": a.Tokens - cached - a.Written, "cache_read_input_tokens": cached,
			"cache_creation_input_tokens": a.Written, "output_tokens": outputTokens,
		},
	}
	var removals []object
	for _, path := range a.DroppedThinking {
		removals = append(removals, object{"type": "thinking_dropped", "path": path, "reason": "prefix_binding_mismatch"})
	}
	if removals != nil {
		message["input_transformations"] = removals
	}
	return message
}

func anthropicResponse(a answer) object {
	content := []object{}
	if a.Compacts {
		content = append(content, compaction(compactedText, digest(compactedText)))
	}
	if a.Thinking != "" {
		content = append(content, object{"type": "thinking", "thinking": a.Thinking, "signature": a.binding.sign(a.Thinking)})
	}
	if a.Text != "" {
		content = append(content, object{"type": "text", "text": a.Text})
	}
	for _, call := range a.Calls {
		content = append(content, toolUse(call, call.Arguments))
	}
	message := anthropicEnvelope(a, a.outputTokens())
	message["content"], message["stop_reason"] = content, anthropicStop(a)
	if a.Container != "" {
		message["container"] = object{"id": a.Container}
	}
	return message
}

func anthropicStream(a answer) []event {
	events := []event{named("message_start", object{"message": anthropicEnvelope(a, 1)}), named("ping", object{})}
	index := 0
	deltas := func(kind, field, text string) (list []object) {
		for _, piece := range a.pieces(text) {
			list = append(list, object{"type": kind, field: piece})
		}
		return list
	}
	send := func(opening object, deltas []object) {
		events = append(events, named("content_block_start", object{"index": index, "content_block": opening}))
		for _, delta := range deltas {
			events = append(events, named("content_block_delta", object{"index": index, "delta": delta}))
		}
		events = append(events, named("content_block_stop", object{"index": index}))
		index++
	}
	if a.Compacts {
		send(compaction(nil, nil), []object{{"type": "compaction_delta", "content": compactedText, "encrypted_content": digest(compactedText)}})
	}
	if a.Thinking != "" {
		signature := object{"type": "signature_delta", "signature": a.binding.sign(a.Thinking)}
		send(object{"type": "thinking", "thinking": "", "signature": ""}, append(deltas("thinking_delta", "thinking", a.Thinking), signature))
	}
	if a.Text != "" {
		send(object{"type": "text", "text": ""}, deltas("text_delta", "text", a.Text))
	}
	for _, call := range a.Calls {
		send(toolUse(call, "{}"), deltas("input_json_delta", "partial_json", call.Arguments))
	}
	ending := object{"stop_reason": anthropicStop(a), "stop_sequence": nil}
	if a.Container != "" {
		ending["container"] = object{"id": a.Container}
	}
	return append(events,
		named("message_delta", object{
			"delta": ending,
			"usage": object{"output_tokens": a.outputTokens()},
		}),
		named("message_stop", object{}))
}
