package transport_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func crate(i int) string { return fmt.Sprintf("crate_%d", i) }

// crates returns tools of about 200 tokens each.
func crates(n int) (tools []corpus.Tool) {
	for i := range n {
		tools = append(tools, corpus.Tool{
			Name: crate(i), Description: fmt.Sprintf("Opens shelf%d. %s", i, prose(i, 100)),
			InputSchema: []byte(`{"type":"object","properties":{"lid":{"type":"integer"}}}`),
		})
	}
	return tools
}

func recallOf(query string) strict.Call {
	return strict.Call{Name: "recall", Arguments: fmt.Sprintf(`{"query":%q}`, query)}
}

func toolsOf(body string) string {
	root := rawjson.Of(body)
	return root.Get("tools").Raw() + root.Get("toolConfig", "tools").Raw()
}

func defines(body, name string) bool { return strings.Contains(toolsOf(body), `"name":"`+name+`"`) }

func (r *rig) packer(api string, stream bool, tools []corpus.Tool) *agenttest.Agent {
	a := r.reader(api, stream)
	a.Define(tools...)
	a.AddUser("Pack the fruit.")
	return a
}

func toolStore(t *testing.T) contextmgr.Store {
	files, err := store.OpenFiles(t.TempDir())
	require.NoError(t, err)
	return files
}

func TestALoadedToolStaysLoaded(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		var report transport.Report
		r := newDefaultRig(t, transport.Config{
			Budget: 8000, Store: toolStore(t), KeepTools: []string{crate(3)},
			OnRequest: func(_ context.Context, latest transport.Report) { report = latest },
		})
		a := r.packer(api, stream, crates(60))
		reply := r.step(a, calling("", recallOf("shelf7")), calling("", strict.Call{Name: crate(7)}))
		require.Len(t, reply.Calls, 1)
		first := string(r.provider.Requests()[0].Body)
		assert.True(t, defines(first, crate(3)))
		assert.False(t, defines(first, crate(7)))
		assert.Contains(t, toolsOf(first), "crate_6, crate_7, crate_8")
		assert.True(t, defines(r.last(), crate(7)))
		assert.Len(t, report.DeferredTools, 58)
		assert.Greater(t, report.Before.Input, 8000)

		loaded := toolsOf(r.last())
		r.restart()
		a.AddResult(reply.Calls[0], "Open.")
		r.step(a)
		assert.Equal(t, loaded, toolsOf(r.last()))
		r.inConversation(func(conv *contextmgr.Conversation) { assert.Equal(t, report.DeferredTools, conv.Usage().DeferredTools) })
		assert.Equal(t, 1, r.count(transport.EventToolsDeferred))
		assert.Equal(t, 1, r.count(transport.EventToolsLoaded))
		r.requireUntroubled()
	})
}

func TestToolsAreWholeUntilAnEditIsDue(t *testing.T) {
	var size int
	probe := newDefaultRig(t, transport.Config{Budget: 100_000, OnRequest: func(_ context.Context, r transport.Report) { size = r.Before.Input }})
	probe.provider.Count = func(string, []byte) int { return 0 }
	probe.step(probe.packer(strict.OpenAIChat, false, crates(30)))

	r := newDefaultRig(t, transport.Config{Budget: size * 100 / 77})
	r.provider.Count = probe.provider.Count
	a := r.packer(strict.OpenAIChat, false, crates(30))
	for page := 0; r.count(transport.EventToolsDeferred) == 0; page++ {
		require.Less(t, page, 40)
		body := string(a.Body())
		a.AddResult(r.step(a, calling("", strict.Call{Name: crate(1)})).Calls[0], prose(page, 20))
		require.Equal(t, r.count(transport.EventToolsDeferred) == 0, r.last() == body)
	}
	assert.Greater(t, len(a.History), 4)
	assert.True(t, defines(r.last(), crate(1)), "it is in use")
	assert.False(t, defines(r.last(), crate(2)))
	assert.False(t, r.hides(), "the deferral made room enough")

	other := r.packer(strict.OpenAIChat, false, crates(30))
	body := string(other.Body())
	r.step(other)
	assert.Equal(t, body, r.last(), "a conversation that starts alike has had no edit")
}

