package transport_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestRandomHistoriesKeepEachProvidersRules(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	for _, api := range agenttest.APIs {
		for seed := range seedCount(2) {
			t.Run(fmt.Sprint(api, "/", seed), func(t *testing.T) { playAtRandom(t, api, uint64(seed)) })
		}
	}
}

func playAtRandom(t *testing.T, api string, seed uint64) {
	h := &author{Rand: rand.New(rand.NewPCG(seed, 1)), open: map[string]string{}, signed: map[string]string{}}
	r := newRig(t, transport.Config{Budget: 3000 + h.IntN(3000), Configure: summariseAlways})
	// With no usage reported, the fake's count of JSON does not shrink the budget.
	r.provider.Count = func(string, []byte) int { return 0 }
	a := r.agent(api, false)
	a.Model = map[string]string{strict.Anthropic: "claude-opus-4-6", strict.Gemini: "gemini-3-pro", strict.OpenAIResponses: "gpt-5"}[api]
	if api == strict.Anthropic {
		a.Fields = agenttest.Object{"tools": []any{agenttest.Object{"type": "wait_20261101"}}}
	}
	if api == strict.BedrockConverse {
		a.Model = []string{"us.anthropic.claude-opus-4-6-v1", "amazon.nova-pro-v1:0"}[seed%2]
		a.Declare("f")
	}
	a.AddUser("Count the fruit.")
	h.items = a.History
	previous := ""
	for step := range 40 {
		exchanges[api](h)
		a.History, r.events = h.items, nil
		_, err := a.Send(t.Context())
		require.NoError(t, err, "step %d", step)
		require.Zero(t, r.count(transport.EventPassedThrough), "step %d: %v", step, r.events)

		sent := r.last()
		for _, setting := range h.lasting {
			require.Contains(t, sent, setting)
		}
		for _, call := range h.open {
			require.Contains(t, sent, call)
		}
		for signature, whole := range h.signed {
			require.Equal(t, strings.Contains(sent, signature), strings.Contains(sent, whole), whole)
		}
		if r.count(contextmgr.EventSummarized) > 0 && r.count(contextmgr.EventFIFOFallback) == 0 {
			require.Contains(t, sent, summaryText)
		}
		// A marker is not part of the prompt, and comes with the client's first.
		history := strings.ReplaceAll(historyOf(t, sent), `,{"cachePoint":{"type":"default"}}`, "")
		if !r.edited() {
			require.Equal(t, previous, history[:min(len(previous), len(history))], "step %d made no edit", step)
		}
		previous = history
	}
	require.NotEmpty(t, r.requests(isSummary))
	require.Len(t, r.keys(), 1)
}

// historyOf returns a body's history, less the bracket that closes it.
func historyOf(t *testing.T, body string) string {
	var fields struct{ Messages, Input, Contents json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(body), &fields))
	return strings.TrimSuffix(string(fields.Messages)+string(fields.Input)+string(fields.Contents), "]")
}

func (r *rig) edited() bool {
	return slices.ContainsFunc([]contextmgr.EventKind{
		contextmgr.EventPruneExecuted, contextmgr.EventMasked, contextmgr.EventSummarized,
		contextmgr.EventFIFOFallback, contextmgr.EventClipped, contextmgr.EventNotesChanged, contextmgr.EventRecorded,
	}, func(kind contextmgr.EventKind) bool { return r.count(kind) > 0 })
}

// summariseAlways puts summaries into a tool loop, where they would seldom pay.
func summariseAlways(_ string, cfg *contextmgr.Config) { cfg.HoldSummaries = false }
