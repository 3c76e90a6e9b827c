package agenttest

import (
	"encoding/json"
	"slices"

	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// Declare gives the agent tools with these names, in place of any that it had.
func (a *Agent) Declare(names ...string) {
	var tools []corpus.Tool
	for _, name := range names {
		tools = append(tools, corpus.Tool{Name: name, InputSchema: []byte(`{"type":"object"}`)})
	}
	a.Define(tools...)
}

// Define is Declare for whole definitions.
func (a *Agent) Define(definitions ...corpus.Tool) {
	if a.Fields == nil {
		a.Fields = Object{}
	}
	var tools []any
	for _, d := range definitions {
		tool := Object{"name": d.Name}
		if d.Description != "" {
			tool["description"] = d.Description
		}
		var schema Object
		_ = json.Unmarshal(d.InputSchema, &schema)
		switch a.API {
		case strict.Anthropic:
			tool["input_schema"] = schema
		case strict.BedrockConverse:
			tool["inputSchema"] = Object{"json": schema}
			tool = Object{"toolSpec": tool}
		case strict.Gemini:
			tool["parameters"] = schema
		case strict.OpenAIResponses:
			tool["type"], tool["parameters"] = "function", schema
		default:
			tool["parameters"] = schema
			tool = Object{"type": "function", "function": tool}
		}
		tools = append(tools, tool)
	}
	switch a.API {
	case strict.BedrockConverse:
		a.Fields["toolConfig"] = Object{"tools": tools}
	case strict.Gemini:
		a.Fields["tools"] = []any{Object{"functionDeclarations": tools}}
	default:
		a.Fields["tools"] = tools
	}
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
