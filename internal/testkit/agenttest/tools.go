package agenttest

import "github.com/winnow/winnow/internal/testkit/strict"

// Declare gives the agent tools with these names, in place of any that it had.
func (a *Agent) Declare(names ...string) {
	var tools []any
	schema := Object{"type": "object"}
	for _, name := range names {
		tools = append(tools, map[string]Object{
			strict.OpenAIChat:      {"type": "function", "function": Object{"name": name, "parameters": schema}},
			strict.OpenAIResponses: {"type": "function", "name": name, "parameters": schema},
			strict.Anthropic:       {"name": name, "input_schema": schema},
			strict.Gemini:          {"name": name, "parameters": schema},
		}[a.API])
	}
	if a.API == strict.Gemini {
		tools = []any{Object{"functionDeclarations": tools}}
	}
	if a.Fields == nil {
		a.Fields = Object{}
	}
	a.Fields["tools"] = tools
}
