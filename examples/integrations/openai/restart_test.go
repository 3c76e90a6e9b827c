package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestALongStreamOutlivesARecallAndARestart(t *testing.T) {
	for api, loop := range map[string]func(context.Context, openai.Client) (string, error){
		strict.OpenAIChat: chatLoop, strict.OpenAIResponses: streamedResponsesLoop,
	} {
		t.Run(api, func(t *testing.T) {
			scripted.Restart(t, &strict.Provider{}, transport.Config{}, func(ctx context.Context, managed *http.Client) (string, error) {
				return loop(ctx, openai.NewClient(option.WithHTTPClient(managed)))
			})
		})
	}
}

// streamedResponsesLoop builds its history from the items as they are streamed,
// and lets the server keep nothing.
func streamedResponsesLoop(ctx context.Context, client openai.Client) (string, error) {
	params := responses.ResponseNewParams{
		Model: model, Instructions: openai.String(logbook.System), Store: openai.Bool(false),
		Tools: []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{Name: logbook.Tool, Parameters: logbook.Parameters()}}},
	}
	history := responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage(logbook.Task, responses.EasyInputMessageRoleUser)}
	for {
		var text string
		var results responses.ResponseInputParam
		params.Input.OfInputItemList = history
		stream := client.Responses.NewStreaming(ctx, params)
		for stream.Next() {
			switch event := stream.Current(); event.Type {
			case "response.output_text.delta":
				text += event.AsResponseOutputTextDelta().Delta
			case "response.output_item.done":
				item := event.AsResponseOutputItemDone().Item
				history = append(history, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.RawJSON())))
				if call := item.AsFunctionCall(); item.Type == "function_call" {
					result := responses.ResponseInputItemParamOfFunctionCallOutput(logbook.Call(call.Arguments))
					result.OfFunctionCallOutput.CallID = openai.String(call.CallID)
					results = append(results, result)
				}
			}
		}
		if err := errors.Join(stream.Err(), stream.Close()); err != nil || len(results) == 0 {
			return text, err
		}
		history = append(history, results...)
	}
}
