package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
)

func TestCostFollowsTheModelAndTheMessages(t *testing.T) {
	bytes := contextmgr.TokenizerFunc(func(text string) int { return len(text) })
	request, err := wire.ParseRequest(wire.Anthropic, []byte(`{"model":"claude-opus-4-5","tools":[{"name":"f"}],"messages":[{"role":"user","content":"Hello"}]}`))
	require.NoError(t, err)
	cost := request.Cost(bytes)
	assert.Positive(t, cost.ToolTokens)
	assert.False(t, cost.BindsReasoning)

	conv, err := contextmgr.New(contextmgr.Config{Budget: 10_000, Tokenizer: cost.Tokenizer, ToolTokens: cost.ToolTokens})
	require.NoError(t, err)
	view, err := conv.FitHistory(t.Context(), contextmgr.History{Messages: request.Messages})
	require.NoError(t, err)
	assert.Equal(t, view.Tokens, cost.Tokens)

	request.Model = "claude-opus-5-5"
	assert.True(t, request.Cost(bytes).BindsReasoning)
	assert.Zero(t, new(wire.Request).Cost(bytes))
}
