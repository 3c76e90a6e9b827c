package transport_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const hiddenFact = "the spare key is under the blue heron"

var (
	recallKey = strict.Call{Name: "recall", Arguments: `{"query":"spare key"}`}
	readPage  = strict.Call{Name: "read", Arguments: `{"page":1}`}
)

func calling(text string, calls ...strict.Call) strict.Reply {
	return strict.Reply{Text: text, Calls: calls}
}

func offersRecall(body string) bool {
	return strings.Contains(body, contextmgr.RecallTool().Description[:30])
}

// reader has tools, and a model whose reasoning is signed.
func (r *rig) reader(api string, stream bool, tools ...string) *agenttest.Agent {
	a := r.agent(api, stream)
	a.Model = map[string]string{
		strict.Anthropic: "claude-opus-5-6", strict.Gemini: "gemini-3-pro", strict.OpenAIResponses: "gpt-5", strict.BedrockConverse: "us.anthropic.claude-opus-5-6-v1:0",
	}[api]
	a.Declare(append(tools, readPage.Name)...)
	r.provider.BindThinking = true
	return a
}

func (r *rig) step(a *agenttest.Agent, replies ...strict.Reply) agenttest.Reply {
	r.t.Helper()
	r.script = replies
	reply, err := a.Step(r.t.Context())
	require.NoError(r.t, err)
	return reply
}

// bury has the agent read until the tool is offered and hiddenFact is out of view.
func (r *rig) bury(a *agenttest.Agent) {
	r.t.Helper()
	a.AddUser("Read all the pages.")
	output := prose(0, 150) + "\nNote that " + hiddenFact + ".\n" + prose(1, 150)
	for page := 2; page < 60; page++ {
		call := r.step(a, calling("", readPage)).Calls[0]
		require.Equal(r.t, r.hides(), offersRecall(r.last()), "the tool comes with the first edit")
		if page > 3 && !strings.Contains(r.last(), hiddenFact) {
			a.AddResult(call, "The end.")
			return
		}
		a.AddResult(call, output)
		output = prose(page, 300)
	}
	r.t.Fatal("the fact was never hidden")
}

func (r *rig) hides() bool { return r.edited() || r.count(contextmgr.EventRecorded) > 0 }

func (r *rig) inConversation(do func(*contextmgr.Conversation)) {
	require.NoError(r.t, r.Channels().Update(r.t.Context(), r.keys()[0], func(conv *contextmgr.Conversation) error {
		do(conv)
		return nil
	}))
}

func (r *rig) requireUntroubled() {
	r.t.Helper()
	require.Empty(r.t, r.provider.Violations())
	require.Zero(r.t, r.count(transport.EventPassedThrough)+r.count(transport.EventFellBack), "%v", r.events)
}

func requireExtends(t *testing.T, before, after string) {
	t.Helper()
	before, after = historyOf(t, before), historyOf(t, after)
	require.Equal(t, before, after[:min(len(before), len(after))])
}

func TestARecallIsOneReplyAndKeepsItsPlace(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		files, err := store.OpenFiles(t.TempDir())
		require.NoError(t, err)
		var report transport.Report
		r := newDefaultRig(t, transport.Config{Budget: 8000, Store: files, OnRequest: func(_ context.Context, got transport.Report) { report = got }})
		a := r.reader(api, stream)
		r.bury(a)
		var saved int
		r.inConversation(func(conv *contextmgr.Conversation) { saved = conv.Usage().TokensSaved })

		reply := r.step(a, strict.Reply{Thinking: "Where was it?", Text: "Let me look. ", Calls: []strict.Call{recallKey}}, strict.Reply{Thinking: "There.", Text: "Under the heron."})
		assert.Equal(t, "Let me look. Under the heron.", reply.Text)
		assert.Empty(t, reply.Calls)
		assert.NotContains(t, reply.Raw, "recall")
		assert.NotContains(t, reply.Raw, "spare")
		answered := r.last()
		assert.Contains(t, answered, hiddenFact)

		requests := r.provider.Requests()
		first, second := requests[len(requests)-2], requests[len(requests)-1]
		assert.Equal(t, second.Tokens, report.After.Input)
		assert.Equal(t, first.Tokens, report.Extra.Input)
		r.inConversation(func(conv *contextmgr.Conversation) {
			assert.Equal(t, report.Before.Input-second.Tokens-first.Tokens-report.Extra.Output, conv.Usage().TokensSaved-saved)
		})
		event := r.events[slices.IndexFunc(r.events, func(e contextmgr.Event) bool { return e.Kind == contextmgr.EventRecalled })]
		assert.Equal(t, "spare key", event.Detail)
		assert.Contains(t, event.Messages, contextmgr.ID(4))
		assert.Positive(t, event.Tokens)

		r.restart()
		shared := slices.Clone(a.History)
		r.say(a, "Thanks.")
		requireExtends(t, answered, r.last())
		assert.Equal(t, 1, strings.Count(r.last(), "Let me look."))
		r.say(a, "Bye.")
		assert.Len(t, r.keys(), 1)

		a.History = shared
		r.say(a, "Another way.")
		requireExtends(t, answered, r.last())
		assert.Len(t, r.keys(), 2)
		r.requireUntroubled()
	})
}

