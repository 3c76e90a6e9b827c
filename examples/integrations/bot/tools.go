package main

import (
	"encoding/json"
	"fmt"

	"github.com/openai/openai-go/v3"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
)

// toolTokens is room enough for the definitions.
const toolTokens = 250

func toolDefinitions() ([]openai.ChatCompletionToolUnionParam, error) {
	recall := contextmgr.RecallTool()
	var recallParameters openai.FunctionParameters
	err := json.Unmarshal(recall.Parameters, &recallParameters)
	return []openai.ChatCompletionToolUnionParam{
		openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: logbook.Tool, Description: openai.String(logbook.Description), Parameters: logbook.Parameters(),
		}),
		openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: recall.Name, Description: openai.String(recall.Description), Parameters: recallParameters,
		}),
	}, err
}

// runTools answers a reply's calls. These tools only read, so they can run inside
// an Update, which may be repeated. One with effects should run before it.
func runTools(conv *contextmgr.Conversation, reply contextmgr.Message) (results []contextmgr.Message) {
	for _, call := range reply.Parts {
		if call.Kind != contextmgr.PartToolCall {
			continue
		}
		output := fmt.Sprintf("There is no tool named %q.", call.Name)
		switch call.Name {
		case logbook.Tool:
			output = logbook.Call(call.Text)
		case contextmgr.RecallTool().Name:
			output = conv.Recall(call.Text)
		}
		results = append(results, contextmgr.ToolResult(call.CallID, output))
	}
	return results
}