func TestSomeRequestsKeepEveryTool(t *testing.T) {
	for name, change := range map[string]func(*transport.Config, agenttest.Object){
		"the setting": func(cfg *transport.Config, _ agenttest.Object) { cfg.KeepAllTools = true },
		"no recall":   func(cfg *transport.Config, _ agenttest.Object) { cfg.NoRecallTool = true },
		"JSON mode": func(_ *transport.Config, f agenttest.Object) {
			f["response_format"] = agenttest.Object{"type": "json_object"}
		},
		"any tool": func(_ *transport.Config, f agenttest.Object) { f["tool_choice"] = "required" },
	} {
		t.Run(name, func(t *testing.T) {
			cfg, fields := transport.Config{Budget: 8000}, agenttest.Object{}
			change(&cfg, fields)
			r := newDefaultRig(t, cfg)
			a := r.agent(strict.OpenAIChat, false)
			a.Fields = fields
			a.Define(crates(60)...)
			_, err := a.Say(t.Context(), "Pack the fruit.")
			require.ErrorContains(t, err, "the largest part is the tool definitions")
		})
	}
}

func TestToolsThatLeaveRoomAreNotDeferred(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Budget: 12_000})
	a := r.packer(strict.OpenAIChat, false, crates(30))
	r.step(a)
	for turn := range 20 {
		r.say(a, prose(turn, 400))
	}
	require.True(t, r.hides())
	assert.True(t, defines(r.last(), crate(29)))
}

func TestAForcedToolGoesWhole(t *testing.T) {
	type object = agenttest.Object
	name := object{"name": crate(9)}
	for api, force := range map[string]func(object){
		strict.OpenAIChat:      func(f object) { f["tool_choice"] = object{"type": "function", "function": name} },
		strict.OpenAIResponses: func(f object) { f["tool_choice"] = object{"type": "function", "name": crate(9)} },
		strict.Anthropic:       func(f object) { f["tool_choice"] = object{"type": "tool", "name": crate(9)} },
		strict.BedrockConverse: func(f object) { f["toolConfig"].(object)["toolChoice"] = object{"tool": name} },
		strict.Gemini: func(f object) {
			f["toolConfig"] = object{"functionCallingConfig": object{"mode": "ANY", "allowedFunctionNames": []string{crate(9)}}}
		},
	} {
		t.Run(api, func(t *testing.T) {
			r := newDefaultRig(t, transport.Config{Budget: 8000})
			a := r.packer(api, false, crates(60))
			force(a.Fields)
			assert.Len(t, r.step(a, calling("", strict.Call{Name: crate(9)})).Calls, 1)
			assert.True(t, defines(r.last(), crate(9)))
			assert.False(t, defines(r.last(), crate(8)) || offersRecall(r.last()))
			r.requireUntroubled()
		})
	}
}

func TestToolsThatMeanMoreToTheProviderStay(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Budget: 8000})
	a := r.packer(strict.Anthropic, false, crates(60))
	tools := a.Fields["tools"].([]any)
	tools[1].(agenttest.Object)["defer_loading"] = true
	tools[2].(agenttest.Object)["allowed_callers"] = []string{"code_execution_20260120"}
	tools[59].(agenttest.Object)["cache_control"] = agenttest.Object{"type": "ephemeral"}
	a.Fields["tools"] = append(tools, agenttest.Object{"type": "web_search_20250305", "name": "web_search"})
	r.step(a)
	for _, name := range []string{crate(1), crate(2), crate(59), "web_search"} {
		assert.True(t, defines(r.last(), name), name)
	}
	assert.False(t, defines(r.last(), crate(3)))
}

func TestGeminiIsSentNoEmptyGroup(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Budget: 8000})
	a := r.packer(strict.Gemini, false, nil)
	var groups []any
	for _, tool := range crates(60) {
		a.Define(tool)
		groups = append(groups, a.Fields["tools"].([]any)...)
	}
	a.Fields["tools"] = groups
	r.step(a, calling("", recallOf(crate(4))))
	assert.Equal(t, 2, rawjson.Of(toolsOf(r.last())).Len(), "one for the loaded tool, and one for recall")
	assert.True(t, defines(r.last(), crate(4)) && offersRecall(r.last()))
}

func TestASearchOfTheHistoryLoadsNoTool(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Budget: 8000})
	a := r.packer(strict.OpenAIChat, false, append(crates(60), corpus.Tool{Name: "cut_key", InputSchema: []byte(`{}`)}))
	r.say(a, "Go on.", strict.Reply{Text: prose(0, 300) + " Note that " + hiddenFact + "."})
	r.chat(a, 60)
	require.NotContains(t, r.last(), hiddenFact)
	r.say(a, "Well?", calling("", recallKey))
	assert.Contains(t, r.last(), hiddenFact)
	assert.Contains(t, r.last(), "could load by name: cut_key")
	assert.Zero(t, r.count(transport.EventToolsLoaded))
}

