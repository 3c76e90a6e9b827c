package provider_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/wire"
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
		body := like.SummaryBody(ask.System, ask.Prompt, ask.MaxTokens)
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
		`"model":"ft:o4-mini-2025-04-16:acme::9xY"`: "max_completion_tokens", `"model":"ft:gpt-4o:acme::9xY"`: "max_tokens",
		`"model":"my-deployment","max_completion_tokens":5`: "max_completion_tokens",
	} {
		like, err := provider.ParseRequest(openaichat.API{}, `{"messages":[],`+fields+`}`)
		require.NoError(t, err)
		assert.Contains(t, string(like.SummaryBody("", "", 9)), `"`+want+`":9`)
	}
}
