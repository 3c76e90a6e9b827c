package strict_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/testkit/strict"
)

var paths = map[string]string{
	strict.OpenAIChat:      "/v1/chat/completions",
	strict.OpenAIResponses: "/v1/responses",
	strict.Anthropic:       "/v1/messages",
	strict.Gemini:          "/v1beta/models/gemini-3-pro:generateContent",
	strict.Ollama:          "/api/chat",
	strict.BedrockConverse: "/model/m/converse",
}

// greeting is valid in OpenAI's, Anthropic's and Gemini's APIs.
const greeting = `{"max_tokens":9,"messages":[` + user + `],"input":"hi","contents":{"parts":{"text":"hi"}}}`

func post(t *testing.T, p *strict.Provider, path, body string, header ...string) (int, string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1"+path, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	response, err := p.RoundTrip(r)
	require.NoError(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(reply)
}

func TestWindow(t *testing.T) {
	for api, want := range map[string]string{
		strict.OpenAIChat:      "is 100 tokens. However, your messages resulted in 101 tokens",
		strict.OpenAIResponses: `"code":"context_length_exceeded"`,
		strict.Anthropic:       `prompt is too long: 101 tokens > 100 maximum`,
		strict.Gemini:          "count (101) exceeds the maximum number of tokens allowed (100)",
	} {
		tokens := 100
		p := &strict.Provider{Window: 100, Count: func(string, []byte) int { return tokens }}
		status, _ := post(t, p, paths[api], greeting)
		assert.Equal(t, http.StatusOK, status, api)
		tokens++
		status, body := post(t, p, paths[api], greeting)
		assert.Equal(t, http.StatusBadRequest, status, api)
		assert.Contains(t, body, want)
		assert.True(t, p.Requests()[1].Overflow)
		assert.Empty(t, p.Violations())
	}
}

func TestStreamedResponsesOverflowHasStatus200(t *testing.T) {
	status, body := post(t, &strict.Provider{Window: 1}, "/responses", `{"input":"hi","stream":true}`)
	assert.Equal(t, http.StatusOK, status)
	assert.Regexp(t, `(?s)response.created.*event: error.*context_length_exceeded.*response.failed`, body)
}

func TestRecordsRequests(t *testing.T) {
	p := &strict.Provider{Reply: func(strict.Request) strict.Reply { return strict.Reply{Status: 429, Body: "slow down"} }}
	status, body := post(t, p, paths[strict.Gemini], greeting, "X-Winnow-Purpose", "summary")
	assert.Equal(t, 429, status)
	assert.Equal(t, "slow down", body)
	status, _ = post(t, p, paths[strict.OpenAIChat], "{}")
	assert.Equal(t, http.StatusBadRequest, status)
	status, _ = post(t, p, "/v1/messages/count_tokens", greeting)
	assert.Equal(t, http.StatusNotFound, status)

	requests := p.Requests()
	require.Len(t, requests, 2)
	assert.Equal(t, "gemini-3-pro", requests[0].Model)
	assert.Equal(t, greeting, string(requests[0].Body))
	assert.True(t, requests[0].Summary)
	assert.False(t, requests[1].Summary)
	assert.Equal(t, []error{requests[1].Violation}, p.Violations())
}

func TestChatStreamsUsageOnlyWhenAsked(t *testing.T) {
	p := &strict.Provider{}
	_, body := post(t, p, "/chat/completions", request("messages", `"stream":true,`, user))
	assert.NotContains(t, body, "usage")
	_, body = post(t, p, "/chat/completions", request("messages", `"stream":true,"stream_options":{"include_usage":true},`, user))
	assert.Regexp(t, `"choices":\[\].*"prompt_tokens":\d+.*\n\ndata: \[DONE\]\n\n$`, body)
}

func thinkAndCall(strict.Request) strict.Reply {
	return strict.Reply{Thinking: "hmm", Calls: []strict.Call{{Name: "f"}}}
}

func TestResponsesItemNeedsItsReasoning(t *testing.T) {
	p := &strict.Provider{Reply: thinkAndCall}
	_, body := post(t, p, "/responses", greeting)
	var reply struct{ Output []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(body), &reply))
	reasoning, call := string(reply.Output[0]), string(reply.Output[1])
	const output = `{"type":"function_call_output","call_id":"call_1_0_with_rs_1","output":""}`

	status, _ := post(t, p, "/responses", request("input", "", user, reasoning, call, output))
	assert.Equal(t, http.StatusOK, status)
	_, body = post(t, p, "/responses", request("input", "", user, call, output))
	assert.Contains(t, body, "without its required 'reasoning' item")
}

// A step is one round of a Claude tool loop.
type step struct{ thinking, call, result string }

func (s step) whole() string    { return says("assistant", s.thinking, s.call) + "," + s.result }
func (s step) stripped() string { return says("assistant", s.call) + "," + s.result }

func nextStep(t *testing.T, p *strict.Provider, history ...string) step {
	t.Helper()
	status, body := post(t, p, "/v1/messages", request("messages", `"max_tokens":9,`, history...))
	require.Equal(t, http.StatusOK, status, body)
	var reply struct{ Content []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(body), &reply))
	var call struct{ ID string }
	require.NoError(t, json.Unmarshal(reply.Content[1], &call))
	return step{string(reply.Content[0]), string(reply.Content[1]), says("user", toolResult(call.ID))}
}

func lastRequest(p *strict.Provider) strict.Request {
	requests := p.Requests()
	return requests[len(requests)-1]
}

