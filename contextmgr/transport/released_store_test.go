package transport_test

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// releasedData holds a store that the transport of release c75b9a8 wrote, with a
// scripted model, and each client's history at that point. It stands for what
// users have on disk, so it must never be written again.
const releasedData = "testdata/c75b9a8/"

// Only the conversations' own words are looked for, so views are free to change.
func TestConversationsStoredByAReleaseGoOn(t *testing.T) {
	const (
		namedKey   = "6q2khxpjyionvqplzfd7/ticket-4417"
		unnamedKey = "xfhsjclcrmlvk6oex3bc~yktuh3ryk6kmzz3ggdph"
		summarised = "Parcel 2 is on its way."
		pruned     = "The driver rang twice and nobody came."
	)
	for name, stored := range map[string]struct {
		agent                 agenttest.Agent
		summary, pruneSummary string
	}{
		"named": {
			agenttest.Agent{API: strict.OpenAIChat, Model: "gpt-4o", Header: http.Header{
				"Authorization": {"Bearer test-key"}, transport.ConversationHeader: {"ticket-4417"},
			}},
			"The first parcels are all on their way.", "The last parcel was left with a neighbour.",
		},
		"unnamed": {
			agenttest.Agent{API: strict.Anthropic, Model: "claude-sonnet-4-5", Header: http.Header{"X-Api-Key": {"test-key"}}},
			"Every parcel so far has left the warehouse.", "A neighbour has the last parcel.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			scratch := t.TempDir()
			require.NoError(t, os.CopyFS(scratch, os.DirFS(releasedData+"store")))
			files, err := store.OpenFiles(scratch)
			require.NoError(t, err)
			var provider strict.Provider
			winnow, err := transport.New(transport.Config{Base: &provider, Budget: 2000, Store: files})
			require.NoError(t, err)

			agent := stored.agent
			agent.Client, agent.System = winnow.Client(), "Be brief."
			history, err := os.ReadFile(releasedData + name + ".json")
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(history, &agent.History))
			require.Contains(t, string(history), summarised)
			require.Contains(t, string(history), pruned)
			_, err = agent.Say(t.Context(), "No, thanks.")
			require.NoError(t, err)

			keys, err := files.Keys(t.Context())
			require.NoError(t, err)
			assert.Equal(t, []string{namedKey, unnamedKey}, keys)
			requests := provider.Requests()
			require.Equal(t, 1, len(requests), "a new summary was asked for")
			sent := string(requests[0].Body)
			assert.Contains(t, sent, stored.summary)
			assert.Contains(t, sent, stored.pruneSummary)
			assert.NotContains(t, sent, summarised)
			assert.NotContains(t, sent, pruned)
		})
	}
}
