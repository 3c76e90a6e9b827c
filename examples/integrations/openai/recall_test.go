package main

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/examples/integrations/internal/scripted"
)

func TestChatAccumulatesAReplyThatSpansARecall(t *testing.T) {
	scripted.Recall(t, func(managed *http.Client, history []string) (heard scripted.Heard) {
		params := openai.ChatCompletionNewParams{
			Model:         "gpt-5",
			Tools:         []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "read"})},
			StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
		}
		for i, text := range history {
			params.Messages = append(params.Messages, []openai.ChatCompletionMessageParamUnion{openai.UserMessage(text), openai.AssistantMessage(text)}[i%2])
		}
		client := openai.NewClient(option.WithHTTPClient(managed))
		stream := client.Chat.Completions.NewStreaming(t.Context(), params)
		defer stream.Close()
		var reply openai.ChatCompletionAccumulator
		for stream.Next() {
			require.True(t, reply.AddChunk(stream.Current()))
		}
		require.NoError(t, stream.Err())
		heard.Text, heard.InputTokens = reply.Choices[0].Message.Content, int(reply.Usage.PromptTokens)
		for _, call := range reply.Choices[0].Message.ToolCalls {
			heard.Calls = append(heard.Calls, call.Function.Name)
		}
		return heard
	})
}

func TestResponsesAccumulatesAReplyThatSpansARecall(t *testing.T) {
	scripted.Recall(t, func(managed *http.Client, history []string) (heard scripted.Heard) {
		params := responses.ResponseNewParams{Model: "gpt-5", Tools: []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{Name: "read"}}}}
		for i, text := range history {
			role := []responses.EasyInputMessageRole{responses.EasyInputMessageRoleUser, responses.EasyInputMessageRoleAssistant}[i%2]
			params.Input.OfInputItemList = append(params.Input.OfInputItemList, responses.ResponseInputItemParamOfMessage(text, role))
		}
		client := openai.NewClient(option.WithHTTPClient(managed))
		stream := client.Responses.NewStreaming(t.Context(), params)
		defer stream.Close()
		var accumulator responses.ResponseAccumulator
		for stream.Next() {
			var event responses.ResponsesServerEventUnion
			require.NoError(t, json.Unmarshal([]byte(stream.Current().RawJSON()), &event))
			require.NoError(t, accumulator.AddEvent(event))
		}
		require.NoError(t, stream.Err())
		reply, err := accumulator.ReconstructedResponse()
		require.NoError(t, err)
		require.Equal(t, reply.OutputText(), accumulator.Snapshot().OutputText())
		heard.Text, heard.InputTokens = reply.OutputText(), int(reply.Usage.InputTokens)
		for _, item := range reply.Output {
			if item.Type == "function_call" {
				heard.Calls = append(heard.Calls, item.Name)
			}
		}
		return heard
	})
}
