// This program runs a tool loop past its window with Ollama's own client. It
// reads OLLAMA_HOST, and needs a model that can call tools.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
)

func main() {
	model := flag.String("model", "qwen3", "a model that the server has")
	stream := flag.Bool("stream", true, "stream the replies")
	flag.Parse()
	answer, err := run(context.Background(), *model, *stream)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func run(ctx context.Context, model string, stream bool) (string, error) {
	// No budget is needed: the window is each request's num_ctx.
	managed, err := transport.New(transport.Config{})
	if err != nil {
		return "", err
	}
	client := api.NewClient(envconfig.Host(), managed.Client())

	properties := api.NewToolPropertiesMap()
	properties.Set("page", api.ToolProperty{Type: api.PropertyType{"integer"}})
	request := &api.ChatRequest{
		Model:    model,
		Stream:   &stream,
		Options:  map[string]any{"num_ctx": logbook.Budget},
		Messages: []api.Message{{Role: "system", Content: logbook.System}, {Role: "user", Content: logbook.Task}},
		Tools: api.Tools{{Type: "function", Function: api.ToolFunction{
			Name: logbook.Tool, Description: logbook.Description,
			Parameters: api.ToolFunctionParameters{Type: "object", Properties: properties},
		}}},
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
}

// ask joins the pieces of a reply.
func ask(ctx context.Context, client *api.Client, request *api.ChatRequest) (whole api.ChatResponse, err error) {
	err = client.Chat(ctx, request, func(piece api.ChatResponse) error {
		piece.Message.Content = whole.Message.Content + piece.Message.Content
		piece.Message.Thinking = whole.Message.Thinking + piece.Message.Thinking
		piece.Message.ToolCalls = append(whole.Message.ToolCalls, piece.Message.ToolCalls...)
		whole = piece
		return nil
	})
	return whole, err
}
