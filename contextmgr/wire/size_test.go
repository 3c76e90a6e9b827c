package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
)

func TestSizeFollowsTheModelAndTheMessages(t *testing.T) {
	bytes := contextmgr.TokenizerFunc(func(text string) int { return len(text) })
	request, err := wire.ParseRequest(wire.Anthropic, []byte(`{"model":"claude-opus-4-5","tools":[{"name":"f"}],"messages":[{"role":"user","content":"Hello"}]}`))
	require.NoError(t, err)
	size := request.Size(bytes)
	assert.Positive(t, size.ToolTokens)
	assert.False(t, size.BindsReasoning)

	conv, err := contextmgr.New(contextmgr.Config{Budget: 10_000, Tokenizer: size.Tokenizer, ToolTokens: size.ToolTokens})
	require.NoError(t, err)
	view, err := conv.FitHistory(t.Context(), contextmgr.History{Messages: request.Messages})
	require.NoError(t, err)
	assert.Equal(t, view.Tokens, size.Tokens)

	rough := request.Size(nil)
	assert.Greater(t, rough.Tokens, rough.ToolTokens)
	assert.True(t, rough.Tokenizer.(interface{ Estimated() bool }).Estimated())

	request.Model = "claude-opus-5-5"
	assert.True(t, request.Size(bytes).BindsReasoning)
	assert.Zero(t, new(wire.Request).Size(bytes))
}
