package agenttest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/winnow/winnow/internal/testkit/strict"
)

// Reply is what a client makes of a reply.
type Reply struct {
	Raw   string // all the bytes
	Text  string
	Calls []strict.Call
	Items []any // what goes into the history
}

// Read reads a reply. It is an error if a stream is out of order or unfinished,
// or if a block of text is empty and no reasoning needs it.
func Read(api string, stream bool, body string) (reply Reply, err error) {
	reply.Raw = body
	var whole Object
	if stream {
		whole, err = joinStream(api, body)
	} else if api == strict.Ollama && strings.Contains(strings.TrimSpace(body), "\n") {
		err = errors.New("the reply has several lines, and the client of Ollama reads each alone")
	} else {
		err = json.Unmarshal([]byte(body), &whole)
	}
	if err != nil {
		return reply, err
	}
	var blocks []any
	switch api {
	case strict.OpenAIChat:
		message := at(whole, "choices", 0, "message")
		reply.Items, reply.Text, blocks = []any{message}, text(message, "content"), list(message, "tool_calls")
	case strict.OpenAIResponses:
		reply.Items = list(whole, "output")
		for i, item := range reply.Items {
			if text(item, "type") == "message" && len(list(item, "content")) == 0 {
				return reply, errors.New("a message has no content")
			}
			if text(reply.Items, i-1, "type") == "reasoning" && text(item, "content", 0, "text") == "" && len(list(item, "content")) == 1 {
				continue
			}
			blocks = append(append(blocks, item), list(item, "content")...)
		}
	case strict.Anthropic:
		blocks = list(whole, "content")
		reply.Items = []any{Object{"role": "assistant", "content": blocks}}
	case strict.Ollama:
		message := at(whole, "message")
		reply.Items, reply.Text, blocks = []any{message}, text(message, "content"), list(message, "tool_calls")
	case strict.BedrockConverse:
		message := at(whole, "output", "message")
		reply.Items, blocks = []any{message}, list(message, "content")
	default:
		blocks = list(whole, "candidates", 0, "content", "parts")
		reply.Items = []any{Object{"role": "model", "parts": blocks}}
	}
	for _, block := range blocks {
		switch kind := text(block, "type"); {
		case kind == "text" || kind == "output_text" || kind == "" && at(block, "text") != nil && at(block, "thought") == nil:
			if text(block, "text") == "" && at(block, "thoughtSignature") == nil {
				return reply, errors.New("a block of text is empty")
			}
			reply.Text += text(block, "text")
		case at(block, "function") != nil:
			reply.Calls = append(reply.Calls, strict.Call{ID: text(block, "id"), Name: text(block, "function", "name")})
		case kind == "function_call" || kind == "tool_use":
			id := text(block, map[string]string{"function_call": "call_id", "tool_use": "id"}[kind])
			reply.Calls = append(reply.Calls, strict.Call{ID: id, Name: text(block, "name")})
		case at(block, "toolUse") != nil:
			reply.Calls = append(reply.Calls, strict.Call{ID: text(block, "toolUse", "toolUseId"), Name: text(block, "toolUse", "name")})
		case at(block, "functionCall") != nil:
			reply.Calls = append(reply.Calls, strict.Call{Name: text(block, "functionCall", "name")})
		}
	}
	return reply, nil
}

// at follows keys and indexes, and returns nil where there is nothing.
func at(value any, path ...any) any {
	for _, step := range path {
		if index, ok := step.(int); ok {
			elements, _ := value.([]any)
			if index < 0 || index >= len(elements) {
				return nil
			}
			value = elements[index]
		} else {
			members, _ := value.(Object)
			value = members[step.(string)]
		}
	}
	return value
}

func text(value any, path ...any) string {
	s, _ := at(value, path...).(string)
	return s
}

func list(value any, path ...any) []any {
	elements, _ := at(value, path...).([]any)
	return elements
}

func number(value any, path ...any) (int, bool) {
	n, ok := at(value, path...).(float64)
	return int(n), ok
}

func joinStream(api, body string) (Object, error) {
	if api == strict.BedrockConverse {
		return joinConverse(body)
	}
	var events []Object
	for line := range strings.Lines(body) {
		data, ok := strings.CutPrefix(strings.TrimSpace(line), "data: ")
		if api == strict.Ollama {
			data = line
		} else if !ok || data == "[DONE]" {
			continue
		}
		var e Object
		if err := json.Unmarshal([]byte(data), &e); err != nil {
			return nil, err
		}
		if e["error"] != nil || text(e, "type") == "error" {
			return nil, fmt.Errorf("the stream failed: %s", data)
		}
		events = append(events, e)
	}
	return map[string]func([]Object) (Object, error){
		strict.OpenAIChat: joinChat, strict.OpenAIResponses: joinResponses, strict.Anthropic: joinAnthropic, strict.Gemini: joinGemini,
		strict.Ollama: joinOllama,
	}[api](events)
}
