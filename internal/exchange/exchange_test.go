package exchange_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/exchange"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/summarize"
)

func TestFindRoute(t *testing.T) {
	for path, want := range map[string]exchange.Route{
		"/openai/deployments/d/chat/completions?api-version=1": {API: wire.OpenAIChat},
		"/v1/responses/":         {API: wire.OpenAIResponses},
		"/v1/messages?beta=true": {API: wire.Anthropic},
		"/v1/publishers/anthropic/models/claude@1:streamRawPredict": {API: wire.Anthropic, Model: "claude@1"},
		"/v1beta/models/g:generateContent":                          {API: wire.Gemini, Model: "g"},
		"/v1beta/models/g:streamGenerateContent?alt=sse":            {API: wire.Gemini, Model: "g"},
		"/v1beta/models/g:streamGenerateContent":                    {API: wire.Gemini, Model: "g", Unreadable: true},

		"/v1/messages/count_tokens": {}, "/v1/threads/t/messages": {}, "/v1/responses/compact": {}, "": {},
		"/v1beta/models/g:countTokens": {}, "/v1/publishers/anthropic/models/count-tokens:rawPredict": {},
	} {
		u, err := url.Parse(path)
		require.NoError(t, err)
		got, ok := exchange.FindRoute(u)
		assert.Equal(t, want, got, path)
		assert.Equal(t, want.API != "", ok, path)
	}
}

func TestUnstreamedKeepsTheKey(t *testing.T) {
	u, err := url.Parse("https://host/v1beta/models/g:streamGenerateContent?alt=sse&key=k")
	require.NoError(t, err)
	assert.Equal(t, "https://host/v1beta/models/g:generateContent?key=k", exchange.Unstreamed(u).String())
}

func TestCleanKeepsOtherBytes(t *testing.T) {
	withBlock := func(body string) []byte {
		quoted := rawjson.Quote(block)
		return []byte(strings.ReplaceAll(body, "BLOCK", quoted[1:len(quoted)-1]))
	}
	for _, c := range []struct{ api, body, want string }{
		{strict.OpenAIChat, `{"n": 12345678901234567890, "choices":[{"message":{"content":"Hi.\nBLOCK", "x":"\u00e9"}}]}`,
			`{"n": 12345678901234567890, "choices":[{"message":{"content":"Hi.", "x":"\u00e9"}}]}`},
		{strict.Anthropic, `{"content":[{"type":"thinking","thinking":"BLOCK"},{"type":"text","text":"BLOCK"}]}`,
			`{"content":[{"type":"thinking","thinking":"BLOCK"}]}`},
		{strict.Gemini, `{"candidates":[{"content":{"parts":[{"text":"BLOCK","thoughtSignature":"s"}]}}]}`,
			`{"candidates":[{"content":{"parts":[{"text":"","thoughtSignature":"s"}]}}]}`},
		{strict.OpenAIResponses, `{"instructions":"Write BLOCK","output":[],"output_text":"Hi.\nBLOCK"}`,
			`{"instructions":null,"output":[],"output_text":"Hi."}`},
	} {
		assert.Equal(t, string(withBlock(c.want)), string(cleaner(c.api).Clean(withBlock(c.body))))
		assert.Equal(t, withBlock(c.body), exchange.Cleaner{API: wire.API(c.api)}.Clean(withBlock(c.body)))
	}
}

func TestSummaryBodyIsValidAndSaysOnlyWhatWasAsked(t *testing.T) {
	ask := summarize.Request{System: "Summarise.", Prompt: `"}],"tools":["` + "\n<x>", MaxTokens: 99}
	for _, api := range agenttest.APIs {
		agent := agenttest.Agent{API: api, Stream: true, Fields: agenttest.Object{"tools": []any{}, "user": "u1"}}
		agent.AddUser("Hello.")
		like, err := wire.ParseRequest(wire.API(api), agent.Body())
		require.NoError(t, err)
		body := exchange.SummaryBody(like, ask)
		require.NoError(t, strict.Validate(api, body))
		got, err := wire.ParseRequest(wire.API(api), body)
		require.NoError(t, err)
		require.Len(t, got.Messages, 2)
		assert.Equal(t, ask, summarize.Request{System: got.Messages[0].Text(), Prompt: got.Messages[1].Text(), MaxTokens: got.MaxOutput})
		assert.False(t, got.Stream)
		assert.Nil(t, got.Field("tools"))
		assert.Equal(t, `"u1"`, string(got.Field("user")))
	}
}

func TestSummaryUsesTheOutputLimitThatTheServerKnows(t *testing.T) {
	for fields, want := range map[string]string{
		`"model":"gpt-5"`: "max_completion_tokens", `"model":"o3"`: "max_completion_tokens", `"model":"llama3"`: "max_tokens",
		`"model":"my-deployment","max_completion_tokens":5`: "max_completion_tokens",
	} {
		like, err := wire.ParseRequest(wire.OpenAIChat, []byte(`{"messages":[],`+fields+`}`))
		require.NoError(t, err)
		assert.Contains(t, string(exchange.SummaryBody(like, summarize.Request{MaxTokens: 9})), `"`+want+`":9`)
	}
}
