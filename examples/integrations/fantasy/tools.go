package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"charm.land/fantasy"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcpTool is an MCP server's tool as Fantasy calls it.
type mcpTool struct {
	session *mcp.ClientSession
	info    fantasy.ToolInfo
	options fantasy.ProviderOptions
}

func toolsOf(ctx context.Context, session *mcp.ClientSession) (tools []fantasy.AgentTool, err error) {
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		var schema struct {
			Properties map[string]any
			Required   []string
		}
		raw, err := json.Marshal(tool.InputSchema)
		if err == nil {
			err = json.Unmarshal(raw, &schema)
		}
		if err != nil {
			return nil, fmt.Errorf("the schema of %s: %w", tool.Name, err)
		}
		tools = append(tools, &mcpTool{session: session, info: fantasy.ToolInfo{
			Name: tool.Name, Description: tool.Description, Parameters: schema.Properties, Required: schema.Required,
		}})
	}
	return tools, nil
}

func (t *mcpTool) Info() fantasy.ToolInfo                             { return t.info }
func (t *mcpTool) ProviderOptions() fantasy.ProviderOptions           { return t.options }
func (t *mcpTool) SetProviderOptions(options fantasy.ProviderOptions) { t.options = options }

func (t *mcpTool) Run(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	result, err := t.session.CallTool(ctx, &mcp.CallToolParams{Name: call.Name, Arguments: json.RawMessage(call.Input)})
	if err != nil {
		return fantasy.ToolResponse{}, err
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	response := fantasy.NewTextResponse(strings.Join(texts, "\n"))
	response.IsError = result.IsError
	return response, nil
}
