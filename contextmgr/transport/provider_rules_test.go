package transport_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestAStepThatLoadedAToolStaysWhileItIsCalled(t *testing.T) {
	t.Parallel()
	const reference, found = `{"type":"tool_reference","tool_name":"query"}`, `"tools":[{"name":"query","type":"function"}]`
	for name, c := range map[string]struct{ api, loads, step string }{
		"Claude's client": {strict.Anthropic, reference, `,{"role":"assistant","content":[{"type":"tool_use","id":"s","name":"find","input":{}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"s","content":[%s]}]}`},
		"Claude's server": {strict.Anthropic, reference, `,{"role":"assistant","content":[{"type":"server_tool_use","id":"s","name":"tool_search_tool_regex","input":{}},` +
			`{"type":"tool_search_tool_result","tool_use_id":"s","content":{"type":"tool_search_tool_search_result","tool_references":[%s]}},` +
			`{"type":"tool_use","id":"q","name":"query","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"q","content":"None."}]}`},
		"OpenAI's client": {strict.OpenAIResponses, found, `,{"type":"tool_search_call","call_id":"s","arguments":{}},{"type":"tool_search_output","call_id":"s",%s}`},
		"OpenAI's server": {strict.OpenAIResponses, found, `,{"type":"tool_search_call","call_id":null,"arguments":{}},{"type":"tool_search_output","call_id":null,%s}`},
	} {
		t.Run(name, func(t *testing.T) {
			base, form := &recorder{answer: "{}"}, toolSteps[c.api]
			r := newRig(t, transport.Config{Base: base, Budget: 4000})
			steps := fmt.Sprintf(c.step, c.loads)
			for i := range 120 {
				step := fmt.Sprintf(form.step, fmt.Sprint("call_", i), "", prose(i, 300))
				if i >= 50 {
					step = strings.Replace(step, `"query"`, `"que"`, 1)
				}
				steps += step
				status, reply := r.post(c.api, fmt.Sprintf(form.request, steps))
				require.Equal(t, http.StatusOK, status, reply)
				if i < 50 {
					require.Contains(t, base.last(), c.loads, "step %d", i)
				}
				if i == 49 {
					require.NotContains(t, base.last(), `"call_1"`, "later steps have gone")
				}
			}
			assert.NotContains(t, base.last(), c.loads, "it goes once the tool is idle")
		})
	}
}

func TestThinkingThatIsDroppedTakesNoRoom(t *testing.T) {
	t.Parallel()
	// gaps returns the number of steps before each edit.
	gaps := func(model string) (counts []int) {
		r := newRig(t, transport.Config{Budget: 12000, Store: openStore(t)})
		r.provider.Count = func(string, []byte) int { return 0 } // so that no calibration makes up for it
		a := r.reader(strict.Anthropic, false)
		a.Model, r.provider.BindThinking = model, model == "claude-opus-5-6"
		a.AddUser("Read all the pages.")
		steps, lastEdit := 0, contextmgr.ID(0)
		for page := range 60 {
			reply := r.step(a, strict.Reply{Thinking: prose(page, 500), Calls: []strict.Call{readPage}})
			a.AddResult(reply.Calls[0], prose(page, 20))
			steps++
			r.inConversation(func(conv *contextmgr.Conversation) {
				if edits := conv.Edits(); len(edits) > 0 && edits[len(edits)-1].After != lastEdit {
					counts, steps, lastEdit = append(counts, steps), 0, edits[len(edits)-1].After
				}
			})
			if page == 30 {
				r.restart()
			}
		}
		r.requireUntroubled()
		require.Greater(t, len(counts), 2)
		return counts
	}
	bound, kept := gaps("claude-opus-5-6"), gaps("claude-opus-4-6")
	assert.Greater(t, slices.Min(bound)*10, bound[0]*7, "later edits come about as late as the first: %v", bound)
	assert.Less(t, slices.Min(kept)*bound[0], slices.Min(bound)*kept[0], "a model that keeps its thinking loses more room: %v, %v", kept, bound)
}

func TestRecallIsAddedOnlyWhereItCanBeCalledAndThenStays(t *testing.T) {
	t.Parallel()
	type object = agenttest.Object
	read := []object{{"type": "function", "name": "read", "function": object{"name": "read"}}}
	for _, c := range []struct {
		api, field string
		choice     any
	}{
		{strict.OpenAIChat, "tool_choice", "none"},
		{strict.OpenAIChat, "tool_choice", object{"type": "allowed_tools", "allowed_tools": object{"mode": "auto", "tools": read}}},
		{strict.OpenAIResponses, "tool_choice", object{"type": "allowed_tools", "mode": "auto", "tools": read}},
		{strict.Anthropic, "tool_choice", object{"type": "none"}},
		{strict.Gemini, "toolConfig", object{"functionCallingConfig": object{"mode": "NONE"}}},
		{strict.Gemini, "toolConfig", object{"functionCallingConfig": object{"mode": "VALIDATED", "allowedFunctionNames": []string{"read"}}}},
	} {
		t.Run(c.api, func(t *testing.T) {
			r := newDefaultRig(t, transport.Config{Budget: 4000, Store: openStore(t)})
			a := r.reader(c.api, false)
			a.Fields[c.field] = c.choice
			for i := range 15 {
				r.say(a, prose(i, 300))
				require.False(t, offersRecall(r.last()))
			}
			require.NotContains(t, r.last(), prose(3, 300), "there has been an edit")

			delete(a.Fields, c.field)
			r.say(a, "Go on.")
			assert.True(t, offersRecall(r.last()))

			r.restart()
			a.Fields[c.field] = c.choice
			r.say(a, "Sum up.")
			assert.True(t, offersRecall(r.last()))
			r.requireUntroubled()
		})
	}
}

func TestToolsThatCannotBeCalledAreDeferredWithoutRecall(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Budget: 8000})
	a := r.packer(strict.OpenAIChat, false, crates(60))
	a.Fields["tool_choice"] = "none"
	r.step(a)
	assert.False(t, defines(r.last(), crate(59)) || offersRecall(r.last()))
	r.requireUntroubled()
}

func TestAHistoryThatTheProviderClearsIsLeftAloneUntilItsUsageNearsTheBudget(t *testing.T) {
	const budget = 8000
	for name, goesOnAsking := range map[string]bool{"it clears no more": true, "the client stops asking": false} {
		t.Run(name, func(t *testing.T) {
			r := newDefaultRig(t, transport.Config{Budget: budget})
			cleared, clearsMore := 0, true
			r.provider.Count = func(_ string, body []byte) int {
				tokens := len(body) / 5
				if clearsMore {
					cleared = max(0, tokens-1000)
				}
				if !r.hides() {
					tokens -= cleared
				}
				assert.LessOrEqual(t, tokens, budget)
				return tokens
			}
			a := r.reader(strict.Anthropic, false)
			a.Fields["context_management"] = agenttest.Object{"edits": []agenttest.Object{{"type": "clear_tool_uses_20250919"}}}
			a.AddUser("Read all the pages.")
			read := func(pages int) {
				for page := range pages {
					a.AddResult(r.step(a, calling("", readPage)).Calls[0], prose(page, 600))
				}
			}
			read(20)
			require.False(t, r.hides())
			require.Greater(t, len(r.last())/5, budget)

			if clearsMore = false; !goesOnAsking {
				cleared = 0
				delete(a.Fields, "context_management")
			}
			read(12)
			assert.True(t, r.hides())
			r.requireUntroubled()
		})
	}
}
