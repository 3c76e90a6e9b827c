package main

import (
	"net/http"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/examples/integrations/internal/scripted"
)

func TestTheSDKAccumulatesAReplyThatSpansARecall(t *testing.T) {
	scripted.Recall(t, func(managed *http.Client, history []string) (heard scripted.Heard) {
		params := anthropic.MessageNewParams{Model: "claude-opus-5-6", MaxTokens: 256, Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: "read"}}}}
		for i, text := range history {
			block := anthropic.NewTextBlock(text)
			params.Messages = append(params.Messages, []anthropic.MessageParam{anthropic.NewUserMessage(block), anthropic.NewAssistantMessage(block)}[i%2])
		}
		client := anthropic.NewClient(option.WithHTTPClient(managed))
		stream := client.Messages.NewStreaming(t.Context(), params)
		defer stream.Close()
		var reply anthropic.Message
		for stream.Next() {
			require.NoError(t, reply.Accumulate(stream.Current()))
		}
		require.NoError(t, stream.Err())
		heard.InputTokens = int(reply.Usage.InputTokens + reply.Usage.CacheReadInputTokens + reply.Usage.CacheCreationInputTokens)
		for _, block := range reply.Content {
			if heard.Text += block.Text; block.Type == "tool_use" {
				heard.Calls = append(heard.Calls, block.Name)
			}
		}
		return heard
	})
}
