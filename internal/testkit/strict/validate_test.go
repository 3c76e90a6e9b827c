package strict_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/testkit/strict"
)

// ruleOf names the rule that err reports, or gives "" for nil.
func ruleOf(t *testing.T, err error) string {
	t.Helper()
	if err == nil {
		return ""
	}
	var violation *strict.Violation
	require.ErrorAs(t, err, &violation)
	return violation.Rule
}

// A ruleCase is a history, further top-level fields, and the rule it breaks.
type ruleCase struct {
	name, rule string
	history    []string
	fields     string
}

func list(items ...string) []string { return items }

func request(key, fields string, history ...string) string {
	return `{` + fields + `"` + key + `":[` + strings.Join(history, ",") + `]}`
}

func checkRules(t *testing.T, api, key, common string, cases []ruleCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			err := strict.Validate(api, []byte(request(key, common+c.fields, c.history...)))
			assert.Equal(t, c.rule, ruleOf(t, err), "%v", err)
		})
	}
}

const (
	user      = `{"role":"user","content":"hi"}`
	assistant = `{"role":"assistant","content":"hello"}`
	system    = `{"role":"system","content":"be brief"}`
)

func TestChatRules(t *testing.T) {
	calls := func(ids ...string) string {
		for i, id := range ids {
			ids[i] = `{"id":"` + id + `","type":"function","function":{"name":"f","arguments":"{}"}}`
		}
		return `{"role":"assistant","content":null,"tool_calls":[` + strings.Join(ids, ",") + `]}`
	}
	result := func(id string) string { return `{"role":"tool","tool_call_id":"` + id + `","content":""}` }
	checkRules(t, strict.OpenAIChat, "messages", "", []ruleCase{
		{"any order of roles", "", list(assistant, user, user, system, assistant), ""},
		{"parallel results in any order", "", list(user, calls("a", "b"), result("b"), result("a")), ""},
		{"an ID used again in a later message", "", list(user, calls("a"), result("a"), calls("a"), result("a")), ""},
		{"no messages", "empty", nil, ""},
		{"null content", "empty", list(user, `{"role":"assistant","content":null}`), ""},
		{"no parts", "empty", list(`{"role":"user","content":[]}`), ""},
		{"an empty list of calls", "empty", list(user, calls()), ""},
		{"an unknown role", "role", list(`{"role":"model","content":"x"}`), ""},
		{"a result with no call", "orphan-result", list(user, result("a")), ""},
		{"two results", "orphan-result", list(user, calls("a"), result("a"), result("a")), ""},
		{"text before a result", "unanswered-call", list(user, calls("a"), user, result("a")), ""},
		{"a missing result", "unanswered-call", list(user, calls("a", "b"), result("a")), ""},
		{"an ID twice in a message", "repeated-id", list(user, calls("a", "a")), ""},
		{"no ID", "required", list(user, calls("")), ""},
		{"cut arguments", "arguments", list(user, strings.Replace(calls("a"), "{}", "{", 1), result("a")), ""},
	})
}

func TestResponsesRules(t *testing.T) {
	const (
		call      = `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`
		output    = `{"type":"function_call_output","call_id":"a","output":""}`
		reasoning = `{"type":"reasoning","id":"rs","summary":[]}`
		trigger   = `{"type":"compaction_trigger"}`
	)
	checkRules(t, strict.OpenAIResponses, "input", "", []ruleCase{
		{"a late output", "", list(user, reasoning, call, user, output, assistant), ""},
		{"an open async call", "", list(`{"type":"function_call","call_id":"a","arguments":"{}","async":true}`, user), ""},
		{"server tools and unknown items", "", list(user, `{"type":"web_search_call"}`, `{"type":"new"}`, trigger), ""},
		{"the tail of a response", "", list(output), `"previous_response_id":"r",`},
		{"the tail of a conversation", "", list(output), `"conversation":"c",`},
		{"no input", "empty", nil, ""},
		{"no content", "empty", list(`{"role":"user","content":[]}`), ""},
		{"an unknown role", "role", list(`{"role":"tool","content":"x"}`), ""},
		{"input text from the assistant", "part-type", list(`{"role":"assistant","content":[{"type":"input_text","text":"x"}]}`), ""},
		{"an output before its call", "orphan-result", list(output, call), ""},
		{"an output of another kind", "orphan-result", list(call, `{"type":"shell_call_output","call_id":"a"}`), ""},
		{"no output", "unanswered-call", list(user, call), ""},
		{"no output for a custom tool", "unanswered-call", list(`{"type":"custom_tool_call","call_id":"a"}`), ""},
		{"two outputs", "repeated-id", list(call, output, output), ""},
		{"an item ID twice", "repeated-id", list(reasoning, assistant, reasoning, assistant), ""},
		{"no call ID", "required", list(`{"type":"computer_call"}`), ""},
		{"a null output", "required", list(call, `{"type":"function_call_output","call_id":"a"}`), ""},
		{"cut arguments", "arguments", list(strings.Replace(call, "{}", "{", 1), output), ""},
		{"reasoning last", "reasoning-unit", list(user, reasoning), ""},
		{"reasoning before the user", "reasoning-unit", list(reasoning, user), ""},
		{"an early trigger", "compaction", list(trigger, user), ""},
	})
}

