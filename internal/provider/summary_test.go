package provider_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/openaichat"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/summarize"
)

func TestSummaryBodyIsValidAndSaysOnlyWhatWasAsked(t *testing.T) {
	ask := summarize.Request{System: "Summarise.", Prompt: `"}],"tools":["` + "\n<x>", MaxTokens: 99}
	for _, api := range agenttest.APIs {
		agent := agenttest.Agent{API: api, Stream: true, Fields: agenttest.Object{"tools": []any{}, "user": "u1"}}
		agent.AddUser("Hello.")
		like, err := provider.ParseRequest(cleaner(api).Request.Provider, string(agent.Body()))
		require.NoError(t, err)
		body := like.SummaryRequest(ask.System, ask.Prompt, ask.MaxTokens, provider.SummaryForm{}).Body()
		require.NoError(t, strict.Validate(api, body))
		got, err := provider.ParseRequest(like.Provider, string(body))
		require.NoError(t, err)
		require.Len(t, got.Messages, 2)
		assert.Equal(t, ask, summarize.Request{System: got.Messages[0].Text(), Prompt: got.Messages[1].Text(), MaxTokens: got.MaxOutput})
		assert.False(t, got.Stream)
		assert.Empty(t, got.Field("tools").Raw())
		assert.Equal(t, `"u1"`, got.Field("user").Raw())
	}
}

func TestSummaryUsesTheOutputLimitThatTheServerKnows(t *testing.T) {
	for fields, want := range map[string]string{
		`"model":"gpt-5"`: "max_completion_tokens", `"model":"o3"`: "max_completion_tokens", `"model":"llama3"`: "max_tokens",
		`"model":"ft:o4-mini-2025-04-16:acme::9xY"`: "max_completion_tokens", `"model":"ft:gpt-4o:acme::9xY"`: "max_tokens",
		`"model":"my-deployment","max_completion_tokens":5`: "max_completion_tokens",
	} {
		like, err := provider.ParseRequest(openaichat.API{}, `{"messages":[],`+fields+`}`)
		require.NoError(t, err)
		assert.Contains(t, string(like.SummaryRequest("", "", 9, provider.SummaryForm{}).Body()), `"`+want+`":9`)
	}
}

func summaryOf(t *testing.T, api, body string, form provider.SummaryForm) *provider.SummaryDraft {
	like, err := provider.ParseRequest(cleaner(api).Request.Provider, body)
	require.NoError(t, err)
	return like.SummaryRequest("S", "P", 99, form)
}

func TestSummaryKeepsThinkingAndLosesTheFormOfTheReply(t *testing.T) {
	for _, c := range []struct{ api, request, want string }{
		{
			strict.Anthropic,
			`{"messages":[],"max_tokens":5000,"thinking":{"type":"enabled","budget_tokens":2000},"output_config":{"effort":"low","format":{}},"tool_choice":{},"mcp_servers":[]}`,
			`{"system":"S","messages":[{"role":"user","content":"P"}],"max_tokens":2099,"thinking":{"type":"enabled","budget_tokens":2000},"output_config":{"effort":"low"}}`,
		},
		{
			strict.Gemini,
			`{"contents":[],"system_instruction":{},"tool_config":{},"generation_config":{"max_output_tokens":5,"response_schema":{},"thinking_config":{"thinking_budget":-1}}}`,
			`{"systemInstruction":{"parts":[{"text":"S"}]},"contents":[{"role":"user","parts":[{"text":"P"}]}],"generation_config":{"maxOutputTokens":99,"thinking_config":{"thinking_budget":-1}}}`,
		},
		{
			strict.OpenAIResponses,
			`{"input":[],"store":true,"background":true,"reasoning":{"effort":"low"},"text":{"format":{},"verbosity":"low"},"tools":[],"parallel_tool_calls":true}`,
			`{"instructions":"S","input":[{"type":"message","role":"user","content":"P"}],"max_output_tokens":99,"store":false,"reasoning":{"effort":"low"},"text":{"verbosity":"low"}}`,
		},
		{
			strict.OpenAIChat,
			`{"messages":[],"n":3,"stop":["."],"response_format":{},"stream":true,"stream_options":{},"chat_template_kwargs":{"enable_thinking":false}}`,
			`{"messages":[{"role":"system","content":"S"},{"role":"user","content":"P"}],"max_tokens":99,"chat_template_kwargs":{"enable_thinking":false}}`,
		},
	} {
		assert.JSONEq(t, c.want, string(summaryOf(t, c.api, c.request, provider.SummaryForm{}).Body()))
	}
}

func TestSummaryIsAmendedAsTheErrorSuggests(t *testing.T) {
	draft := summaryOf(t, strict.OpenAIChat, `{"model":"m","messages":[],"tool_stream":true,"thinking":{},"store":false}`, provider.SummaryForm{})
	for message, want := range map[string]provider.SummaryForm{
		"Stream must be set to true":                {Stream: true},
		"tool_stream needs tools":                   {Without: []string{"tool_stream"}},
		"Unsupported parameter: 'max_tokens'":       {Without: []string{"max_tokens"}},
		"max_tokens must exceed the thinking limit": {Without: []string{"thinking"}},
		"System role not supported":                 {NoSystem: true},
		"The model does not take store":             {Stream: true},
	} {
		form, ok := draft.Amend(saying(message), true)
		assert.True(t, ok, message)
		assert.Equal(t, want, form, message)
	}
}

func FuzzSummaryRequest(f *testing.F) {
	f.Add(uint8(3), `{"contents":[],"generation_config":{"topK":1},"a.b":1}`, "Unknown name top_k")
	f.Add(uint8(0), `{"messages":[],"n":1,"n":2,"prompt_cache_retention":"1h"}`, `{"error":{"param":"max_tokens"}}`)
	f.Fuzz(func(t *testing.T, which uint8, body, failure string) {
		p := cleaner(agenttest.APIs[int(which)%len(agenttest.APIs)]).Request.Provider
		like, err := provider.ParseRequest(p, body)
		if err != nil {
			return
		}
		assert.GreaterOrEqual(t, like.CacheLife(), time.Duration(0))
		_, _ = provider.TooBulky(400, failure), provider.StoppedByWindow(p, failure)
		form, _ := like.SummaryRequest("S", "P", 9, provider.SummaryForm{}).Amend(failure, true)
		asked, err := provider.ParseRequest(p, string(like.SummaryRequest("S", "P", 9, form).Body()))
		require.NoError(t, err)
		assert.Contains(t, asked.Messages[len(asked.Messages)-1].Text(), "P")
	})
}
