package wire_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/summarize"
)

func TestAClientRunsAToolLoopOnEveryAPI(t *testing.T) {
	for _, client := range []wire.Client{
		{API: wire.OpenAIChat, URL: "/v1/chat/completions", Settings: `{"model":"gpt-4o"}`},
		{API: wire.OpenAIResponses, URL: "/v1/responses", Settings: `{"model":"gpt-4o"}`},
		{API: wire.Anthropic, URL: "/v1/messages", Settings: `{"model":"claude-opus-5-5","max_tokens":4000,"thinking":{"type":"adaptive"}}`},
		{API: wire.Gemini, URL: "/v1beta/models/gemini-3-pro-preview:generateContent"},
		{API: wire.Ollama, URL: "/api/chat", Settings: `{"model":"qwen3","stream":false}`},
		{API: wire.BedrockConverse, URL: "/model/anthropic.claude-opus-4-5/converse"},
	} {
		t.Run(string(client.API), func(t *testing.T) {
			fake := &strict.Provider{BindThinking: client.API == wire.Anthropic, Reply: func(r strict.Request) strict.Reply {
				assert.Equal(t, "key", r.Header.Get("X-Key"))
				if !strings.Contains(string(r.Body), "Looks it up.") {
					return strict.Reply{Text: "A summary."}
				}
				return strict.Reply{Thinking: "Hmm.", Calls: []strict.Call{{Name: "look", Arguments: `{"q":"a"}`}}}
			}}
			server := httptest.NewServer(fake)
			defer server.Close()
			client.URL, client.Header = server.URL+client.URL, http.Header{"X-Key": {"key"}}
			client.Tools = []contextmgr.Tool{{Name: "look", Description: "Looks it up.", Parameters: []byte(`{"type":"object","properties":{"q":{"type":"string"}}}`)}}

			conv, err := contextmgr.New(contextmgr.Config{Budget: 3000})
			require.NoError(t, err)
			next := []contextmgr.Message{contextmgr.System("Be brief."), contextmgr.User("Look.")}
			for range 12 {
				_, err := conv.Add(next...)
				require.NoError(t, err)
				view, err := conv.Fit(t.Context())
				require.NoError(t, err)
				reply, err := client.Ask(t.Context(), view)
				require.NoError(t, err)
				assert.Positive(t, reply.InputTokens)
				shown, err := conv.AddReply(reply.Message)
				require.NoError(t, err)
				require.Len(t, shown.Calls(), 1)
				next = []contextmgr.Message{contextmgr.ToolResult(shown.Calls()[0].CallID, strings.Repeat("Some words. ", 150))}
			}
			assert.NotEmpty(t, conv.Edits())

			summary, err := client.Complete(t.Context(), summarize.Request{System: "Summarise.", Prompt: "Text.", MaxTokens: 77})
			require.NoError(t, err)
			assert.Equal(t, "A summary.", summary.Text)
			assert.Empty(t, fake.Violations())
		})
	}
}

func TestAClientNamesItsMistakes(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "bad key", http.StatusUnauthorized) }))
	defer server.Close()
	recall := []contextmgr.Tool{contextmgr.RecallTool()}
	for _, tc := range []struct {
		client wire.Client
		want   string
	}{
		{wire.Client{API: "made-up", URL: server.URL}, "made-up"},
		{wire.Client{API: wire.OpenAIChat, URL: "/v1/chat/completions"}, "Client.URL"},
		{wire.Client{API: wire.OpenAIChat, URL: server.URL, Settings: `{"model"`}, "Client.Settings"},
		{wire.Client{API: wire.OpenAIChat, URL: server.URL, Settings: `[]`}, "a JSON object"},
		{wire.Client{API: wire.OpenAIChat, URL: server.URL, Settings: `{"messages":[]}`}, "no messages"},
		{wire.Client{API: wire.Anthropic, URL: server.URL, Settings: `{"system":"Hi"}`}, "system prompt"},
		{wire.Client{API: wire.OpenAIChat, URL: server.URL, Settings: `{"stream":true}`}, "stream"},
		{wire.Client{API: wire.Ollama, URL: server.URL}, "stream"},
		{wire.Client{API: wire.Gemini, URL: server.URL + "/v1beta/models/m:streamGenerateContent"}, "stream"},
		{wire.Client{API: wire.OpenAIChat, URL: server.URL, Tools: []contextmgr.Tool{{Name: "f"}}}, `"f" needs`},
		{wire.Client{API: wire.OpenAIChat, URL: server.URL, Tools: recall, Settings: `{"tools":[]}`}, "both"},
	} {
		assert.ErrorContains(t, tc.client.Validate(), tc.want)
		_, err := tc.client.Ask(t.Context(), contextmgr.View{})
		assert.ErrorContains(t, err, tc.want)
	}
	_, err := (&wire.Client{API: wire.OpenAIChat, URL: server.URL}).Ask(t.Context(), contextmgr.View{})
	assert.ErrorContains(t, err, "401 Unauthorized: bad key")
}
