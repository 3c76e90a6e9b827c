// Anthropic runs a streamed tool loop, with thinking, past its budget with the
// official Anthropic SDK. It reads ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
)

func main() {
	answer, err := run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func run(ctx context.Context) (string, error) {
	// Claude caches nothing without markers, and Cache has Winnow place them.
	managed, err := transport.New(transport.Config{Budget: logbook.Budget, Cache: true})
	if err != nil {
		return "", err
	}
	client := anthropic.NewClient(option.WithHTTPClient(managed.Client()))
	return loop(ctx, client)
}

func loop(ctx context.Context, client anthropic.Client) (string, error) {
	params := anthropic.MessageNewParams{
		Model:     "claude-sonnet-5-5",
		MaxTokens: 2000,
		Thinking:  anthropic.ThinkingConfigParamUnion{OfAdaptive: &anthropic.ThinkingConfigAdaptiveParam{}},
		System:    []anthropic.TextBlockParam{{Text: logbook.System}},
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(logbook.Task))},
		Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{
			Name:        logbook.Tool,
			Description: anthropic.String(logbook.Description),
			InputSchema: anthropic.ToolInputSchemaParam{Properties: logbook.Parameters()["properties"]},
		}}},
	}
	for {
		reply, err := ask(ctx, client, params)
		if err != nil {
			return "", err
		}
		var text string
		var results []anthropic.ContentBlockParamUnion
		for _, block := range reply.Content {
			text += block.Text
			if block.Type == "tool_use" {
				results = append(results, anthropic.NewToolResultBlock(block.ID, logbook.Call(string(block.Input)), false))
			}
		}
		if len(results) == 0 {
			return text, nil
		}
		params.Messages = append(params.Messages, reply.ToParam(), anthropic.NewUserMessage(results...))
	}
}

func ask(ctx context.Context, client anthropic.Client, params anthropic.MessageNewParams) (anthropic.Message, error) {
	var reply anthropic.Message
	stream := client.Messages.NewStreaming(ctx, params)
	defer stream.Close()
	for stream.Next() {
		if err := reply.Accumulate(stream.Current()); err != nil {
			return reply, err
		}
	}
	return reply, stream.Err()
}
