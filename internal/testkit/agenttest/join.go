package agenttest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

var errUnfinished = errors.New("the stream is unfinished")

// joinChat forgets reasoning, as OpenAI's SDKs do, but for a gateway's signed blocks.
func joinChat(events []Object) (Object, error) {
	content, finished := "", false
	var calls, thoughts []any
	thought := ""
	for _, e := range events {
		delta := at(e, "choices", 0, "delta")
		if text(e, "id") != text(events[0], "id") || finished && text(delta, "content") != "" {
			return nil, fmt.Errorf("a chunk does not belong: %v", e)
		}
		content += text(delta, "content")
		for _, piece := range list(delta, "thinking_blocks") {
			if thought += text(piece, "thinking"); text(piece, "signature") != "" {
				thoughts, thought = append(thoughts, Object{"type": "thinking", "thinking": thought, "signature": text(piece, "signature")}), ""
			}
		}
		for _, piece := range list(delta, "tool_calls") {
			index, _ := number(piece, "index")
			if index == len(calls) {
				calls = append(calls, Object{"id": text(piece, "id"), "type": "function", "function": Object{"name": text(piece, "function", "name")}})
			}
			function := at(calls, index, "function").(Object)
			function["arguments"] = text(function, "arguments") + text(piece, "function", "arguments")
		}
		finished = finished || text(e, "choices", 0, "finish_reason") != ""
	}
	if !finished {
		return nil, errUnfinished
	}
	message := Object{"role": "assistant", "content": content}
	if calls != nil {
		message["tool_calls"] = calls
	}
	if thoughts != nil {
		message["thinking_blocks"] = thoughts
	}
	return Object{"choices": []any{Object{"message": message}}}, nil
}

func joinAnthropic(events []Object) (Object, error) {
	blocks := []any{}
	var open Object
	input := ""
	for i, e := range events {
		kind := text(e, "type")
		index, indexed := number(e, "index")
		if (kind == "message_start") != (i == 0) || indexed && (index != len(blocks) || (open == nil) != (kind == "content_block_start")) {
			return nil, fmt.Errorf("an event is out of order: %v", e)
		}
		switch kind {
		case "content_block_start":
			open, input = e["content_block"].(Object), ""
		case "content_block_delta":
			input += text(e, "delta", "partial_json")
			for _, key := range []string{"text", "thinking", "signature", "content", "encrypted_content"} {
				if added := text(e, "delta", key); added != "" {
					open[key] = text(open, key) + added
				}
			}
		case "content_block_stop":
			if input != "" {
				open["input"] = json.RawMessage(input)
			}
			blocks, open = append(blocks, open), nil
		case "message_stop":
			if open == nil && i == len(events)-1 {
				return Object{"content": blocks}, nil
			}
		}
	}
	return nil, errUnfinished
}

func joinResponses(events []Object) (Object, error) {
	items, parts := 0, 0
	var deltas, dones string
	for i, e := range events {
		kind := text(e, "type")
		switch kind {
		case "response.output_item.added":
			items, parts = items+1, 0
		case "response.content_part.added":
			parts++
		}
		for key, want := range map[string]int{"sequence_number": i, "output_index": items - 1, "content_index": parts - 1} {
			if got, ok := number(e, key); ok && got != want {
				return nil, fmt.Errorf("%s should be %d: %v", key, want, e)
			}
		}
		switch {
		case (kind == "response.created") != (i == 0):
			return nil, fmt.Errorf("an event is out of order: %v", e)
		case kind == "response.output_text.delta":
			deltas += text(e, "delta")
		case kind == "response.output_text.done":
			dones += text(e, "text")
		case (kind == "response.completed" || kind == "response.incomplete") && i == len(events)-1:
			final := ""
			for _, item := range list(e, "response", "output") {
				for _, part := range list(item, "content") {
					final += text(part, "text")
				}
			}
			if deltas != dones || deltas != final {
				return nil, fmt.Errorf("the deltas say %q, their ends %q and the response %q", deltas, dones, final)
			}
			return e["response"].(Object), nil
		}
	}
	return nil, errUnfinished
}

func joinGemini(events []Object) (Object, error) {
	parts := []any{}
	isText := func(part any) bool { o, _ := part.(Object); return len(o) == 1 && o["text"] != nil }
	for i, e := range events {
		for _, part := range list(e, "candidates", 0, "content", "parts") {
			last := at(parts, len(parts)-1)
			if piece := at(part, "functionCall"); piece != nil && text(piece, "name") == "" {
				if err := addArguments(at(last, "functionCall"), piece); err != nil {
					return nil, err
				}
			} else if isText(part) && isText(last) {
				last.(Object)["text"] = text(last, "text") + text(part, "text")
			} else if !isText(part) || text(part, "text") != "" {
				parts = append(parts, part)
			}
		}
		if i == len(events)-1 && text(e, "candidates", 0, "finishReason") != "" {
			return Object{"candidates": []any{Object{"content": Object{"parts": parts}}}}, nil
		}
	}
	return nil, errUnfinished
}

// addArguments adds a piece to a Gemini call whose arguments are streamed.
func addArguments(to, piece any) error {
	call, _ := to.(Object)
	if call["willContinue"] != true {
		return fmt.Errorf("a piece belongs to no call: %v", piece)
	}
	if call["args"] == nil {
		call["args"] = Object{}
	}
	for _, argument := range list(piece, "partialArgs") {
		arguments, name := call["args"].(Object), strings.TrimPrefix(text(argument, "jsonPath"), "$.")
		if number := at(argument, "numberValue"); number != nil {
			arguments[name] = number
		} else {
			arguments[name] = text(arguments, name) + text(argument, "stringValue")
		}
	}
	if at(piece, "willContinue") != true {
		delete(call, "willContinue")
	}
	return nil
}

func joinOllama(lines []Object) (Object, error) {
	var content, thinking string
	var calls []any
	for i, line := range lines {
		if text(line, "message", "role") != "assistant" || line["done"] == true && i < len(lines)-1 {
			return nil, fmt.Errorf("a line does not belong: %v", line)
		}
		content, thinking = content+text(line, "message", "content"), thinking+text(line, "message", "thinking")
		calls = append(calls, list(line, "message", "tool_calls")...)
	}
	if len(lines) == 0 || lines[len(lines)-1]["done"] != true {
		return nil, errUnfinished
	}
	message := Object{"role": "assistant", "content": content}
	if thinking != "" {
		message["thinking"] = thinking
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return Object{"message": message}, nil
}
