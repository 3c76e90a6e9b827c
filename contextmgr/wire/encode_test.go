package wire_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const sampleTag = "[msg:001][tokens:1][tally:1]\n"

func encodeView(tb testing.TB, r *wire.Request, msgs ...contextmgr.Message) string {
	tb.Helper()
	body, err := r.Encode(msgs)
	require.NoError(tb, err)
	return string(body)
}

func editable(p contextmgr.Part) bool {
	return !p.Sealed && (p.Kind == contextmgr.PartText || p.Kind == contextmgr.PartToolResult)
}

// withTags puts a tag on each message that can take one.
func withTags(msgs []contextmgr.Message) []contextmgr.Message {
	msgs = slices.Clone(msgs)
	for i := range msgs {
		if at := slices.IndexFunc(msgs[i].Parts, editable); at >= 0 {
			msgs[i] = withText(msgs[i], at, sampleTag+msgs[i].Parts[at].Text)
		}
	}
	return msgs
}

func withText(m contextmgr.Message, part int, text string) contextmgr.Message {
	m.Parts, m.Edited = slices.Clone(m.Parts), true
	m.Parts[part].Text = text
	return m
}

func withoutPart(m contextmgr.Message, part int) contextmgr.Message {
	m.Parts, m.Edited = slices.Delete(slices.Clone(m.Parts), part, part+1), true
	return m
}

func withAdded(m contextmgr.Message, text string) contextmgr.Message {
	m.Parts, m.Edited = append(slices.Clone(m.Parts), contextmgr.Part{Kind: contextmgr.PartText, Text: text}), true
	return m
}

func TestEncodeKeepsBytes(t *testing.T) {
	for api, body := range richBodies {
		require.NoError(t, strict.Validate(string(api), []byte(body)), api)
		r := parseBody(t, api, " "+body+"\n")
		assert.Equal(t, " "+body+"\n", encodeView(t, r, r.Messages...), api)

		view := withTags(r.Messages)
		tagged := encodeView(t, r, view...)
		assert.NoError(t, strict.Validate(string(api), []byte(tagged)), api)
		assert.Equal(t, outline(view), outline(parseBody(t, api, tagged).Messages), api)

		escaped := strings.ReplaceAll(sampleTag, "\n", `\n`)
		untagged := strings.NewReplacer(`"_tag":"`+escaped+`",`, "", `{"type":"input_text","text":"`+escaped+`"},`, "", `{"text":"`+escaped+`"},`, "", escaped, "")
		assert.Equal(t, " "+body+"\n", untagged.Replace(tagged), api)
	}
}

func TestEncodeReadsNativeFromAnotherRequest(t *testing.T) {
	for api, body := range richBodies {
		view := withTags(parseBody(t, api, body).Messages)
		template := parseBody(t, api, `{"messages":[],"input":[],"contents":[]}`)
		assert.Equal(t, outline(view), outline(parseBody(t, api, encodeView(t, template, view...)).Messages), api)
	}
}

