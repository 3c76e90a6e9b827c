package transport_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// summariseWith scripts the summaries.
func (r *rig) summariseWith(reply func(strict.Request) strict.Reply) {
	usual := r.provider.Reply
	r.provider.Reply = func(req strict.Request) strict.Reply {
		if req.Summary {
			return reply(req)
		}
		return usual(req)
	}
}

func TestASummaryKeepsTheClientsSettings(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Budget: 1000})
		a := r.agent(api, stream)
		a.Fields = agenttest.Object{"store": false, "labels": agenttest.Object{"team": "a"}, "a_setting_of_next_year": "on"}
		r.chat(a, 20)
		var sent agenttest.Object
		require.NoError(t, json.Unmarshal(r.requests(isSummary)[0].Body, &sent))
		assert.Subset(t, sent, a.Fields)
		assert.Empty(t, r.provider.Violations())
	})
}

func TestASummaryStreamsIfItMustAndDropsARefusedLimit(t *testing.T) {
	for _, api := range agenttest.APIs {
		r := newRig(t, transport.Config{Budget: 1000})
		r.provider.StreamOnly = true
		refusals := map[string]int{strict.OpenAIChat: 3, strict.OpenAIResponses: 2, strict.Anthropic: 1, strict.Gemini: 1, strict.Ollama: 1, strict.BedrockConverse: 1}[api]
		if api != strict.Anthropic {
			r.provider.Unsupported = []string{"max_tokens", "max_completion_tokens", "max_output_tokens"}
		}
		r.chat(r.agent(api, true), 30)
		assert.Contains(t, r.last(), summaryText, api)
		assert.Greater(t, r.count(contextmgr.EventSummarized), 1, api)
		assert.Len(t, r.provider.Violations(), refusals, "%s: each is learnt once", api)
	}
}

func TestARefusedSummaryNeverLosesItsPrivacy(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 1000})
	r.summariseWith(func(strict.Request) strict.Reply {
		return strict.Reply{Status: 400, Body: `{"error":{"message":"Bad model, store, prompt_cache_retention or seed."}}`}
	})
	a := r.agent(strict.OpenAIChat, true)
	a.Fields = agenttest.Object{"store": false, "prompt_cache_retention": "in_memory", "seed": 1}
	r.chat(a, 20)
	require.Positive(t, r.count(contextmgr.EventSummaryFailed))
	assert.LessOrEqual(t, len(r.requests(isSummary)), 5*r.count(contextmgr.EventSummaryFailed))
	for _, req := range r.requests(isSummary) {
		assert.Contains(t, string(req.Body), `"prompt_cache_retention":"in_memory"`)
		assert.Contains(t, string(req.Body), `"store":false`)
	}
}

func TestOnlyANormalFinishIsASummary(t *testing.T) {
	for _, api := range agenttest.APIs {
		for _, reply := range []strict.Reply{{Cut: true}, {Finish: "a_reason_of_next_year"}, {Finish: "model_context_window_exceeded"}} {
			r := newRig(t, transport.Config{Budget: 1000})
			reply.Text = "Half a sentence"
			r.summariseWith(func(strict.Request) strict.Reply { return reply })
			r.chat(r.agent(api, false), 15)
			assert.Positive(t, r.count(contextmgr.EventSummaryFailed), "%s %+v", api, reply)
			assert.Zero(t, r.count(contextmgr.EventSummarized), "%s %+v", api, reply)
		}
	}
}

func TestThinkingInTheTextGetsRoomAndIsRemembered(t *testing.T) {
	for _, thought := range []string{"<think>Let me see", "Let me see, with no tag"} {
		r := newRig(t, transport.Config{Budget: 1000})
		cut := 0
		r.summariseWith(func(req strict.Request) strict.Reply {
			if asked, err := wire.ParseRequest(wire.OpenAIChat, req.Body); err == nil && asked.MaxOutput < 2000 {
				cut++
				return strict.Reply{Text: thought, Cut: true}
			}
			return strict.Reply{Text: "<think>Let me see.</think>" + summaryText}
		})
		r.chat(r.agent(strict.OpenAIChat, false), 30)
		assert.Greater(t, r.count(contextmgr.EventSummarized), 1)
		assert.Equal(t, 1, cut)
		assert.Contains(t, r.last(), summaryText)
	}
}
