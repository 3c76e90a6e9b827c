package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestToolLoopPastTheBudget(t *testing.T) {
	provider := &strict.Provider{BindThinking: true}
	scripted.Run(t, provider, run)
	assert.Empty(t, provider.Violations())
	assert.True(t, slices.ContainsFunc(provider.Requests(), func(r strict.Request) bool { return len(r.DroppedThinking) > 0 }),
		"edits invalidate thinking, which the provider is asked to drop")
}

func TestGatewayThatCannotDropThinkingCostsOneRetry(t *testing.T) {
	provider := &strict.Provider{BindThinking: true, RejectBlockBinding: true}
	scripted.Run(t, provider, run)
	require.Len(t, provider.Violations(), 1)
	assert.ErrorContains(t, provider.Violations()[0], "block_binding")
}
