package transport_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestBoundThinkingSurvivesEditsInALongToolLoop(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	for _, c := range []struct {
		name, model string
		gateway     bool
		refusals    int
	}{
		{"the API drops it", "claude-opus-5-6", false, 0},
		{"a gateway refuses to", "claude-opus-5-6", true, 1},
		{"the model's name says nothing", "house-model", false, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, transport.Config{Budget: 2500, Store: openStore(t), Configure: summariseAlways})
			r.provider.BindThinking, r.provider.RejectBlockBinding = true, c.gateway
			a := r.agent(strict.Anthropic, true)
			a.Model = c.model
			a.Header.Set("Anthropic-Beta", "mine")
			a.AddUser("Count the fruit.")
			for step := range 40 {
				r.script = []strict.Reply{{Thinking: prose(step, 10), Text: prose(step, 50), Calls: []strict.Call{{Name: "count"}}}}
				reply, err := a.Step(t.Context())
				require.NoError(t, err)
				a.AddResult(reply.Calls[0], prose(step, 100))
				if step == 20 {
					r.restart()
				}
			}
			assert.Len(t, r.provider.Violations(), c.refusals)
			assert.NotEmpty(t, r.requests(isSummary))
			assert.Empty(t, r.requests(func(req strict.Request) bool { return !strings.HasPrefix(req.Header.Get("Anthropic-Beta"), "mine") }))
			assert.Greater(t, len(r.requests(func(req strict.Request) bool { return strings.Contains(string(req.Body), `"signature"`) })), 20,
				"thinking since the last edit is kept")
		})
	}
}

func TestBoundThinkingSurvivesARequestThatTakesNoTags(t *testing.T) {
	r := newRig(t, roomy)
	r.provider.BindThinking = true
	a := r.agent(strict.Anthropic, false)
	a.Model = "claude-opus-5-6"
	schema := agenttest.Object{"output_config": agenttest.Object{"format": agenttest.Object{"type": "json_schema"}}}
	for _, a.Fields = range []agenttest.Object{nil, schema, schema, nil} {
		r.say(a, "Go on.", strict.Reply{Thinking: "Hm.", Text: "{}"})
	}
	assert.Empty(t, r.provider.Violations())

	a.History, a.Fields = nil, schema
	for range 2 {
		a.AddUser("Another talk.")
		body := string(a.Body())
		r.script = []strict.Reply{{Thinking: "Hm.", Text: "{}"}}
		_, err := a.Step(t.Context())
		require.NoError(t, err)
		assert.Equal(t, body, r.last(), "nothing was ever added")
	}
}

func TestOnlyTheRequestsOwnThinkingSettingsChange(t *testing.T) {
	const binding = `"block_binding":{"prefix_mismatch_behavior":"drop_block"}`
	for settings, want := range map[string]string{
		`{"type":"adaptive","display":"omitted"}`: `{"type":"adaptive","display":"omitted",` + binding + `}`,
		`{"type":"disabled"}`:                     `{"type":"disabled"}`,
		`null`:                                    `{"type":"adaptive",` + binding + `}`,
	} {
		for _, other := range []string{`{}`, settings} {
			r := newRig(t, roomy)
			a := r.agent(strict.Anthropic, false)
			a.Model, a.Fields = "claude-opus-5-6", agenttest.Object{"thinking": json.RawMessage(settings), "metadata": json.RawMessage(other)}
			r.say(a, "Hello.")
			var sent map[string]json.RawMessage
			require.NoError(t, json.Unmarshal([]byte(r.last()), &sent))
			assert.Equal(t, want, string(sent["thinking"]))
			assert.Equal(t, other, string(sent["metadata"]))
		}
	}
}
