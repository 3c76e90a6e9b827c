package transport_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/memstore"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func (r *rig) namedAgent(name string) *agenttest.Agent {
	a := r.agent(strict.OpenAIChat, false)
	a.Header.Set(transport.ConversationHeader, name)
	return a
}

// work has the agent make a call, and gives it the output.
func (r *rig) work(a *agenttest.Agent, step int, output string) {
	r.t.Helper()
	r.script = []strict.Reply{{Text: prose(step, 60), Calls: []strict.Call{{Name: "count"}}}}
	reply, err := a.Step(r.t.Context())
	require.NoError(r.t, err)
	a.AddResult(reply.Calls[0], output)
}

func (r *rig) savedAt(key string) (saved string) {
	require.NoError(r.t, r.Channels().Read(r.t.Context(), key, func(c *contextmgr.Conversation) error {
		data, err := c.Save()
		saved = string(data)
		return err
	}))
	return saved
}

func TestAClientThatShortensOldOutputStaysOneConversation(t *testing.T) {
	for _, forked := range []bool{false, true} {
		r := newRig(t, transport.Config{Budget: 2000})
		a := r.agent(strict.OpenAIChat, false)
		a.AddUser("Count the fruit.")
		for step := range 30 {
			if forked && step == 3 {
				sibling := r.agent(strict.OpenAIChat, false)
				sibling.History = slices.Clone(a.History)
				r.chat(sibling, 3)
			}
			if r.work(a, step, prose(-step, 100)); step >= 6 {
				a.History[2+2*(step-6)].(agenttest.Object)["content"] = "[collapsed]"
			}
		}
		assert.Len(t, r.keys(), map[bool]int{false: 1, true: 3}[forked], "a fork has a stub beside it")
		assert.Zero(t, r.count(contextmgr.EventRewound))
		assert.Empty(t, r.provider.Violations())
	}
}

func TestConversationsThatDifferOnlyInOutputStayApart(t *testing.T) {
	r := newRig(t, roomy)
	long, short := r.agent(strict.OpenAIChat, false), r.agent(strict.OpenAIChat, false)
	long.AddUser("Count the fruit.")
	for step := range 5 {
		r.work(long, step, prose(step, 100))
		short.History = slices.Clone(long.History)
		for i := 2; i < len(short.History); i += 2 {
			short.History[i] = agenttest.Object{"role": "tool", "content": "None.", "tool_call_id": long.History[i].(agenttest.Object)["tool_call_id"]}
		}
		for _, a := range []*agenttest.Agent{long, short} {
			_, err := a.Send(t.Context())
			require.NoError(t, err)
		}
	}
	assert.Len(t, r.keys(), 2)
}

func TestAClientThatReplacesItsClosingMessageStaysOneConversation(t *testing.T) {
	for _, name := range []string{"", "job"} {
		play := func(closes bool) (stored, summaries int) {
			store := &memstore.Store{}
			r := newRig(t, transport.Config{Budget: 2000, Store: store})
			a := r.namedAgent(name)
			a.AddUser("Count the fruit.")
			for step := range 40 {
				at := len(a.History)
				if closes {
					a.AddUser(fmt.Sprint("Status: step ", step))
				}
				if r.work(a, step, prose(-step, 100)); closes {
					a.History = slices.Delete(a.History, at, at+1)
				}
			}
			require.Len(t, r.keys(), 1)
			batches, err := store.Load(t.Context(), r.keys()[0], 1)
			require.NoError(t, err)
			for _, batch := range batches {
				stored += len(batch.Data)
			}
			return stored, len(r.requests(isSummary))
		}
		steadyStored, steadySummaries := play(false)
		stored, summaries := play(true)
		assert.Less(t, stored, 2*steadyStored)
		assert.LessOrEqual(t, summaries, steadySummaries*3/2+1)
	}
}