func TestTheProvidersRefusalOutlivesADeferral(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Budget: 8000})
	r.provider.Unsupported = []string{"seed"}
	a := r.packer(strict.OpenAIChat, false, crates(60))
	a.Fields["seed"] = 1
	_, err := a.Step(t.Context())
	require.ErrorContains(t, err, "seed")
}

func TestAnOverflowIsCuredByDeferring(t *testing.T) {
	r := newDefaultRig(t, transport.Config{})
	r.provider.Window = 8000
	r.step(r.packer(strict.OpenAIResponses, false, crates(60)))
	assert.Len(t, r.requests(overflowed), 1)
	assert.Equal(t, 1, r.count(transport.EventToolsDeferred))
}

// A simulated model recalls and calls tools at random, loaded or not, between restarts.
func TestPromisesHoldWithDeferredTools(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for seed := range seedCount(1) {
			playWithTools(t, api, stream, rand.New(rand.NewPCG(uint64(seed), uint64(len(t.Name())))))
		}
	})
}

func playWithTools(t *testing.T, api string, stream bool, random *rand.Rand) {
	budget, tools := 7000+random.IntN(2000), 45+random.IntN(15)
	r := newDefaultRig(t, transport.Config{Budget: budget, Store: toolStore(t)})
	r.provider.Window = budget
	a, rounds := r.packer(api, stream, crates(tools)), 0
	r.provider.Reply = func(req strict.Request) strict.Reply {
		if req.Summary {
			return strict.Reply{Text: summaryText}
		}
		if rounds++; rounds > 3 {
			return strict.Reply{Text: "Packed."}
		}
		reply := strict.Reply{Text: []string{"", prose(req.Number, 5)}[random.IntN(2)], Thinking: []string{"", "Which one?"}[random.IntN(2)]}
		for range 1 + random.IntN(2) {
			call := strict.Call{Name: crate(random.IntN(tools)), Arguments: fmt.Sprintf(`{"lid":%d}`, req.Number)}
			if !defines(string(req.Body), call.Name) {
				call.Arguments = `{"guessed":true}`
				if random.IntN(2) == 0 && offersRecall(string(req.Body)) {
					call = recallOf(call.Name)
				}
			} else if len(reply.Calls) > 0 && strings.Contains(reply.Calls[0].Arguments, "lid") {
				break // The test's client answers one call at a time.
			}
			reply.Calls = append(reply.Calls, call)
		}
		return reply
	}
	previous, deferred, lateLoad := "", false, false
	for step := range 20 {
		if random.IntN(5) == 0 {
			r.restart()
		}
		body := string(a.Body())
		r.events, rounds = nil, 0
		reply := r.step(a)
		r.requireUntroubled()
		for _, req := range r.requests(overflowed) {
			require.Equal(t, 1, req.Number, "Fits, once the provider has given a count")
		}
		require.NotContains(t, reply.Raw, "guessed", "No harm")
		sent := r.last()
		if deferred = deferred || r.count(transport.EventToolsDeferred) > 0; !deferred {
			require.Equal(t, body, sent, "Untouched")
		}
		for i := range tools {
			listed := strings.Contains(toolsOf(sent), crate(i)+",") || strings.Contains(toolsOf(sent), crate(i)+`"`)
			require.True(t, listed, "Reachable: step %d, %s", step, crate(i))
			if defines(previous, crate(i)) && r.count(transport.EventToolsDeferred) == 0 {
				require.True(t, defines(sent, crate(i)), "a tool is unloaded only at an edit: step %d", step)
			}
		}
		if previous != "" && !lateLoad && !r.edited() && r.count(transport.EventToolsDeferred)+r.count(transport.EventToolsLoaded) == 0 {
			require.Equal(t, toolsOf(previous), toolsOf(sent), "Stable: step %d", step)
		}
		if previous != "" && !r.edited() && r.count(transport.EventToolsDeferred) == 0 {
			require.True(t, strings.HasPrefix(historyOf(t, sent), historyOf(t, previous)), "Stable: step %d", step)
		}
		lateLoad = r.count(transport.EventToolsLoaded) > 0 // Beside a call of the client's, it shows in the next request.
		for _, call := range reply.Calls {
			require.True(t, defines(sent, call.Name) && call.Name != "recall", call.Name)
			a.AddResult(call, prose(step, 300))
		}
		if previous = sent; len(reply.Calls) == 0 {
			a.AddUser(prose(step, 150))
		}
	}
	require.True(t, deferred)
	require.Len(t, r.keys(), 1)
}
