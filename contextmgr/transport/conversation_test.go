package transport_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

var roomy = transport.Config{Budget: 50_000}

func TestLongToolLoopStaysWithinTheBudget(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Budget: 2000})
		r.provider.Window = 3000 // the fake counts the JSON around the text too
		a := r.agent(api, stream)
		a.Header.Set("Authorization", "Bearer sesame")
		a.AddUser("Count the fruit.")
		for step := range 40 {
			r.script = []strict.Reply{{Thinking: "Hm.", Text: prose(step, 150), Calls: []strict.Call{{Name: "count"}}}}
			reply, err := a.Step(t.Context())
			require.NoError(t, err)
			a.AddResult(reply.Calls[0], prose(step, 100))
			assert.Contains(t, r.last(), "Count the fruit.")
		}
		assert.Empty(t, r.provider.Violations())
		assert.Empty(t, r.requests(overflowed))
		assert.Contains(t, r.last(), summaryText)
		assert.Len(t, r.keys(), 1)
		for _, req := range r.requests(isSummary) {
			assert.Equal(t, "Bearer sesame", req.Header.Get("Authorization"))
			assert.False(t, req.Stream)
		}
	})
}

func TestSuggestionsActOnceWhetherTheHistoryIsRawOrStripped(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for _, raw := range []bool{false, true} {
			r := newRig(t, roomy)
			a := r.agent(api, stream)
			r.prunable(a)
			reply := strict.Reply{Thinking: "Hm.", Text: "Done.\n" + suggest(3)}
			got := r.say(a, "Next.", reply)
			assert.Equal(t, "Done.", got.Text)
			assert.NotContains(t, got.Raw, "prune_suggestions")
			if raw {
				a.History = append(a.History[:len(a.History)-len(got.Items)], direct(t, api, reply)...)
			}
			for range 2 {
				r.say(a, "Go on.")
				assert.NotContains(t, r.last(), mark)
				assert.NotContains(t, r.last(), `id=\"msg:003`)
				assert.Contains(t, r.last(), "Gist.")
			}
			assert.Equal(t, 1, r.count(contextmgr.EventPruneExecuted))
			assert.Len(t, r.keys(), 1)
		}
	})
}

// direct returns a reply as a client with no Transport would keep it.
func direct(t *testing.T, api string, reply strict.Reply) []any {
	r := newRig(t, roomy)
	a := r.agent(api, false)
	a.Client.Transport = r.provider
	items := r.say(a, "Hello.", reply).Items
	for _, item := range items {
		delete(item.(agenttest.Object), "id") // every new provider numbers them alike
	}
	return items
}

func TestSuggestionsInSignedTextAndInAReplyKeptChunkByChunkAct(t *testing.T) {
	text := func(text string) agenttest.Object {
		return agenttest.Object{"role": "model", "parts": []any{agenttest.Object{"text": text}}}
	}
	for _, inChunks := range []bool{false, true} {
		r := newRig(t, roomy)
		a := r.agent(strict.Gemini, false)
		r.prunable(a)
		signed := fmt.Sprintf(`{"candidates":[{"content":{"parts":[{"text":%q,"thoughtSignature":"c2ln"}]}}]}`, "All done.\n"+suggest(3))
		assert.Equal(t, "All done.", r.say(a, "Next.", strict.Reply{Status: 200, Body: signed}).Text)
		if inChunks {
			a.History = append(a.History[:len(a.History)-1], text("All"), text(" done."))
		}
		r.say(a, "Go on.")
		assert.NotContains(t, r.last(), mark, "in chunks: %v", inChunks)
	}
}

func TestReplyThatTheHistoryLacksNeverHappened(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for _, other := range [][]any{nil, direct(t, api, strict.Reply{Text: "Another."})} {
			r := newRig(t, roomy)
			a := r.agent(api, stream)
			r.prunable(a)
			got := r.say(a, "Next.", strict.Reply{Text: "Done.\n" + suggest(3)})
			a.History = append(a.History[:len(a.History)-len(got.Items)], other...)
			r.say(a, "Go on.")
			assert.Contains(t, r.last(), mark)
			assert.NotContains(t, r.last(), "Done.")
			if other == nil && api == strict.BedrockConverse {
				// The client had to add to a message that was answered, which is a branch.
				assert.Len(t, r.keys(), 2)
			} else {
				assert.Len(t, r.keys(), 1)
			}
		}
	})
}