func TestThinkingIsBoundToItsPrefix(t *testing.T) {
	p := &strict.Provider{BindThinking: true, Reply: thinkAndCall}
	a := nextStep(t, p, user)
	b := nextStep(t, p, user, a.whole())
	c := nextStep(t, p, user, a.whole(), b.whole())
	afterStrip := nextStep(t, p, user, a.stripped())
	const (
		edited = `{"role":"user","content":"hi!"}`
		marked = `{"role":"user","content":[{"text":"hi","type":"text","cache_control":{"type":"ephemeral"}}]}`
		bound  = "thinking-binding"
	)
	for _, c := range []ruleCase{
		{"appending", "", list(user, a.whole(), b.whole(), c.whole(), user), ""},
		{"moving a cache marker", "", list(marked, a.whole()), ""},
		{"removing the oldest", "", list(user, a.stripped(), b.whole(), c.whole()), ""},
		{"stripping after an edit", "", list(edited, a.stripped(), b.stripped()), ""},
		{"an edit", bound, list(edited, a.whole()), ""},
		{"another system prompt", bound, list(user, a.whole()), `"system":"x",`},
		{"other tools", bound, list(user, a.whole()), `"tools":[{"name":"g"}],`},
		{"dropping a step", bound, list(user, b.whole()), ""},
		{"omitting one between others", bound, list(user, a.whole(), b.stripped(), c.whole()), ""},
		{"restoring one", bound, list(user, a.whole(), afterStrip.whole()), ""},
		{"altered thinking", "signature", list(user, strings.Replace(a.whole(), "hmm", "ah", 1)), ""},
	} {
		post(t, p, "/v1/messages", request("messages", `"max_tokens":9,`+c.fields, c.history...))
		assert.Equal(t, c.rule, ruleOf(t, lastRequest(p).Violation), c.name)
	}

	const drop = `"max_tokens":9,"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}},`
	const beta = "other,thinking-binding-controls-2026-08-01"
	body := request("messages", drop, user, a.whole(), assistant, user, b.whole())
	status, reply := post(t, p, "/v1/messages", body, "anthropic-beta", beta)
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, reply, "input_transformations")
	assert.Equal(t, []string{"messages.5.content.0"}, lastRequest(p).DroppedThinking)

	_, reply = post(t, p, "/v1/messages", body)
	assert.Contains(t, reply, "block_binding: Extra inputs are not permitted")
	_, reply = post(t, &strict.Provider{RejectBlockBinding: true}, "/v1/messages", body, "anthropic-beta", beta)
	assert.Contains(t, reply, "block_binding: Extra inputs are not permitted")
}

func TestTheLatestMessageHasOneReplysThinking(t *testing.T) {
	p := &strict.Provider{Reply: thinkAndCall}
	a := nextStep(t, p, user)
	b := nextStep(t, p, user, a.whole())
	joined := step{a.thinking + "," + b.thinking, b.call, b.result}
	post(t, p, "/v1/messages", request("messages", `"max_tokens":9,`, user, joined.whole()))
	assert.Equal(t, "joined-thinking", ruleOf(t, lastRequest(p).Violation))
	nextStep(t, p, user, joined.whole(), assistant, user)
}

func TestUnboundThinkingIsNeededDuringItsLoop(t *testing.T) {
	p := &strict.Provider{Reply: thinkAndCall}
	a := nextStep(t, p, user)
	nextStep(t, p, user, user, a.whole())
	nextStep(t, p, user, a.stripped(), assistant, user)
	post(t, p, "/v1/messages", request("messages", `"max_tokens":9,`, user, a.stripped()))
	assert.Equal(t, "loop-thinking", ruleOf(t, lastRequest(p).Violation))
}

func TestJoinModelTurns(t *testing.T) {
	const (
		ask    = `{"role":"user","parts":[{"text":"hi"}]}`
		say    = `{"role":"model","parts":[{"text":"hello"}]}`
		call   = `{"role":"model","parts":[{"functionCall":{"name":"f"},"thoughtSignature":"c2ln"}]}`
		result = `{"role":"user","parts":[{"functionResponse":{"name":"f","response":{}}}]}`
	)
	rule := func(join bool, history ...string) string {
		p := &strict.Provider{JoinModelTurns: join}
		post(t, p, paths[strict.Gemini], request("contents", "", history...))
		return ruleOf(t, lastRequest(p).Violation)
	}
	assert.Equal(t, "alternation", rule(false, ask, say, call, result))
	assert.Empty(t, rule(true, ask, say, call, say, result))
	assert.Equal(t, "first-role", rule(true, say, call, result))
}

func TestStreamsCarryTheReplyInPieces(t *testing.T) {
	p := &strict.Provider{ChunkRunes: 2, Reply: func(strict.Request) strict.Reply {
		return strict.Reply{Thinking: "hm", Text: "añb", Calls: []strict.Call{{Name: "f"}}, Cut: true}
	}}
	for api, want := range map[string]string{
		strict.OpenAIChat:      `"reasoning_content":"hm".*"content":"añ".*"content":"b".*"arguments":"{}".*"length".*DONE`,
		strict.OpenAIResponses: `"delta":"hm".*"delta":"añ".*"delta":"b".*"text":"añb".*"delta":"{}".*event: response.incomplete`,
		strict.Anthropic:       `"thinking":"hm".*signature_delta.*"text":"añ".*"text":"b".*"partial_json":"{}".*"max_tokens".*message_stop`,
		strict.Gemini:          `"text":"hm","thought":true.*"text":"añ".*"text":"b".*functionCall.*thoughtSignature.*MAX_TOKENS`,
	} {
		path := strings.Replace(paths[api], ":generate", ":streamGenerate", 1)
		_, body := post(t, p, path, `{"stream":true,`+greeting[1:])
		assert.Regexp(t, "(?s)"+want, body, api)
	}
}
