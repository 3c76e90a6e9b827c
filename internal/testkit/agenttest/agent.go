// Package agenttest is a small client for tests. Like an SDK, it keeps its own
// history in any of the APIs and checks the streams that it reads. It shares
// no code with the library, so that a misreading there is not repeated here.
package agenttest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/testkit/strict"
)

// Object is a JSON object.
type Object = map[string]any

// APIs lists the APIs that Winnow manages.
var APIs = []string{strict.OpenAIChat, strict.OpenAIResponses, strict.Anthropic, strict.Gemini, strict.Ollama, strict.BedrockConverse}

// EachWay runs test for each API, streamed and not. Short tests, which are for
// the race detector, take one way for two APIs in three, by turns.
func EachWay(t *testing.T, test func(t *testing.T, api string, stream bool)) {
	for i, api := range APIs {
		if testing.Short() && (i+len(t.Name()))%3 == 0 {
			continue
		}
		if !testing.Short() || i%2 == 0 {
			t.Run(api, func(t *testing.T) { test(t, api, false) })
		}
		if !testing.Short() || i%2 == 1 {
			t.Run(api+"-streamed", func(t *testing.T) { test(t, api, true) })
		}
	}
}

// Agent holds one conversation.
type Agent struct {
	Client *http.Client
	URL    string // empty means a name that never resolves
	API    string
	Stream bool
	Model  string // empty means "scripted"
	System string // empty means a short one, unless NoSystem is set
	Header http.Header
	Fields Object // added to each request

	NoSystem bool

	History []any
}

// StatusError is an answer other than 200.
type StatusError struct {
	Status int
	Body   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Body) }

// AddUser adds a message to the history.
func (a *Agent) AddUser(text string) {
	switch a.API {
	case strict.Gemini:
		a.History = append(a.History, Object{"role": "user", "parts": []any{Object{"text": text}}})
	case strict.BedrockConverse:
		a.addBlock(Object{"text": text})
	default:
		a.History = append(a.History, Object{"role": "user", "content": text})
	}
}

// addBlock keeps the roles alternating, as Converse demands.
func (a *Agent) addBlock(block Object) {
	var blocks []any
	if last := len(a.History) - 1; text(a.History, last, "role") == "user" {
		blocks, a.History = list(a.History, last, "content"), a.History[:last:last]
	}
	a.History = append(a.History, Object{"role": "user", "content": append(slices.Clip(blocks), block)})
}

// AddResult answers a call.
func (a *Agent) AddResult(call strict.Call, output string) {
	if a.API == strict.BedrockConverse {
		a.addBlock(Object{"toolResult": Object{"toolUseId": call.ID, "content": []any{Object{"text": output}}}})
		return
	}
	a.History = append(a.History, map[string]Object{
		strict.OpenAIChat:      {"role": "tool", "tool_call_id": call.ID, "content": output},
		strict.OpenAIResponses: {"type": "function_call_output", "call_id": call.ID, "output": output},
		strict.Anthropic:       {"role": "user", "content": []any{Object{"type": "tool_result", "tool_use_id": call.ID, "content": output}}},
		strict.Gemini:          {"role": "user", "parts": []any{Object{"functionResponse": Object{"name": call.Name, "response": Object{"output": output}}}}},
		strict.Ollama:          {"role": "tool", "tool_call_id": call.ID, "tool_name": call.Name, "content": output},
	}[a.API])
}

// Say adds a message, sends the history and adds the reply.
func (a *Agent) Say(ctx context.Context, text string) (Reply, error) {
	a.AddUser(text)
	return a.Step(ctx)
}

// Step sends the history and adds the reply.
func (a *Agent) Step(ctx context.Context) (Reply, error) {
	reply, err := a.Send(ctx)
	a.History = append(a.History, reply.Items...)
	return reply, err
}

// Send sends the history and leaves it as it is.
func (a *Agent) Send(ctx context.Context) (Reply, error) {
	resp, err := a.Client.Do(a.Request(ctx))
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return Reply{}, err
	case resp.StatusCode != http.StatusOK:
		return Reply{}, &StatusError{resp.StatusCode, string(body)}
	case resp.ContentLength >= 0 && resp.ContentLength != int64(len(body)):
		return Reply{}, fmt.Errorf("%d bytes were declared and %d sent", resp.ContentLength, len(body))
	}
	return Read(a.API, a.Stream, string(body))
}

// Request returns the request that Send would make.
func (a *Agent) Request(ctx context.Context) *http.Request {
	path := map[string]string{
		strict.OpenAIChat: "/v1/chat/completions", strict.OpenAIResponses: "/v1/responses", strict.Anthropic: "/v1/messages",
		strict.Gemini: "/v1beta/models/" + cmp.Or(a.Model, "scripted") + ":generateContent",
		strict.Ollama: "/api/chat", strict.BedrockConverse: "/model/" + url.QueryEscape(cmp.Or(a.Model, "scripted")) + "/converse",
	}[a.API]
	if a.API == strict.Gemini && a.Stream {
		path = "/v1beta/models/" + cmp.Or(a.Model, "scripted") + ":streamGenerateContent?alt=sse"
	}
	if a.API == strict.BedrockConverse && a.Stream {
		path += "-stream"
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(a.URL, "http://provider.invalid")+path, bytes.NewReader(a.Body()))
	if err != nil {
		panic(err)
	}
	maps.Copy(req.Header, a.Header)
	req.Header.Set("Content-Type", "application/json")
	return req
}

// Body returns the body that Send would send.
func (a *Agent) Body() []byte {
	body := Object{"model": cmp.Or(a.Model, "scripted"), "stream": a.Stream}
	system := cmp.Or(a.System, "Be brief.")
	switch a.API {
	case strict.OpenAIChat:
		body["messages"] = append([]any{Object{"role": "system", "content": system}}, a.History...)
		if a.Stream {
			body["stream_options"] = Object{"include_usage": true}
		}
	case strict.OpenAIResponses:
		body["instructions"], body["input"] = system, a.History
	case strict.Anthropic:
		body["system"], body["messages"], body["max_tokens"] = system, a.History, 64
	case strict.Ollama:
		body["messages"] = append([]any{Object{"role": "system", "content": system}}, a.History...)
		if a.Stream {
			delete(body, "stream") // it is the default
		}
	case strict.BedrockConverse:
		body = Object{"system": []any{Object{"text": system}}, "messages": a.History}
		if a.hasCalled() {
			body["toolConfig"] = toolConfig("any_tool")
		}
	default:
		body = Object{"systemInstruction": Object{"parts": []any{Object{"text": system}}}, "contents": a.History}
	}
	if a.NoSystem {
		maps.DeleteFunc(body, func(name string, _ any) bool { return name == "instructions" || strings.HasPrefix(name, "system") })
		if a.API == strict.OpenAIChat || a.API == strict.Ollama {
			body["messages"] = a.History
		}
	}
	maps.Copy(body, a.Fields)
	data, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return data
}