func TestSameRequestAgainGivesTheSameBytes(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Budget: 1500})
		a := r.agent(api, stream)
		for turn := range 25 {
			a.AddUser(prose(turn, 60))
			_, err := a.Send(t.Context())
			require.NoError(t, err)
			first, sent := r.last(), len(r.provider.Requests())
			_, err = a.Step(t.Context())
			require.NoError(t, err)
			require.Equal(t, first, r.last(), "turn %d", turn)
			require.Len(t, r.provider.Requests(), sent+1)
		}
		assert.NotEmpty(t, r.requests(isSummary))
	})
}

func TestChangedSystemPromptToolsAndMarkersKeepTheConversation(t *testing.T) {
	r := newRig(t, roomy)
	a := r.agent(strict.Anthropic, false)
	r.prunable(a)
	r.say(a, "Next.", strict.Reply{Text: "Done.\n" + suggest(3)})
	a.System = "Be thorough."
	a.Fields = agenttest.Object{"tools": []any{agenttest.Object{"name": "count", "input_schema": agenttest.Object{"type": "object"}}}}
	a.History[0] = agenttest.Object{"role": "user", "content": []any{
		agenttest.Object{"type": "text", "text": "Hello.", "cache_control": agenttest.Object{"type": "ephemeral"}},
	}}
	r.say(a, "Go on.")
	for _, want := range []string{"Be thorough.", "input_schema", "ephemeral", "[msg:008]"} {
		assert.Contains(t, r.last(), want)
	}
	assert.NotContains(t, r.last(), mark)
	assert.Len(t, r.keys(), 1)
}

func TestConversationsThatStartAlikeForkWhereTheyDiffer(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, roomy)
		pruned, kept, late := r.agent(api, stream), r.agent(api, stream), r.agent(api, stream)
		kept.System = "You are someone else."
		r.prunable(pruned)
		r.say(pruned, "Left.", strict.Reply{Text: "Done.\n" + suggest(3)})
		r.say(pruned, "On.")
		r.prunable(kept)
		r.say(kept, "Right.")
		for range 3 {
			r.say(kept, "On.")
			assert.Contains(t, r.last(), mark)
			assert.NotContains(t, r.last(), "Left.")
			r.say(pruned, "On.")
			assert.NotContains(t, r.last(), mark)
			assert.NotContains(t, r.last(), "someone else")
		}

		// A history that stops within another's has its own reply's suggestions.
		late.History = slices.Clone(kept.History[:len(kept.History)-4])
		r.say(late, "On.", strict.Reply{Text: "Late.\n" + suggest(3)})
		r.say(late, "More.")
		assert.NotContains(t, r.last(), mark)
		r.say(kept, "On.")
		assert.Contains(t, r.last(), mark)
	})
}

func TestClientThatRewritesItsHistoryEveryTurnKeepsItsSummary(t *testing.T) {
	summaries := func(rewrite bool) int {
		r := newRig(t, transport.Config{Budget: 1500})
		a := r.agent(strict.OpenAIChat, false)
		for turn := range 60 {
			if r.say(a, prose(turn, 40)+" <reminder/>"); rewrite {
				a.History[len(a.History)-2] = agenttest.Object{"role": "user", "content": prose(turn, 40)}
			}
		}
		assert.Contains(t, r.last(), summaryText)
		return len(r.requests(isSummary))
	}
	assert.LessOrEqual(t, summaries(true), summaries(false)+2)
}

func TestManyAgentsThatStartAlikeAtOnce(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 1200})
	r.provider.Reply = func(req strict.Request) strict.Reply {
		body := string(req.Body)
		if _, rest, ok := strings.Cut(body, "agent-"); ok {
			assert.Equal(t, strings.Count(body, "agent-"), strings.Count(body, "agent-"+rest[:1]), "two agents' text in one request")
		}
		return strict.Reply{Text: fmt.Sprint("Reply ", req.Number%3)}
	}
	var agents sync.WaitGroup
	for n := range 8 {
		agents.Go(func() {
			a := r.agent(strict.Anthropic, n%2 == 0)
			for turn := range 20 {
				text := "Hello."
				if turn >= 2 {
					text = fmt.Sprintf("agent-%d %s", n, prose(turn, 60))
				}
				_, err := a.Say(t.Context(), text)
				assert.NoError(t, err)
			}
		})
	}
	agents.Wait()
	assert.Empty(t, r.provider.Violations())
}

