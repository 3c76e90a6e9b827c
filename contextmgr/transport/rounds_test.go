package transport_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestTheClientHasOneRoundsThinking(t *testing.T) {
	for _, api := range []string{strict.Anthropic, strict.BedrockConverse} {
		for _, stream := range []bool{false, true} {
			r := newRig(t, transport.Config{Budget: 8000})
			a := r.reader(api, stream)
			reply := r.say(a, "Read.", strict.Reply{Thinking: "First.", Calls: []strict.Call{recallKey}}, strict.Reply{Thinking: "Second.", Calls: []strict.Call{readPage}})
			a.AddResult(reply.Calls[0], "A page.")
			assert.Contains(t, string(a.Body()), "First.")
			assert.NotContains(t, string(a.Body()), "Second.")
			r.step(a)
			assert.Contains(t, r.last(), "Second.", "the model keeps both")
			r.restart()
			r.say(a, "Go on.")
			r.requireUntroubled()
		}
	}
}

// secondRound answers a request with a stream of these events, and returns the
// request that follows it and what the client got.
func secondRound(t *testing.T, api string, fields agenttest.Object, events ...string) (sent, got string) {
	fake, first := &strict.Provider{}, true
	r := newRig(t, transport.Config{Budget: 8000, Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
		if first {
			first = false
			return respond(http.StatusOK, "text/event-stream", "data: "+strings.Join(events, "\n\ndata: ")+"\n\n"), nil
		}
		return fake.RoundTrip(req)
	})})
	a := r.agent(api, true)
	a.Fields = fields
	a.Declare("read")
	got = r.say(a, "Read.").Raw
	require.Empty(t, fake.Violations())
	require.Len(t, fake.Requests(), 1)
	return string(fake.Requests()[0].Body), got
}

func TestARecallRoundKeepsWhatClaudeHandedOver(t *testing.T) {
	sent, got := secondRound(t, strict.Anthropic, agenttest.Object{"container": json.RawMessage(`{"skills":[]}`)},
		`{"type":"message_start","message":{"usage":{}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"compaction","content":null}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"compaction_delta","content":"Gist.","encrypted_content":"opaque"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"t","name":"recall","input":{"query":"key"}}}`,
		`{"type":"content_block_stop","index":1}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use","container":{"id":"box"}}}`, `{"type":"message_stop"}`)
	assert.Contains(t, sent, `"container":{"skills":[],"id":"box"}`)
	assert.Contains(t, sent, `"encrypted_content":"opaque"`)
	assert.Contains(t, got, `"container":{"id":"box"}`)
}

func TestARecallRoundKeepsAGatewaysThinking(t *testing.T) {
	sent, _ := secondRound(t, strict.OpenAIChat, nil,
		`{"id":"c","choices":[{"delta":{"thinking_blocks":[{"type":"thinking","thinking":"Wh","signature":""}]}}]}`,
		`{"id":"c","choices":[{"delta":{"thinking_blocks":[{"type":"thinking","thinking":"ere?","signature":"sig"}]}}]}`,
		`{"id":"c","choices":[{"delta":{"tool_calls":[{"index":0,"id":"t","function":{"name":"recall","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}`, `[DONE]`)
	assert.Contains(t, sent, `"thinking_blocks":[{"type":"thinking","thinking":"Where?","signature":"sig"}]`)
}

func TestARecallThatComesInPiecesIsJoinedAndHidden(t *testing.T) {
	sent, got := secondRound(t, strict.Gemini, nil,
		`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"recall","willContinue":true},"thoughtSignature":"c2ln"}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"functionCall":{"partialArgs":[{"jsonPath":"$.query","stringValue":"spare "},{"jsonPath":"$.query","stringValue":"key"},`+
			`{"jsonPath":"$.a[0]['b.c']","numberValue":2},{"jsonPath":"$.a[1]","nullValue":"NULL_VALUE"}],"willContinue":true}}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"functionCall":{}}]},"finishReason":"STOP"}]}`)
	assert.Contains(t, sent, `{"functionCall":{"name":"recall","args":{"query":"spare key","a":[{"b.c":2},null]}},"thoughtSignature":"c2ln"}`)
	assert.NotContains(t, got, "functionCall")
}

func TestAGatewayGetsNoThinkingFromBeforeAnEdit(t *testing.T) {
	for _, fields := range []string{`"thinking_blocks":[%]`, `"reasoning_content":"Hm.","thinking_blocks":[%]`, `"reasoning":"Hm.","reasoning_details":[%]`} {
		for model, keeps := range map[string]bool{"anthropic/claude-opus-5-6": false, "anthropic/claude-opus-4-6": true} {
			r := newDefaultRig(t, transport.Config{Budget: 3000})
			a := r.agent(strict.OpenAIChat, false)
			a.Model = model
			for i := range 12 {
				a.AddUser(prose(i, 200))
				a.History = append(a.History, json.RawMessage(`{"role":"assistant","content":"Yes.",`+strings.Replace(fields, "%", `{"signature":"sealed"}`, 1)+`}`))
			}
			r.say(a, "Go on.")
			require.Contains(t, r.last(), `Yes.`)
			assert.Equal(t, keeps, strings.Contains(r.last(), "sealed"), "%s: %s", model, fields)
		}
	}
}

func TestARecallRoundKeepsTheResultThatTheModelIsAnswering(t *testing.T) {
	for words := 600; words <= 1400; words += 200 {
		r := newDefaultRig(t, transport.Config{Budget: 5000})
		a := r.reader(strict.OpenAIChat, false)
		r.bury(a)
		result := prose(99, words)
		a.AddResult(r.step(a, calling("", readPage)).Calls[0], result)
		r.step(a, calling("", recallKey), calling("", recallKey), calling("Found."))
		require.True(t, strings.Contains(r.last(), hiddenFact), "the recall's answer, with %d words", words)
		require.True(t, strings.Contains(r.last(), result), "the result of %d words", words)
	}
}