func TestTheClientGetsOnlyItsOwnOfMixedCalls(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newDefaultRig(t, transport.Config{Budget: 8000})
		a := r.reader(api, stream)
		r.bury(a)
		for _, calls := range [][]strict.Call{{recallKey, readPage}, {readPage, recallKey}} {
			reply := r.step(a, calling("Both.", calls...))
			require.Len(t, reply.Calls, 1)
			assert.NotContains(t, reply.Raw, "recall")
			a.AddResult(reply.Calls[0], "A page.")
		}
		r.step(a)
		assert.Contains(t, r.last(), hiddenFact)
		assert.Equal(t, 2, strings.Count(r.last(), "Both."))
		r.requireUntroubled()

		// The client's own history is valid too.
		r.provider.BindThinking, a.Client = false, &http.Client{Transport: r.provider}
		r.say(a, "Thanks.")
	})
}

func TestRecallsAreBounded(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newDefaultRig(t, transport.Config{Budget: 8000})
		a := r.reader(api, stream)
		r.bury(a)
		before := len(r.provider.Requests())
		read := strict.Call{Name: "recall", Arguments: `{"id":"msg:004"}`}
		reply := r.step(a, slices.Repeat([]strict.Reply{calling("Hm. ", read, read)}, 9)...)
		assert.Equal(t, strings.Repeat("Hm. ", 6), reply.Text)
		assert.Empty(t, reply.Calls)
		assert.NotRegexp(t, `recall|"tool_use"|"tool_calls"|"toolUse"`, reply.Raw)
		rounds := slices.DeleteFunc(r.provider.Requests()[before:], isSummary)
		require.Len(t, rounds, 6)
		for i, round := range rounds {
			assert.Equal(t, i < 5 || api == strict.Anthropic, offersRecall(string(round.Body)))
			assert.Equal(t, i == 5 && api == strict.Anthropic, strings.Contains(string(round.Body), `"tool_choice":{"type":"none"}`))
			assert.LessOrEqual(t, round.Tokens, 8000)
		}
		r.say(a, "Go on.")
		assert.True(t, offersRecall(r.last()))
		r.requireUntroubled()
	})
}

func TestAFailureAfterARecallReachesTheClient(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newDefaultRig(t, transport.Config{Budget: 8000})
		a := r.reader(api, stream)
		r.bury(a)
		r.script = []strict.Reply{calling("Looking.", recallKey), {Status: http.StatusTooManyRequests, Body: `{"error":{"message":"Slow down."}}`}}
		_, err := a.Send(t.Context())
		require.ErrorContains(t, err, "Slow down.")
		asked := r.provider.Requests()

		ctx, cancel := context.WithCancel(t.Context())
		scripted := r.provider.Reply
		r.provider.Reply = func(strict.Request) strict.Reply {
			cancel()
			return calling("Looking.", recallKey)
		}
		_, err = a.Send(ctx)
		require.ErrorIs(t, err, context.Canceled)

		r.provider.Reply = scripted
		r.step(a)
		assert.Equal(t, historyOf(t, string(asked[len(asked)-2].Body)), historyOf(t, r.last()), "the rounds of a failed request never happened")
		assert.Len(t, r.keys(), 1)
	})
}

