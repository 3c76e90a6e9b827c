package transport_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

func TestErasureReachesTheStoreWhileObserving(t *testing.T) {
	memory := &memstore.Store{}
	r := newRig(t, transport.Config{Budget: 2000, Store: memory})
	a := r.agentOf("ann", "job")
	r.say(a, "My PIN is zq4471.")
	r.say(a, "I live in Tartu.")
	r.cfg.Observe = true
	r.restart()
	r.say(a, "Only observed.")
	require.NotContains(t, memory.Dump(), "Only observed.")
	require.Contains(t, memory.Dump(), "zq4471")

	_, err := r.Erase(t.Context(), "job", nil, nil)
	require.ErrorContains(t, err, "needs a function")
	_, err = r.Erase(t.Context(), "job", nil, func(m contextmgr.Message) bool { return strings.Contains(m.Text(), "zq4471") })
	require.NoError(t, err)
	assert.NotContains(t, memory.Dump(), "zq4471")
	require.Contains(t, memory.Dump(), "Tartu")
	require.NoError(t, r.Delete(t.Context(), "job", nil))
	assert.NotContains(t, memory.Dump(), "Tartu")
}

func TestABudgetForAPatternOfModelsIsRefused(t *testing.T) {
	for _, name := range []string{"", "gpt-*"} {
		_, err := transport.New(transport.Config{ModelBudgets: map[string]int{name: 1000}})
		assert.ErrorContains(t, err, "whole name")
	}
}
