package transport_test

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
			files := storedFixture(t, releasedData)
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

// Release c0708b0 kept in labels what it had learnt of a provider. Its store is never written again.
func TestWhatAReleaseLearntStillHolds(t *testing.T) {
	const data = "testdata/c0708b0/"
	for name, c := range map[string]struct {
		api    string
		budget int
		want   history.Transport
	}{
		"limit":    {strict.OpenAIChat, 0, history.Transport{Model: "gpt-4o", Limits: history.Table[history.Limit]{"gpt-4o": {Stated: 1200, Shared: true}}}},
		"fallback": {strict.Gemini, 9000, history.Transport{Model: "gemma", Fallbacks: history.Table[history.Fallback]{"gemma": {Level: 1, LastEdit: 1}}}},
		"own":      {strict.OpenAIChat, 9000, history.Transport{Model: "org/local", Undercount: 64, Fallbacks: history.Table[history.Fallback]{"org/local": {Level: 2, LastEdit: 8}}}},
		"cut":      {strict.Ollama, 0, history.Transport{Model: "llama3", Prompts: history.Table[history.WholePrompt]{"llama3": {Text: 1191, Reported: 514, Last: 6, Counts: 1}}}},
		"thinking": {strict.Anthropic, 9000, history.Transport{Model: "claude-sonnet-4-5", StrippedThrough: 8}},
	} {
		t.Run(name, func(t *testing.T) {
			files := storedFixture(t, data)
			r := newRig(t, transport.Config{Budget: c.budget, Store: files})
			keys, err := r.Keys(t.Context(), name, nil)
			require.NoError(t, err)
			require.NoError(t, r.Channels().Read(t.Context(), keys[0], func(conv *contextmgr.Conversation) error {
				got := (*engine.Conversation)(conv).Transport()
				meter := (*engine.Conversation)(conv).Meter()
				assert.Equal(t, name == "limit" || name == "thinking", meter.Currency == "USD" && meter.Money["USD"] != 0, "money keeps its currency")
				assert.NotZero(t, got.LastRequest)
				got.LastRequest = time.Time{}
				assert.Equal(t, c.want, got)
				return nil
			}))

			a := r.agent(c.api, false)
			a.Model, a.NoSystem = c.want.Model, name == "fallback"
			a.Header.Set(transport.ConversationHeader, name)
			said, err := os.ReadFile(data + name + ".json")
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(said, &a.History))
			r.provider.NoSystem = a.NoSystem
			if name == "limit" {
				r.provider.Window = 1200
			}
			assert.Equal(t, 6, r.calls(func() { r.chat(a, 6) }), "nothing is learnt again")
			assert.NotContains(t, r.last(), "Musing.")
			assert.Len(t, r.keys(), 5)
		})
	}
}
