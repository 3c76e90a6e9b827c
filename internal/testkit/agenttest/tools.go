package agenttest

import (
	"slices"

	"github.com/winnow/winnow/internal/testkit/strict"
)

// Declare gives the agent tools with these names, in place of any that it had.
func (a *Agent) Declare(names ...string) {
	if a.Fields == nil {
		a.Fields = Object{}
	}
	if a.API == strict.BedrockConverse {
		a.Fields["toolConfig"] = toolConfig(names...)
		return
	}
	var tools []any
	schema := Object{"type": "object"}
	for _, name := range names {
		tools = append(tools, map[string]Object{
			strict.OpenAIChat:      {"type": "function", "function": Object{"name": name, "parameters": schema}},
			strict.OpenAIResponses: {"type": "function", "name": name, "parameters": schema},
			strict.Anthropic:       {"name": name, "input_schema": schema},
			strict.Gemini:          {"name": name, "parameters": schema},
			strict.Ollama:          {"type": "function", "function": Object{"name": name, "parameters": schema}},
		}[a.API])
	}
	if a.API == strict.Gemini {
		tools = []any{Object{"functionDeclarations": tools}}
	}
	a.Fields["tools"] = tools
}

func toolConfig(names ...string) Object {
	var tools []any
	for _, name := range names {
		tools = append(tools, Object{"toolSpec": Object{"name": name, "inputSchema": Object{"json": Object{"type": "object"}}}})
	}
	return Object{"tools": tools}
}

// hasCalled says whether a Converse history has calls, which need a tool to be declared.
func (a *Agent) hasCalled() bool {
	return slices.ContainsFunc(a.History, func(message any) bool {
		return slices.ContainsFunc(list(message, "content"), func(block any) bool { return at(block, "toolUse") != nil })
	})
}