func TestTextBeforeARecallIsLive(t *testing.T) {
	for _, api := range agenttest.APIs {
		r := newDefaultRig(t, transport.Config{Budget: 8000})
		a := r.reader(api, true)
		r.bury(a)
		before := len(r.provider.Requests())
		r.script = []strict.Reply{calling("Looking for it now.", recallKey)}
		resp, err := a.Client.Do(a.Request(t.Context()))
		require.NoError(t, err)
		for seen := ""; !strings.Contains(seen, "Looking"); {
			piece, err := io.ReadAll(io.LimitReader(resp.Body, 1))
			require.NoError(t, err)
			require.NotEmpty(t, piece)
			seen += string(piece)
		}
		assert.Len(t, r.provider.Requests(), before+1, api)
		require.NoError(t, resp.Body.Close())
	}
}

func TestWhenTheRecallToolIsOffered(t *testing.T) {
	// The tool does not depend on automatic quotes.
	r := newDefaultRig(t, transport.Config{Budget: 8000, Configure: func(_ string, cfg *contextmgr.Config) { cfg.AutoRecall = false }})
	r.provider.Count = func(string, []byte) int { return 0 } // so that no calibration moves the counts
	a := r.reader(strict.OpenAIChat, false, "recall")
	r.bury(a)
	reply := r.step(a, calling("", strict.Call{Name: "winnow_recall", Arguments: recallKey.Arguments}), calling("", recallKey))
	assert.Contains(t, r.last(), hiddenFact)
	require.Equal(t, "recall", reply.Calls[0].Name, "the client keeps its own tool of that name")
	a.AddResult(reply.Calls[0], "Its own.")

	offered := func() bool {
		r.say(a, "Go on.")
		return offersRecall(r.last())
	}
	toolTokens := func() (tokens int) {
		r.inConversation(func(conv *contextmgr.Conversation) { tokens = conv.Usage().Tools })
		return tokens
	}
	with := toolTokens()
	a.Fields["tool_choice"] = "required"
	assert.False(t, offered(), "a plain request")
	assert.Greater(t, with, toolTokens()+50, "the definition counts")
	delete(a.Fields, "tool_choice")
	assert.True(t, offered())
	a.Fields = nil
	assert.False(t, offered(), "no tools of its own")

	r.cfg.NoRecallTool = true
	r.restart()
	a.Declare("read")
	assert.False(t, offered(), "turned off")
	assert.False(t, offered(), "turned off")
	r.requireUntroubled()
}

func TestRecalledTextGoesWithItsSource(t *testing.T) {
	ways := map[string]func(*rig, *agenttest.Agent){
		"erased": func(r *rig, _ *agenttest.Agent) {
			r.inConversation(func(conv *contextmgr.Conversation) { require.NoError(t, conv.Erase(4)) })
		},
		"shortened": func(_ *rig, a *agenttest.Agent) { a.History[2].(agenttest.Object)["content"] = "[cleared]" },
		"taken out": func(_ *rig, a *agenttest.Agent) { a.History = slices.Delete(a.History, 1, 3) },
	}
	for name, remove := range ways {
		t.Run(name, func(t *testing.T) {
			r := newDefaultRig(t, transport.Config{Budget: 8000})
			a := r.reader(strict.OpenAIChat, false)
			r.bury(a)
			assert.Equal(t, "Looking.\n\nFound.", r.step(a, calling("Looking.", recallKey), calling("Found.")).Text)
			r.say(a, "Thanks.")
			require.Contains(t, r.last(), hiddenFact)
			remove(r, a)
			for range 2 {
				r.say(a, "Go on.")
				assert.NotContains(t, r.last(), "heron")
			}
			assert.Equal(t, name != "taken out", len(r.keys()) == 1)
			r.requireUntroubled()
		})
	}
}

