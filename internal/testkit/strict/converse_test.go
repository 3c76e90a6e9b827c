package strict_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestConverseRules(t *testing.T) {
	const (
		text     = `{"text":"hi"}`
		point    = `{"cachePoint":{"type":"default"}}`
		thought  = `{"reasoningContent":{"reasoningText":{"text":"hm","signature":"s"}}}`
		document = `{"document":{"name":"a","format":"txt","source":{"bytes":"aGk="}}}`
		use      = `{"toolUse":{"toolUseId":"a","name":"f","input":{}}}`
		result   = `{"toolResult":{"toolUseId":"a","content":[{"json":{}}]}}`
		spec     = `{"toolSpec":{"name":"f","inputSchema":{"json":{"type":"object"}}}}`
		tools    = `"toolConfig":{"tools":[` + spec + `]},`
	)
	ask, say, call := says("user", text), says("assistant", text), says("assistant", use)
	answer := func(content string) string { return says("user", strings.Replace(result, `{"json":{}}`, content, 1)) }
	marked := says("user", text, point, text, point)
	checkRules(t, strict.BedrockConverse, "messages", "", []ruleCase{
		{"a loop", "", list(says("user", document, text), says("assistant", thought, use, point), says("user", result, point, text)), tools},
		{"a prefill on an older model", "", list(ask, say), `"model":"us.anthropic.claude-sonnet-4-5-20250929-v1:0",`},
		{"a prefill", "assistant-last", list(ask, say), ""},
		{"no messages", "empty", nil, ""},
		{"no content", "empty", list(says("user")), ""},
		{"blank text", "empty", list(says("user", `{"text":" "}`)), ""},
		{"a blank system prompt", "empty", list(ask), `"system":[{"text":""}],`},
		{"content as a string", "type", list(user), ""},
		{"a block in Anthropic's form", "union", list(says("user", `{"type":"text","text":"hi"}`)), ""},
		{"the assistant first", "first-role", list(say, ask), ""},
		{"the user twice", "alternation", list(ask, ask), ""},
		{"calls and no tools", "tool-config", list(ask, call, says("user", result)), ""},
		{"an empty list of tools", "tool-config", list(ask), `"toolConfig":{"tools":[]},`},
		{"a tool twice", "tool-config", list(ask), `"toolConfig":{"tools":[` + spec + `,` + spec + `]},`},
		{"a schema with no wrapper", "tool-config", list(ask), `"toolConfig":{"tools":[{"toolSpec":{"name":"f","inputSchema":{"type":"object"}}}]},`},
		{"a malformed ID", "required", list(ask, strings.Replace(call, `"a"`, `"a b"`, 1)), tools},
		{"a result with no call", "orphan-result", list(says("user", result)), tools},
		{"a call with no result", "unanswered-call", list(ask, call, ask), tools},
		{"text before a result", "result-order", list(ask, call, says("user", text, result)), tools},
		{"a JSON result that is no object", "type", list(ask, call, answer(`{"json":[1]}`)), tools},
		{"a cache point in a result", "cache-markers", list(ask, call, answer(text+","+point)), tools},
		{"a cache point first", "cache-markers", list(says("user", point, text)), ""},
		{"a cache point after reasoning", "cache-markers", list(ask, says("assistant", thought, point), ask), ""},
		{"four cache points", "", list(marked, say, marked), ""},
		{"five cache points", "cache-markers", list(marked, say, marked), `"system":[` + text + `,` + point + `],`},
		{"unsigned reasoning", "signature", list(ask, says("assistant", strings.Replace(thought, `"s"`, `""`, 1), text), ask), ""},
		{"a document alone", "document", list(says("user", document)), ""},
		{"a document's name twice", "document", list(says("user", document, text), say, says("user", document, text)), ""},
		{"a document from the assistant", "part-type", list(ask, says("assistant", document, text), ask), ""},
	})
}

func TestConverseReasoningIsBoundToItsPrefix(t *testing.T) {
	for _, stream := range []bool{false, true} {
		p := &strict.Provider{BindThinking: true, Reply: thinkAndCall}
		a := &agenttest.Agent{Client: &http.Client{Transport: p}, API: strict.BedrockConverse, Stream: stream, Model: "arn:aws:bedrock:r::profile/m"}
		a.Declare("f")
		a.AddUser("Hello.")
		for range 2 {
			reply, err := a.Step(t.Context())
			require.NoError(t, err)
			a.AddResult(reply.Calls[0], "Done.")
		}
		assert.Equal(t, a.Model, lastRequest(p).Model)

		a.Fields["system"] = []any{agenttest.Object{"text": "Be brief."}, agenttest.Object{"cachePoint": agenttest.Object{"type": "default"}}}
		_, err := a.Send(t.Context())
		require.NoError(t, err, "a cache point may move")

		a.Fields["system"] = []any{agenttest.Object{"text": "Be long."}}
		_, err = a.Send(t.Context())
		require.ErrorContains(t, err, "bound to a different conversation")

		a.Fields["additionalModelRequestFields"] = agenttest.Object{
			"anthropic_beta": []string{"thinking-binding-controls-2026-08-01"},
			"thinking":       agenttest.Object{"type": "adaptive", "block_binding": agenttest.Object{"prefix_mismatch_behavior": "drop_block"}},
		}
		_, err = a.Send(t.Context())
		require.NoError(t, err)
		assert.Len(t, lastRequest(p).DroppedThinking, 2)
		assert.Less(t, lastRequest(p).Tokens, len(a.Body())/4-40, "what is dropped is not billed")
	}
}
