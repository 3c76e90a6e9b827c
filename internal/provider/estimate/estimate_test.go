package estimate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/tokenizer"
)

func parse(api, body string) (*provider.Request, error) {
	p, err := apis.Named(api)
	if err != nil {
		return nil, err
	}
	return provider.ParseRequest(p, body)
}

func price(tb testing.TB, api wire.API, body string) (*provider.Request, estimate.Request) {
	tb.Helper()
	req, err := parse(string(api), body)
	require.NoError(tb, err)
	model, _ := tokenizer.Lookup(req.Model)
	return req, req.Estimate(model.Tokenizer)
}

func total(tb testing.TB, api wire.API, body string) int {
	tb.Helper()
	req, prices := price(tb, api, body)
	return prices.Total(req.Messages)
}

// shape is a request in which SCHEMA, ARGS and RESULT stand for text.
type shape struct {
	api         wire.API
	model, body string
}

func shapes() []shape {
	const parameters = `{"type":"object","properties":{"q":{"type":"array","items":{"type":"object","properties":{"r":{"type":"string","description":"SCHEMA"}}}}}}`
	const chat = `"tools":[{"type":"function","function":{"name":"f","parameters":` + parameters + `}}],"messages":[{"role":"user","content":"Hi"},
		{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":"{\"q\":\"ARGS\"}"}}]},
		{"role":"tool","tool_call_id":"1","content":"RESULT"}]`
	return []shape{
		{wire.OpenAIChat, "gpt-4o", chat},
		{wire.OpenAIChat, "made-up-9", chat},
		{wire.OpenAIChat, "anthropic/claude-sonnet-4.5", chat},
		{wire.OpenAIResponses, "gpt-5.5", `"tools":[{"type":"function","name":"f","parameters":` + parameters + `}],"input":[{"role":"user","content":"Hi"},
			{"type":"function_call","call_id":"1","name":"f","arguments":"{\"q\":\"ARGS\"}"},{"type":"function_call_output","call_id":"1","output":"RESULT"}]`},
		{wire.Anthropic, "claude-opus-4-6", `"tools":[{"name":"f","input_schema":` + parameters + `}],"messages":[{"role":"user","content":"Hi"},
			{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"f","input":{"q":"ARGS"}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"RESULT"}]}]`},
		{wire.Gemini, "", `"tools":{"function_declarations":[{"name":"f","parameters":` + parameters + `}]},"contents":[{"parts":[{"text":"Hi"}]},
			{"role":"model","parts":[{"functionCall":{"name":"f","args":{"q":"ARGS"}}}]},
			{"parts":[{"functionResponse":{"name":"f","response":{"output":"RESULT"}}}]}]`},
	}
}

func (s shape) request() string { return fmt.Sprintf(`{"model":%q,%s}`, s.model, s.body) }

func TestEverythingSentIsCounted(t *testing.T) {
	words := strings.Repeat(" cat", 300)
	for _, s := range shapes() {
		for _, place := range []string{"SCHEMA", "ARGS", "RESULT"} {
			rise := total(t, s.api, strings.Replace(s.request(), place, place+words, 1)) - total(t, s.api, s.request())
			assert.InDelta(t, 300, rise, 2, "%s %s %s", s.api, s.model, place)
		}
	}
}

func TestResponseSchemasAreCounted(t *testing.T) {
	schema := `{"type":"string","description":"` + strings.Repeat(" cat", 300) + `"}`
	for api, body := range map[wire.API]string{
		wire.OpenAIChat:      `{"model":"gpt-4o","messages":[],"response_format":{"type":"json_schema","json_schema":{"schema":%s}}}`,
		wire.OpenAIResponses: `{"model":"gpt-5","input":[],"text":{"format":{"type":"json_schema","schema":%s}}}`,
		wire.Anthropic:       `{"model":"claude-opus-4-6","messages":[],"output_config":{"format":{"schema":%s}}}`,
	} {
		_, prices := price(t, api, fmt.Sprintf(body, schema))
		assert.Greater(t, prices.ToolTokens, 300, api)
	}
}

func TestLayoutAndEscapesCostNothing(t *testing.T) {
	for _, s := range shapes() {
		plain := strings.Replace(s.request(), "SCHEMA", "<a> & <b>", 1)
		escaped, err := json.MarshalIndent(json.RawMessage(plain), "", "    ")
		require.NoError(t, err)
		require.Contains(t, string(escaped), `\u003c`)
		assert.Equal(t, total(t, s.api, plain), total(t, s.api, string(escaped)), s.model)
	}
}

func TestASpeakersNameIsCounted(t *testing.T) {
	assert.Equal(t, 3+4+1+2, total(t, wire.OpenAIChat, `{"model":"gpt-4o","messages":[{"role":"user","name":"admin","content":"Hi"}]}`))
}

func TestClaudesToolPrompt(t *testing.T) {
	tools := func(fields string) int {
		_, prices := price(t, wire.Anthropic, `{"model":"claude-sonnet-4-6","messages":[],`+fields+`}`)
		return prices.ToolTokens
	}
	const one = `"tools":[{"name":"f","input_schema":{}}]`
	assert.Zero(t, tools(`"tools":[]`))
	assert.InDelta(t, 497, tools(one), 25)
	assert.InDelta(t, 589, tools(one+`,"tool_choice":{"type":"any"}`), 25)
	assert.Equal(t, tools(one), tools(`"tools":[{"name":"f","input_schema":{}},{"name":"g","defer_loading":true}]`))
}