func TestEncodeEdits(t *testing.T) {
	type edit = func(contextmgr.Message) contextmgr.Message
	set := func(text string) edit {
		return func(m contextmgr.Message) contextmgr.Message { return withText(m, 0, text) }
	}
	drop := func(part int) edit {
		return func(m contextmgr.Message) contextmgr.Message { return withoutPart(m, part) }
	}
	add := func(m contextmgr.Message) contextmgr.Message { return withAdded(m, "more") }
	const call, image = `{"id":"a","function":{"name":"f","arguments":"{}"}}`, `{"type":"image","source":{"type":"url","url":"u"},"cache_control":{}}`
	for name, c := range map[string]struct {
		api        wire.API
		body, want string
		edits      []edit
	}{
		"instructions join a string": {wire.OpenAIChat,
			`{"messages":[{"role":"system","content":"caf\u00e9"}]}`, `{"messages":[{"role":"system","content":"caf\u00e9\n\nmore"}]}`, []edit{add}},
		"instructions join a system field": {wire.Anthropic,
			`{"system":"s","messages":[]}`, `{"system":"s\n\nmore","messages":[]}`, []edit{add}},
		"instructions follow blocks": {wire.Anthropic,
			`{"system":[{"type":"text","text":"s"}],"messages":[]}`, `{"system":[{"type":"text","text":"s"},{"type":"text","text":"more"}],"messages":[]}`, []edit{add}},
		"instructions follow a lone part": {wire.Gemini,
			`{"system_instruction":{"parts":{"text":"s"}},"contents":[]}`, `{"system_instruction":{"parts":[{"text":"s"},{"text":"more"}]},"contents":[]}`, []edit{add}},
		"instructions follow a configuration item": {wire.OpenAIResponses,
			`{"input":[{"type":"additional_tools"}]}`, `{"input":[{"type":"additional_tools"},{"type":"message","role":"system","content":"more"}]}`, []edit{add}},
		"a string input stays one": {wire.OpenAIResponses, `{"input":"long"}`, `{"input":"cut\n\nmore"}`, []edit{set("cut"), add}},
		"text beside calls becomes null": {wire.OpenAIChat,
			`{"messages":[{"role":"assistant","content":[{"type":"text","text":"x"}],"tool_calls":[` + call + `]}]}`,
			`{"messages":[{"role":"assistant","content":null,"tool_calls":[` + call + `]}]}`, []edit{drop(0)}},
		"an emptied message goes": {wire.Anthropic, `{"messages":[{"role":"assistant","content":"x"}]}`, `{"messages":[]}`, []edit{set(" ")}},
		"an emptied item goes": {wire.OpenAIResponses,
			`{"input":[{"role":"assistant","content":"x"},{"type":"function_call","call_id":"a","arguments":""}]}`,
			`{"input":[{"type":"function_call","call_id":"a","arguments":""}]}`, []edit{drop(0)}},
		"clipped arguments": {wire.Anthropic,
			`{"messages":[{"role":"assistant","content":[{"type":"tool_use","input":{"a":"long"},"id":"a"}]}]}`,
			`{"messages":[{"role":"assistant","content":[{"type":"tool_use","input":{"a":"…"},"id":"a"}]}]}`, []edit{set(`{"a":"…"}`)}},
		"a mask keeps the marker of its image": {wire.Anthropic,
			`{"messages":[{"role":"user","content":[{"type":"tool_result","is_error":true,"content":[{"type":"text","text":"a"},{"type":"text","text":"b"},` + image + `]}]}]}`,
			`{"messages":[{"role":"user","content":[{"type":"tool_result","is_error":true,"content":[{"type":"text","text":"stub"}],"cache_control":{}}]}]}`,
			[]edit{set("stub"), drop(1)}},
		"a masked shell keeps its outcome": {wire.OpenAIResponses,
			`{"input":[{"type":"shell_call_output","call_id":"a","output":[{"stdout":"o","stderr":"e","outcome":1}]}]}`,
			`{"input":[{"type":"shell_call_output","call_id":"a","output":[{"stdout":"stub","stderr":"","outcome":1}]}]}`, []edit{set("stub")}},
		"a tagged response gains a key": {wire.Gemini,
			`{"contents":[{"parts":[{"functionResponse":{"response":{"n":1.0}}}]}]}`,
			`{"contents":[{"parts":[{"functionResponse":{"response":{"_tag":"tag\n","n":1.0}}}]}]}`, []edit{set("tag\n" + `{"n":1.0}`)}},
		"a masked response holds all the text": {wire.Gemini,
			`{"contents":[{"parts":[{"functionResponse":{"response":{"n":1}}}]}]}`,
			`{"contents":[{"parts":[{"functionResponse":{"response":{"output":"stub\n\nmore"}}}]}]}`, []edit{set("stub"), add}},
	} {
		r := parseBody(t, c.api, c.body)
		m := r.Messages[0]
		for _, change := range c.edits {
			m = change(m)
		}
		assert.Equal(t, c.want, encodeView(t, r, m), name)
	}
}

func TestEncodeRefusesWhatItCannotWrite(t *testing.T) {
	r := parseBody(t, wire.Anthropic, richBodies[wire.Anthropic])
	for want, m := range map[string]contextmgr.Message{
		"cannot be altered":             withText(r.Messages[2], 0, "other thinking"),
		"must be an object":             withText(r.Messages[2], 1, "[]"),
		"has no place in Native":        {Native: r.Messages[1].Native, Edited: true, Parts: []contextmgr.Part{contextmgr.ToolCall("a", "f", "{}")}},
		"is not a message of anthropic": {Role: contextmgr.RoleUser, Native: `{"role":"model"}`},
		"needs Native":                  {Role: contextmgr.RoleUser, Parts: []contextmgr.Part{{Kind: contextmgr.PartOpaque}}},
		"unknown role":                  {Role: "bot", Parts: contextmgr.User("hi").Parts},
	} {
		_, err := r.Encode([]contextmgr.Message{m})
		assert.ErrorContains(t, err, want)
	}
	_, err := new(wire.Request).Encode(nil)
	assert.ErrorContains(t, err, "ParseRequest")
}