func TestAnUnrelatedHistoryUnderTheSameNameIsABranch(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 1500, Store: &memstore.Store{}})
	parent := r.namedAgent("job")
	r.chat(parent, 20)
	key := r.keys()[0]
	saved := r.savedAt(key)

	title, quoting, helper := r.namedAgent("job"), r.namedAgent("job"), r.namedAgent("job")
	r.say(title, "A title, please.")
	assert.NotContains(t, r.last(), summaryText)
	quoting.System, quoting.History = "Write a title.", slices.Clone(parent.History[:2])
	r.say(quoting, "Well?")
	for range 3 {
		r.say(helper, "Search the cellar.")
		r.restart()
	}
	assert.Equal(t, saved, r.savedAt(key))
	require.Len(t, r.keys(), 4)
	for _, branch := range r.keys()[1:] {
		assert.True(t, strings.HasPrefix(branch, key+"~"), branch)
		assert.NotContains(t, r.savedAt(branch), summaryText)
	}
}

func TestANamedHistoryThatLosesItsOpeningKeepsItsKeyAndNoneOfThatText(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 1500})
	a := r.namedAgent("job")
	r.say(a, "My IBAN is DE89370400440532013000.")
	r.chat(a, 20)
	a.History = a.History[2:]
	r.say(a, "What was my IBAN?")
	require.Len(t, r.keys(), 1)
	assert.NotContains(t, r.last()+r.savedAt(r.keys()[0]), "DE8937")
}

func TestAReplyThatComesBackAsAReferenceIsRecognised(t *testing.T) {
	for _, own := range []bool{true, false} {
		r := newRig(t, roomy)
		a := r.agent(strict.OpenAIResponses, false)
		r.prunable(a)
		got := r.say(a, "Next.", strict.Reply{Thinking: "Hm.", Text: "Done.\n" + suggest(3)})
		for i, item := range got.Items {
			id := item.(agenttest.Object)["id"]
			if !own {
				id = fmt.Sprint("msg_other", i)
			}
			a.History[len(a.History)-len(got.Items)+i] = agenttest.Object{"type": "item_reference", "id": id}
		}
		for range 2 {
			r.say(a, "Go on.")
			assert.Equal(t, !own, strings.Contains(r.last(), mark))
			assert.Contains(t, r.last(), "item_reference")
		}
		assert.Equal(t, own, r.count(contextmgr.EventRewound) == 0)
		assert.Equal(t, own, r.count(contextmgr.EventPruneExecuted) == 1)
	}
}

func TestTheSameHistoryGivesTheSameBytesWhateverTheOutputLimitOrModel(t *testing.T) {
	r := newRig(t, transport.Config{})
	a := r.agent(strict.Anthropic, false)
	tools := []any{agenttest.Object{"name": "look", "input_schema": agenttest.Object{"type": "object"}}}
	a.Fields = agenttest.Object{"model": "claude-fable-5", "max_tokens": 1000, "tools": tools}
	r.chat(a, 3)
	a.AddUser("Go on.")
	send := func(model string, limit int) string {
		a.Fields["model"], a.Fields["max_tokens"] = model, limit
		_, err := a.Send(t.Context())
		require.NoError(t, err)
		return strings.NewReplacer(model, "", fmt.Sprintf(`"max_tokens":%d`, limit), "").Replace(r.last())
	}
	first := send("claude-fable-5", 1000)
	require.Contains(t, first, "[msg:")
	assert.Equal(t, first, send("claude-fable-5", 64_000))
	assert.Equal(t, first, send("claude-opus-4-8", 1000))
	assert.Equal(t, first, send("claude-sonnet-4-5", 32_000))
}

func TestEveryFormatOfJSONMakesAResponsesRequestPlain(t *testing.T) {
	for format, plain := range map[string]bool{"json_object": true, "json_schema": true, "text": false} {
		r := newRig(t, roomy)
		a := r.agent(strict.OpenAIResponses, false)
		a.Fields = agenttest.Object{"text": agenttest.Object{"format": agenttest.Object{"type": format}}}
		r.say(a, "Hello.")
		assert.Equal(t, !plain, strings.Contains(r.last(), "[msg:"), format)
	}
}