func TestReasoning(t *testing.T) {
	const call, answer = `{"type":"tool_use","id":"1","name":"f","input":{}}`, `{"type":"text","text":"Done."}`
	words, signature := strings.Repeat(" cat", 1000), strings.Repeat("AAAA", 1400)
	cost := func(model, block, then string) int {
		const body = `{"model":%q,"messages":[{"role":"assistant","content":[%s]}]}`
		return total(t, wire.Anthropic, fmt.Sprintf(body, model, block+","+then)) - total(t, wire.Anthropic, fmt.Sprintf(body, model, then))
	}
	for name, block := range map[string]string{
		"shown":      `{"type":"thinking","thinking":"` + words + `","signature":"` + signature + `"}`,
		"summarised": `{"type":"thinking","thinking":"Cats.","signature":"` + signature + `"}`,
		"redacted":   `{"type":"redacted_thinking","data":"` + signature + `"}`,
	} {
		assert.InEpsilon(t, 1000, cost("claude-opus-4-5", block, answer), 0.1, name)
		assert.InEpsilon(t, 1000, cost("claude-haiku-4-5", block, call), 0.1, name)
		assert.Zero(t, cost("claude-haiku-4-5", block, answer), name)
	}

	responses := `{"model":%q,"input":[{"type":"reasoning","summary":[],"encrypted_content":"` + signature + `"},{"role":"assistant","content":"Done."}]}`
	assert.Less(t, total(t, wire.OpenAIResponses, fmt.Sprintf(responses, "gpt-5.5")), 20)
	assert.Greater(t, total(t, wire.OpenAIResponses, fmt.Sprintf(responses, "gpt-5.6")), 600)
}

func TestAnArgumentNamedSignatureIsNotReasoning(t *testing.T) {
	body := `{"contents":[{"role":"model","parts":[{"thoughtSignature":"AAAA","functionCall":{"name":"f","args":{%q:"` + strings.Repeat(" cat", 1000) + `"}}}]}]}`
	assert.InDelta(t, total(t, wire.Gemini, fmt.Sprintf(body, "text")), total(t, wire.Gemini, fmt.Sprintf(body, "signature")), 2)
}

func TestBase64IsNotText(t *testing.T) {
	image := func(size int) int {
		const header = "R0lGODlhAAIAAgAAAAAA" // a GIF of 512 × 512
		return total(t, wire.OpenAIChat, `{"model":"gpt-4o","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/gif;base64,`+
			header+strings.Repeat("AAAA", size/3)+`"}}]}]}`)
	}
	assert.Equal(t, 3+4+85+170, image(10_000))
	assert.Equal(t, image(10_000), image(400_000))
}

func TestTheTokenizersNatureShows(t *testing.T) {
	type full interface {
		Estimated() bool
		CountMedia(contextmgr.Media) int
	}
	req, exact := price(t, wire.OpenAIChat, `{"model":"gpt-4o","messages":[]}`)
	_, unknown := price(t, wire.OpenAIChat, `{"model":"made-up-9","messages":[]}`)
	assert.False(t, full(exact.Tokenizer).Estimated())
	assert.True(t, full(unknown.Tokenizer).Estimated())

	bare := req.Estimate(contextmgr.TokenizerFunc(func(text string) int { return len(text) }))
	assert.Equal(t, 3+4+5, bare.Total([]contextmgr.Message{contextmgr.User("Hello")}))
	assert.Positive(t, full(bare.Tokenizer).CountMedia(contextmgr.Media{Type: "image"}))
}

func FuzzFor(f *testing.F) {
	for _, s := range shapes() {
		f.Add(string(s.api), s.request())
	}
	f.Fuzz(func(t *testing.T, api, body string) {
		req, err := parse(api, body)
		if err != nil {
			return
		}
		model, _ := tokenizer.Lookup(req.Model)
		prices := req.Estimate(model.Tokenizer)
		require.GreaterOrEqual(t, prices.ToolTokens, 0)
		require.GreaterOrEqual(t, prices.Total(req.Messages), prices.Total(nil)+len(req.Messages))
	})
}

// BenchmarkFor prices 40 tools, beside decoding only those tools.
func BenchmarkFor(b *testing.B) {
	tool := `{"name":"search_files","description":"` + strings.Repeat("Finds the files whose text matches a pattern. ", 10) +
		`","input_schema":{"type":"object","properties":{"pattern":{"type":"string","description":"A regular expression."},"limit":{"type":"integer"}},"required":["pattern"]}}`
	body := []byte(`{"model":"claude-opus-4-6","messages":[],"tools":[` + strings.Repeat(tool+",", 39) + tool + `]}`)
	req, _ := price(b, wire.Anthropic, string(body))
	b.Run("LookupAndFor", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			model, _ := tokenizer.Lookup(req.Model)
			req.Estimate(model.Tokenizer)
		}
	})
	b.Run("json.Unmarshal", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			var decoded any
			require.NoError(b, json.Unmarshal(body, &decoded))
		}
	})
}

func TestADeferredToolIsCountedOnceFound(t *testing.T) {
	for _, found := range []string{
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"tool_reference","tool_name":"NAME"}]}]}`,
		`{"role":"assistant","content":[{"type":"server_tool_use","id":"1"},{"type":"tool_search_tool_result","tool_use_id":"1",
			"content":{"type":"tool_search_tool_search_result","tool_references":[{"type":"tool_reference","tool_name":"NAME"}]}}]}`,
	} {
		count := func(name string) int {
			return total(t, wire.Anthropic, `{"tools":[{"name":"f","defer_loading":true,"description":"`+strings.Repeat("word ", 300)+`"}],
				"messages":[`+strings.Replace(found, "NAME", name, 1)+`]}`)
		}
		assert.Less(t, count("g"), 100)
		assert.Greater(t, count("f"), count("g")+300)
	}
}