func TestReplyOfOnlyABlockIsAppliedAndAskedAgainOnce(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for _, thinking := range []string{"", "Time to tidy."} {
			r := newRig(t, roomy)
			a := r.agent(api, stream)
			a.Header.Set("Idempotency-Key", "once")
			r.prunable(a)
			bare := strict.Reply{Thinking: thinking, Text: suggest(3)}
			assert.Equal(t, "Here.", r.say(a, "Next.", bare, strict.Reply{Text: "Here."}).Text)
			assert.NotContains(t, r.last(), mark)
			assert.Empty(t, r.provider.Requests()[3].Header.Get("Idempotency-Key"))
			r.say(a, "Go on.")
			assert.NotContains(t, r.last(), mark)

			before := len(r.provider.Requests())
			assert.Empty(t, r.say(a, "Again.", bare, bare, bare).Text)
			assert.Len(t, r.provider.Requests(), before+2)
			r.say(a, "Anyone there?")
			assert.Empty(t, r.provider.Violations())
		}
	})
}

func TestReasoningKeepsTheMessageThatHeldOnlyABlock(t *testing.T) {
	bare := strict.Reply{Thinking: "Time to tidy.", Text: suggest(3)}
	calling := bare
	calling.Calls = []strict.Call{{Name: "count"}}
	for _, stream := range []bool{false, true} {
		for _, replies := range [][]strict.Reply{{bare, bare}, {calling}} {
			r := newRig(t, roomy)
			a := r.agent(strict.OpenAIResponses, stream)
			r.prunable(a)
			got := r.say(a, prose(0, 60), replies...) // A new task, which refers to nothing.
			assert.NotContains(t, got.Raw, "prune_suggestions")
			if stream {
				for _, kind := range []string{"added", "done"} {
					assert.Equal(t, 2*len(replies)+len(got.Calls), strings.Count(got.Raw, "event: response.output_item."+kind))
				}
			}
			for _, call := range got.Calls {
				a.AddResult(call, "Three.")
			}
			r.say(a, "Go on.")
			assert.Contains(t, r.last(), got.Items[1].(agenttest.Object)["id"])
			assert.Contains(t, got.Items[1].(agenttest.Object)["id"], "msg_")
			assert.NotContains(t, r.last(), mark)
		}
	}
}

func TestErrorOnAskingAgainReachesTheClient(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, roomy)
		r.script = []strict.Reply{{Text: suggest(3)}, {Status: 429, Body: `{"error":{"message":"Slow down."}}`}}
		_, err := r.agent(api, stream).Say(t.Context(), "Hello.")
		assert.ErrorContains(t, err, "Slow down.")
	})
}

func TestExactFormsAreFittedButGetNoTagsAndKeepTheirReply(t *testing.T) {
	for _, c := range []struct {
		api    string
		fields agenttest.Object
	}{
		{strict.OpenAIChat, agenttest.Object{"response_format": agenttest.Object{"type": "json_object"}}},
		{strict.OpenAIChat, agenttest.Object{"n": 2}},
		{strict.OpenAIResponses, agenttest.Object{"text": agenttest.Object{"format": agenttest.Object{"type": "json_schema"}}}},
		{strict.OpenAIResponses, agenttest.Object{"background": true}},
		{strict.Anthropic, agenttest.Object{"tool_choice": agenttest.Object{"type": "any"}}},
		{strict.Gemini, agenttest.Object{"generationConfig": agenttest.Object{"responseMimeType": "application/json"}}},
		{strict.Ollama, agenttest.Object{"format": "json"}},
		{strict.BedrockConverse, agenttest.Object{"outputConfig": agenttest.Object{"textFormat": agenttest.Object{"type": "json_schema"}}}},
	} {
		for _, stream := range []bool{false, true} {
			r := newRig(t, transport.Config{Budget: 1000})
			a := r.agent(c.api, stream)
			a.Fields = c.fields
			r.chat(a, 20)
			assert.Equal(t, suggest(3), r.say(a, "Quote it.", strict.Reply{Text: suggest(3)}).Text)
			assert.Contains(t, r.last(), summaryText)
			assert.NotContains(t, r.last(), "[msg:")
			assert.NotContains(t, r.last(), "prune_suggestions")
		}
	}
}

func TestPrefillGetsNoTags(t *testing.T) {
	r := newRig(t, roomy)
	a := r.agent(strict.OpenAIChat, false)
	a.AddUser("List them.")
	a.History = append(a.History, agenttest.Object{"role": "assistant", "content": "["})
	_, err := a.Send(t.Context())
	require.NoError(t, err)
	assert.Equal(t, string(a.Body()), r.last())
}