func TestAnErasedReplyThatSpannedARecallStaysOut(t *testing.T) {
	for name, last := range map[string]strict.Reply{"text": calling("A secret."), "mixed": calling("A secret.", recallKey, readPage)} {
		t.Run(name, func(t *testing.T) {
			r := newDefaultRig(t, transport.Config{Budget: 8000})
			a := r.reader(strict.OpenAIChat, false)
			r.bury(a)
			for _, call := range r.step(a, calling("Looking.", recallKey), last).Calls {
				a.AddResult(call, "A page.")
			}
			r.say(a, "Thanks.")
			r.inConversation(func(conv *contextmgr.Conversation) {
				view := conv.Peek().Messages
				at := slices.IndexFunc(view, func(m contextmgr.Message) bool { return strings.Contains(m.Text(), "A secret.") })
				require.NoError(t, conv.Erase(view[at].ID))
			})
			for range 2 {
				r.say(a, "Go on.")
				assert.NotContains(t, r.last(), "A secret.")
			}
			assert.Len(t, r.keys(), 1)
			r.requireUntroubled()
		})
	}
}

func TestPromisesHoldWhenTheModelRecallsAtRandom(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for seed := range seedCount(1) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				recallAtRandom(t, api, stream, rand.New(rand.NewPCG(uint64(seed), uint64(len(api)))))
			})
		}
	})
}

func recallAtRandom(t *testing.T, api string, stream bool, dice *rand.Rand) {
	files, err := store.OpenFiles(t.TempDir())
	require.NoError(t, err)
	budget := 7000 + dice.IntN(3000)
	r := newDefaultRig(t, transport.Config{Budget: budget, Store: files})
	a := r.reader(api, stream)
	r.bury(a)

	var said, previous string
	var owed, recalls int
	r.provider.Reply = func(req strict.Request) strict.Reply {
		if req.Summary {
			return strict.Reply{Text: summaryText}
		}
		body := string(req.Body)
		require.LessOrEqual(t, req.Tokens, budget)
		// The last resort against a model that only recalls takes its recalls out of one request.
		if offersRecall(body) {
			if previous != "" && !r.hides() {
				requireExtends(t, previous, body)
			}
			r.requireUntroubled()
			previous, r.events = body, nil
		}

		reply := strict.Reply{Thinking: []string{"", "Let me think."}[dice.IntN(2)]}
		for range dice.IntN(3) {
			if offersRecall(body) {
				arguments := []string{recallKey.Arguments, fmt.Sprintf(`{"id":"msg:%03d"}`, dice.IntN(30)), `{}`}[dice.IntN(3)]
				reply.Calls, recalls = append(reply.Calls, strict.Call{Name: "recall", Arguments: arguments}), recalls+1
			}
		}
		if dice.IntN(2) == 0 {
			reply.Calls, owed = slices.Insert(reply.Calls, dice.IntN(len(reply.Calls)+1), readPage), 1
		}
		if len(reply.Calls) == 0 || dice.IntN(2) == 0 {
			reply.Text = prose(req.Number, 5) + "."
			said += reply.Text
		}
		if dice.IntN(8) == 0 {
			reply.Text += suggest(3 + dice.IntN(30))
		}
		return reply
	}
	for turn := range 30 {
		if dice.IntN(6) == 0 {
			r.restart()
		}
		if dice.IntN(8) == 0 { // The client loses a reply, and asks again.
			_, err := a.Send(t.Context())
			require.NoError(t, err)
			previous = ""
		}
		said, owed = "", 0
		reply := r.step(a)
		require.Equal(t, strings.Join(strings.Fields(said), ""), strings.Join(strings.Fields(reply.Text), ""))
		require.NotContains(t, reply.Raw, "recall")
		require.Len(t, reply.Calls, owed)
		if owed > 0 {
			a.AddResult(reply.Calls[0], prose(turn, dice.IntN(400)))
		} else {
			a.AddUser(prose(turn, 10))
		}
	}
	r.requireUntroubled()
	require.Positive(t, recalls)
	require.Len(t, r.keys(), 1)
	kept, err := json.Marshal(a.History)
	require.NoError(t, err)
	require.NotContains(t, string(kept), "msg:")
}
