package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestToolLoopPastTheBudget(t *testing.T) {
	provider := &strict.Provider{JoinModelTurns: true, ChunkRunes: 60}
	scripted.Run(t, provider, run)
	assert.Empty(t, provider.Violations())
}
