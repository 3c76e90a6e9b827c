package transport_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestAForkIsStillFoundWhenItsParentHasLostAllThatDiffered(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 2000, Store: openStore(t)})
	parent := r.agent(strict.OpenAIChat, false)
	r.say(parent, "Hello.")
	root, fork := r.keys()[0], *parent
	fork.History = slices.Clone(parent.History)
	r.say(parent, "Left.")
	for _, words := range []string{"Right.", "Badge 7741.", "More."} {
		r.say(&fork, words)
	}
	forks := slices.DeleteFunc(r.keys(), func(key string) bool { return key == root })
	require.Len(t, forks, 1)
	require.NoError(t, r.Channels().Erase(t.Context(), forks[0], 6))
	require.NoError(t, r.Channels().Erase(t.Context(), root, 4))
	r.restart()
	r.say(&fork, "Go on.")
	assert.Contains(t, r.last(), "More.")
	assert.NotContains(t, r.last(), "7741")
}
