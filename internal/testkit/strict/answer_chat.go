package strict

func chatEnvelope(a answer, kind string, choices ...object) object {
	return object{"id": a.id("chatcmpl"), "object": kind, "created": 1, "model": a.Model, "choices": append([]object{}, choices...)}
}

func chatUsage(a answer) object {
	return object{
		"prompt_tokens": a.Tokens, "completion_tokens": a.outputTokens(), "total_tokens": a.Tokens + a.outputTokens(),
		"prompt_tokens_details": object{"cached_tokens": a.Cached},
	}
}

func chatFinish(a answer) string { return a.stopReason("stop", "tool_calls", "length") }

func chatCall(call Call, arguments string) object {
	return object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": arguments}}
}

func thinkingBlocks(text, signature string) []object {
	return []object{{"type": "thinking", "thinking": text, "signature": signature}}
}

func chatResponse(a answer) object {
	message := object{"role": "assistant", "content": a.Text, "refusal": nil}
	if a.Thinking != "" {
		message["reasoning_content"] = a.Thinking
		if a.binding != nil {
			message["thinking_blocks"] = thinkingBlocks(a.Thinking, a.binding.sign(a.Thinking))
		}
	}
	if len(a.Calls) > 0 {
		var calls []object
		for _, call := range a.Calls {
			calls = append(calls, chatCall(call, call.Arguments))
		}
		message["tool_calls"] = calls
		if a.Text == "" {
			message["content"] = nil
		}
	}
	response := chatEnvelope(a, "chat.completion", object{"index": 0, "message": message, "finish_reason": chatFinish(a)})
	response["usage"] = chatUsage(a)
	return response
}

func chatStream(a answer) []event {
	const kind = "chat.completion.chunk"
	var events []event
	send := func(delta object, finish any) {
		chunk := chatEnvelope(a, kind, object{"index": 0, "delta": delta, "finish_reason": finish})
		events = append(events, event{data: encode(chunk)})
	}
	send(object{"role": "assistant", "content": ""}, nil)
	for _, piece := range a.pieces(a.Thinking) {
		delta := object{"reasoning_content": piece}
		if a.binding != nil {
			delta["thinking_blocks"] = thinkingBlocks(piece, "")
		}
		send(delta, nil)
	}
	if a.binding != nil && a.Thinking != "" {
		send(object{"thinking_blocks": thinkingBlocks("", a.binding.sign(a.Thinking))}, nil)
	}
	for _, piece := range a.pieces(a.Text) {
		send(object{"content": piece}, nil)
	}
	for i, call := range a.Calls {
		opening := chatCall(call, "")
		opening["index"] = i
		send(object{"tool_calls": []object{opening}}, nil)
		for _, piece := range a.pieces(call.Arguments) {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	send(object{}, chatFinish(a))
	if a.streamUsage {
		chunk := chatEnvelope(a, kind)
		chunk["usage"] = chatUsage(a)
		events = append(events, event{data: encode(chunk)})
	}
	return append(events, event{data: []byte("[DONE]")})
}