func says(role string, blocks ...string) string {
	return `{"role":"` + role + `","content":[` + strings.Join(blocks, ",") + `]}`
}

func toolUse(id string) string    { return `{"type":"tool_use","id":"` + id + `","name":"f","input":{}}` }
func toolResult(id string) string { return `{"type":"tool_result","tool_use_id":"` + id + `"}` }

func TestAnthropicRules(t *testing.T) {
	const (
		text    = `{"type":"text","text":"x"}`
		marked  = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}`
		running = `{"type":"tool_result","tool_use_id":"a","status":"running"}`
		wait    = `"tools":[{"type":"wait_20261101"}],`
		search  = `{"type":"server_tool_use","id":"s"}`
		found   = `{"type":"web_search_tool_result","tool_use_id":"s"}`
		signed  = `{"type":"compaction","content":"x","signature":"s"}`
	)
	call, result := says("assistant", toolUse("a")), says("user", toolResult("a"))
	pair := says("assistant", toolUse("a"), toolUse("b"))
	async := list(user, call, says("user", running), assistant, result)
	checkRules(t, strict.Anthropic, "messages", `"max_tokens":1,`, []ruleCase{
		{"neighbours of one role", "", list(user, user, call, result, user), ""},
		{"text after results", "", list(user, pair, says("user", toolResult("b"), toolResult("a"), text)), ""},
		{"compaction first", "", list(says("assistant", signed), user), ""},
		{"a system message in its place", "", list(user, system, assistant, user, system), ""},
		{"a prefill on an older model", "", list(user, assistant), `"model":"claude-sonnet-4-20250514",`},
		{"a server tool", "", list(user, says("assistant", search, found), user), ""},
		{"an async result", "", async, wait},
		{"the tail of a thread", "", list(result), `"thread":{"type":"continue"},`},
		{"four cache markers", "", list(says("user", marked, marked, marked, marked)), ""},
		{"five cache markers", "cache-markers", list(says("user", marked, marked, marked, marked)), `"system":[` + marked + `],`},
		{"marked thinking", "cache-markers", list(user, says("assistant", `{"type":"redacted_thinking","data":"x","cache_control":{}}`), user), ""},
		{"no output limit", "required", list(user), `"max_tokens":null,`},
		{"no block type", "required", list(says("user", `{"text":"x"}`)), ""},
		{"no call ID", "required", list(user, says("assistant", toolUse("")), user), ""},
		{"no messages", "empty", nil, ""},
		{"no blocks", "empty", list(says("user")), ""},
		{"blank text", "empty", list(`{"role":"user","content":" \n"}`), ""},
		{"a blank system block", "empty", list(user), `"system":[{"type":"text","text":""}],`},
		{"an unknown role", "role", list(says("tool", text)), ""},
		{"the assistant first", "first-role", list(assistant, user), ""},
		{"a prefill", "assistant-last", list(user, assistant), `"model":"claude-opus-4-6",`},
		{"system first", "system-place", list(system, user), ""},
		{"system after the assistant", "system-place", list(user, assistant, system), ""},
		{"system before the user", "system-place", list(user, system, user), ""},
		{"a call from the user", "part-type", list(says("user", toolUse("a"))), ""},
		{"a result with no call", "orphan-result", list(result), ""},
		{"a result after the final one", "orphan-result", list(user, call, result, assistant, result), ""},
		{"a server result with no call", "orphan-result", list(user, says("assistant", found), user), ""},
		{"a late result", "unanswered-call", list(user, call, user, result), ""},
		{"results in two messages", "unanswered-call", list(user, pair, result, says("user", toolResult("b"))), ""},
		{"a call last", "unanswered-call", list(user, call), `"model":"claude-3-5-haiku",`},
		{"text before a result", "result-order", list(user, call, says("user", text, toolResult("a"))), ""},
		{"an ID used again", "repeated-id", list(user, call, result, call, result), ""},
		{"input as a string", "arguments", list(user, strings.Replace(call, "{}", `"{}"`, 1), result), ""},
		{"unsigned thinking", "signature", list(user, says("assistant", `{"type":"thinking","thinking":"x"}`), user), ""},
		{"no wait tool", "wait-tool", async, ""},
		{"compaction of async results", "compaction", async, wait + `"compaction":{"type":"summarize"},`},
		{"late signed compaction", "compaction", list(user, says("assistant", signed), user), ""},
	})
}

func TestGeminiRules(t *testing.T) {
	const (
		ask    = `{"role":"user","parts":[{"text":"hi"}]}`
		say    = `{"role":"model","parts":[{"text":"hello"}]}`
		call   = `{"role":"model","parts":[{"functionCall":{"name":"f","args":{}}}]}`
		signed = `{"role":"MODEL","parts":{"function_call":{"name":"f"},"thought_signature":"c2ln"}}`
		result = `{"role":"user","parts":[{"functionResponse":{"name":"f","response":{}}}]}`
		pair   = `{"role":"model","parts":[{"functionCall":{"name":"f"}},{"functionCall":{"name":"g"}}]}`
		back   = `{"parts":[{"functionResponse":{"name":"g","response":{}}},{"functionResponse":{"name":"f","response":{}}}]}`
		recent = `"model":"gemini-3.1-pro",`
	)
	checkRules(t, strict.Gemini, "contents", "", []ruleCase{
		{"a loop", "", list(say, ask, call, result, call, result, ask), ""},
		{"other spellings", "", list(ask, signed, result), recent},
		{"no signature before the last question", "", list(ask, call, result, say, ask, signed, result), recent},
		{"the tail of a cache", "", list(result), `"cachedContent":"c",`},
		{"the model last on an older model", "", list(ask, say), `"model":"gemini-2.5-flash",`},
		{"the model last", "assistant-last", list(ask, say), recent},
		{"no contents", "empty", nil, ""},
		{"no parts", "empty", list(`{"role":"user","parts":[]}`), ""},
		{"an unknown role", "role", list(`{"role":"assistant","parts":[{"text":"x"}]}`), ""},
		{"a call first", "first-role", list(call, result), ""},
		{"a call after the model", "alternation", list(ask, say, call, result), ""},
		{"a call from the user", "part-type", list(strings.Replace(call, "model", "user", 1)), ""},
		{"a result first", "orphan-result", list(result), ""},
		{"too many results", "orphan-result", list(ask, call, back), ""},
		{"too few results", "unanswered-call", list(ask, pair, result), ""},
		{"a call last", "unanswered-call", list(ask, call), ""},
		{"results out of order", "result-order", list(ask, pair, back), ""},
		{"args as a string", "arguments", list(ask, strings.Replace(call, "{}", `"x"`, 1), result), ""},
		{"a response as a string", "required", list(ask, call, strings.Replace(result, "{}", `"x"`, 1)), ""},
		{"no signature", "signature", list(ask, call, result, signed, result), recent},
	})
}

func TestBodyMustBeOneJSONObject(t *testing.T) {
	for _, body := range []string{"", "null", "[]", `{"input":"x"} {}`, `{"input":`, "{\"input\":\"\xff\"}"} {
		assert.Equal(t, "json", ruleOf(t, strict.Validate(strict.OpenAIResponses, []byte(body))), body)
	}
	assert.ErrorContains(t, strict.Validate("other", []byte("{}")), "unknown API")
}

func FuzzValidate(f *testing.F) {
	f.Add(request("messages", `"max_tokens":1,`, user, says("assistant", toolUse("a")), says("user", toolResult("a"))))
	f.Add(`{"input":[{"type":"reasoning"},null],"contents":{"parts":{"functionCall":{}}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		for api := range paths {
			// Anything is either valid or breaks a named rule.
			if err := strict.Validate(api, []byte(body)); err != nil {
				require.NotEmpty(t, ruleOf(t, err))
			}
		}
	})
}
