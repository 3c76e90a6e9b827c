package strict_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestOllamaRules(t *testing.T) {
	const (
		calls  = `{"role":"assistant","thinking":"hm","tool_calls":[{"function":{"name":"f","arguments":{}}},{"id":"b","function":{"name":"g"}}]}`
		bare   = `{"role":"tool","content":"x"}`
		byName = `{"role":"tool","tool_name":"f","content":"x"}`
		byID   = `{"role":"tool","tool_call_id":"b","tool_name":"g","content":"x"}`
	)
	checkRules(t, strict.Ollama, "messages", `"model":"m",`, []ruleCase{
		{"any order of roles", "", list(assistant, user, user, system, assistant), ""},
		{"results in order", "", list(user, calls, bare, bare), ""},
		{"results by name and ID", "", list(user, calls, byID, byName), ""},
		{"an image and no text", "", list(`{"role":"user","images":["aGk="]}`), ""},
		{"no model", "required", list(user), `"model":"",`},
		{"no messages", "empty", nil, ""},
		{"an unknown role", "role", list(`{"role":"developer","content":"x"}`), ""},
		{"content in blocks", "type", list(`{"role":"user","content":[{"type":"text","text":"x"}]}`), ""},
		{"an image as a URL", "type", list(`{"role":"user","images":["data:image/png;base64,aGk="]}`), ""},
		{"a window as a string", "type", list(user), `"options":{"num_ctx":"9"},`},
		{"a tool in another API's form", "required", list(user), `"tools":[{"name":"f"}],`},
		{"arguments as a string", "arguments", list(user, strings.Replace(calls, "{}", `"{}"`, 1), bare, bare), ""},
		{"calls from the user", "part-type", list(strings.Replace(calls, "assistant", "user", 1)), ""},
		{"a result with no call", "orphan-result", list(user, bare), ""},
		{"one call answered twice", "orphan-result", list(user, calls, byName, byName), ""},
		{"a message among the results", "unanswered-call", list(user, calls, bare, user, bare), ""},
		{"a result missing", "unanswered-call", list(user, calls, bare), ""},
	})
}

func TestOllamaCutsALongPromptSilently(t *testing.T) {
	sized := func(role string, tokens int) string {
		return fmt.Sprintf(`{"role":%q,"content":%q}`, role, strings.Repeat("#", tokens))
	}
	long := list(sized("system", 5), sized("user", 60), sized("assistant", 30), sized("user", 10))
	for name, c := range map[string]struct {
		window  int
		old     bool
		fields  string
		history []string
		seen    int
	}{
		"exactly the window":       {fields: `"options":{"num_ctx":105},`, history: long, seen: 105},
		"one token over":           {fields: `"options":{"num_ctx":104},`, history: long, seen: 45},
		"the server's window":      {window: 44, history: long, seen: 15},
		"more than the server has": {window: 44, fields: `"options":{"num_ctx":900},`, history: long, seen: 15},
		"the last message alone":   {window: 12, history: long, seen: 12},
		"a lone message":           {window: 12, history: long[1:2], seen: 12},
		"an old server":            {window: 44, old: true, fields: `"truncate":false,`, history: long, seen: 15},
	} {
		p := &strict.Provider{Window: c.window, Count: func(_ string, body []byte) int { return strings.Count(string(body), "#") }}
		p.IgnoreTruncate = c.old
		status, body := post(t, p, "/api/chat", request("messages", `"model":"m",`+c.fields, c.history...))
		assert.Equal(t, http.StatusOK, status, name)
		assert.Contains(t, body, fmt.Sprintf(`"prompt_eval_count":%d,`, c.seen), name)
		assert.Equal(t, c.seen < 105, lastRequest(p).Truncated, name)
		assert.Equal(t, c.seen < 105, lastRequest(p).Overflow, name)
	}

	status, body := post(t, &strict.Provider{Window: 9}, "/api/chat", request("messages", `"model":"m","truncate":false,`, long...))
	assert.Equal(t, http.StatusBadRequest, status)
	assert.JSONEq(t, `{"error":"the input length exceeds the context length"}`, body)
}

func TestOllamaStreamsUnlessToldNotTo(t *testing.T) {
	p := &strict.Provider{Reply: thinkAndCall}
	_, body := post(t, p, "/api/chat", request("messages", `"model":"m",`, user))
	assert.Regexp(t, `^{.*"thinking":"hmm".*}\n{.*"arguments":{},.*}\n{.*"done":true,"done_reason":"stop".*}\n$`, body)
	_, body = post(t, p, "/api/chat", request("messages", `"model":"m","stream":false,`, user))
	assert.Regexp(t, `^{.*"done":true.*"thinking":"hmm","tool_calls".*}$`, body)
}