func TestEncodeWritesMessagesWithNoNative(t *testing.T) {
	question := contextmgr.User("Go.")
	question.Parts = append(question.Parts, contextmgr.Part{Kind: contextmgr.PartMedia, Media: &contextmgr.Media{Type: "image", Ref: "https://example.com/a.png"}})
	msgs := []contextmgr.Message{
		contextmgr.System("Be brief."), question,
		contextmgr.Assistant("On it.", contextmgr.ToolCall("a", "f", `{"x":1}`), contextmgr.ToolCall("b", "g", "")),
		contextmgr.ToolResult("a", "one"), contextmgr.ToolResult("b", "two"), contextmgr.User("Thanks."),
	}
	for api := range richBodies {
		history := map[wire.API]string{wire.OpenAIResponses: "input", wire.Gemini: "contents"}[api]
		template := parseBody(t, api, `{"model":"m","max_tokens":9,`+toolConfig+`,"`+cmp.Or(history, "messages")+`":[]}`)
		msgs, want := slices.Clone(msgs), []string{"Be brief.", "Go.", "https://example.com/a.png", "On it.", `a{"x":1}`, "b{}", "aone", "btwo", "Thanks."}
		if api == wire.Ollama || api == wire.BedrockConverse {
			_, err := template.Encode(msgs)
			require.ErrorContains(t, err, "an image needs Native")
			msgs[1].Parts, want = question.Parts[:1], slices.Delete(want, 2, 3)
		}
		body := encodeView(t, template, msgs...)
		require.NoError(t, strict.Validate(string(api), []byte(body)), body)
		var got []string
		for _, m := range parseBody(t, api, body).Messages {
			for _, p := range m.Parts {
				if p.Media != nil {
					p.Text = p.Media.Ref
				}
				got = append(got, p.CallID+p.Text)
			}
		}
		assert.Equal(t, want, got, api)
	}
}

func TestAnEmptiedMessageStaysAfterItsReasoning(t *testing.T) {
	const body = `{"input":[{"role":"user","content":"Go."},{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"c2ln"},` +
		`{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"markup"}]},` +
		`{"type":"function_call","call_id":"a","name":"f","arguments":"{}"},{"type":"function_call_output","call_id":"a","output":"ok"}]}`
	r := parseBody(t, wire.OpenAIResponses, body)
	m := r.Messages
	for _, emptied := range []contextmgr.Message{withoutPart(m[1], 1), withText(m[1], 1, "")} {
		assert.Equal(t, strings.Replace(body, "markup", "", 1), encodeView(t, r, m[0], emptied, m[2]))
	}
	assert.NotContains(t, encodeView(t, r, m[0], withoutPart(withoutPart(m[1], 1), 0), m[2]), "msg_1")
}

func TestAResultThatWillContinueIsOpen(t *testing.T) {
	r := parseBody(t, wire.Gemini, `{"contents":[{"role":"model","parts":[{"functionCall":{"name":"f"}}]},`+
		`{"role":"user","parts":[{"functionResponse":{"name":"f","response":{},"willContinue":true}}]}]}`)
	assert.True(t, r.Messages[1].Parts[0].Open)
}

func TestAnApprovalIsPairedWithItsRequest(t *testing.T) {
	r := parseBody(t, wire.OpenAIResponses, `{"input":[{"type":"mcp_approval_request","id":"mcpr_1","name":"f","arguments":"{}"},`+
		`{"type":"mcp_approval_response","approval_request_id":"mcpr_1","approve":true}]}`)
	request, answer := r.Messages[0].Parts[0], r.Messages[1].Parts[0]
	assert.Equal(t, []contextmgr.PartKind{contextmgr.PartToolCall, contextmgr.PartToolResult}, []contextmgr.PartKind{request.Kind, answer.Kind})
	assert.Equal(t, []string{"mcpr_1", "mcpr_1"}, []string{request.CallID, answer.CallID})
}
