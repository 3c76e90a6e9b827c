package main

import (
	"context"
	"net/http"
	"testing"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestALongStreamOutlivesARecallAndARestart(t *testing.T) {
	scripted.Restart(t, &strict.Provider{}, transport.Config{}, func(ctx context.Context, managed *http.Client) (string, error) {
		client := api.NewClient(envconfig.Host(), managed)
		request := &api.ChatRequest{
			Model:    "qwen3",
			Options:  map[string]any{"num_ctx": logbook.Budget},
			Messages: []api.Message{{Role: "system", Content: logbook.System}, {Role: "user", Content: logbook.Task}},
			Tools:    api.Tools{{Type: "function", Function: api.ToolFunction{Name: logbook.Tool}}},
		}
		for {
			reply, err := ask(ctx, client, request)
			if err != nil || len(reply.Message.ToolCalls) == 0 {
				return reply.Message.Content, err
			}
			request.Messages = append(request.Messages, reply.Message)
			for _, call := range reply.Message.ToolCalls {
				output := logbook.Call(call.Function.Arguments.String())
				request.Messages = append(request.Messages, api.Message{Role: "tool", ToolName: call.Function.Name, ToolCallID: call.ID, Content: output})
			}
		}
	})
}
