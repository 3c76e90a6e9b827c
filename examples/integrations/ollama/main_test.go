package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func bothWays(t *testing.T, test func(t *testing.T, stream bool)) {
	for _, stream := range []bool{false, true} {
		t.Run(fmt.Sprint("streamed=", stream), func(t *testing.T) { test(t, stream) })
	}
}

func TestToolLoopPastTheWindow(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		provider := &strict.Provider{}
		scripted.Run(t, provider, func(ctx context.Context) (string, error) { return run(ctx, "qwen3", stream) })
		assert.Empty(t, provider.Violations())
	})
}

func TestTheClientReadsAReplyThatSpansARecall(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		scripted.Recall(t, func(managed *http.Client, history []string) scripted.Heard {
			request := &api.ChatRequest{Model: "qwen3", Stream: &stream, Tools: api.Tools{{Type: "function", Function: api.ToolFunction{Name: "read"}}}}
			for i, text := range history {
				request.Messages = append(request.Messages, api.Message{Role: []string{"user", "assistant"}[i%2], Content: text})
			}
			reply, err := ask(t.Context(), api.NewClient(envconfig.Host(), managed), request)
			require.NoError(t, err)
			assert.True(t, reply.Done)
			heard := scripted.Heard{Text: reply.Message.Content, InputTokens: reply.PromptEvalCount}
			for _, call := range reply.Message.ToolCalls {
				heard.Calls = append(heard.Calls, call.Function.Name)
			}
			return heard
		})
	})
}

// askFake sends a system prompt and a greeting to a fake, in memory.
func askFake(t *testing.T, provider *strict.Provider, stream bool, system string) error {
	scripted.PointSDKsAt(t, "http://provider.invalid")
	managed, err := transport.New(transport.Config{Base: provider, Budget: 2000, Eager: true})
	require.NoError(t, err)
	_, err = ask(t.Context(), api.NewClient(&url.URL{Scheme: "http", Host: "provider.invalid"}, managed.Client()), &api.ChatRequest{
		Model: "qwen3", Stream: &stream,
		Messages: []api.Message{{Role: "system", Content: system}, {Role: "user", Content: "Hello."}},
	})
	return err
}

func TestTheClientReadsWinnowsRefusal(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		provider := &strict.Provider{}
		var refusal api.StatusError
		require.ErrorAs(t, askFake(t, provider, stream, strings.Repeat("Mind the rules. ", 2000)), &refusal)
		assert.Equal(t, http.StatusBadRequest, refusal.StatusCode)
		assert.Contains(t, refusal.ErrorMessage, "system prompt")
		assert.NotContains(t, refusal.ErrorMessage, "{", "the client gives the raw line when it cannot read it")
		assert.Empty(t, provider.Requests())
	})
}

func TestTheClientReadsAFailureInASecondRound(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		err := askFake(t, &strict.Provider{Reply: func(r strict.Request) strict.Reply {
			if r.Number == 1 { // A reply of markup alone is asked for again.
				return strict.Reply{Thinking: "Hm.", Text: "<prune_suggestions></prune_suggestions>"}
			}
			return strict.Reply{Status: http.StatusServiceUnavailable, Body: `{"error":"server busy"}`}
		}}, stream, "Be brief.")
		require.ErrorContains(t, err, "server busy")
		assert.NotContains(t, err.Error(), "{")
	})
}
