package inspect

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/internal/view/markup"
)

func transported(t *testing.T, cfg transport.Config) (*transport.Transport, client) {
	in := &Inspector{AllowChanges: true}
	cfg.OnEvent = in.OnEvent
	managed, err := transport.New(cfg)
	require.NoError(t, err)
	return managed, client{t, in.Handler(managed.Channels())}
}

func talk(t *testing.T, agent *agenttest.Agent, turns int) {
	for turn := range turns {
		_, err := agent.Say(t.Context(), fmt.Sprint("Note ", turn, strings.Repeat(" and so on", 100)))
		require.NoError(t, err)
	}
}

func TestObservingAllowsNoChangeAndShowsItsMisses(t *testing.T) {
	provider := &strict.Provider{Reply: func(req strict.Request) strict.Reply {
		return strict.Reply{Text: map[int]string{1: strings.Repeat("so it is ", 70) + "QX81LM", 14: "It was QX81LM."}[req.Number] + " OK."}
	}}
	managed, api := transported(t, transport.Config{Base: provider, Budget: 3000, Observe: true, Configure: func(_ string, cfg *contextmgr.Config) {
		cfg.NoRecord, cfg.AutoRecall = true, false
	}})
	talk(t, &agenttest.Agent{Client: managed.Client(), API: strict.OpenAIChat, Model: "gpt-4o"}, 14)
	listed := get[conversations](api, "conversations")
	assert.True(t, listed.Observing)
	assert.False(t, listed.Writable)
	key := "?" + listed.Items[0].Query
	for _, route := range []string{"erase", "pin", "restore", "approve", "undo", "settings"} {
		assert.Contains(t, api.refusal(route+key, `{"ids":[2]}`, http.StatusForbidden), "only observing")
	}
	assert.Equal(t, 1, strings.Count(api.raw("view"+key), markup.StandIn))
	assert.NotContains(t, api.raw("edits"+key), markup.StandIn+" "+markup.StandIn)
	assert.Equal(t, 1, get[overview](api, "overview").Totals.Misses)
	misses := get[page[event]](api, "events"+key+"&kind=MISSED").Items
	require.Len(t, misses, 1)
	assert.Equal(t, "QX81LM", misses[0].Detail)
}

func TestARestartChangesNoSize(t *testing.T) {
	for api, model := range map[string]string{
		strict.OpenAIChat: "gpt-4o", strict.OpenAIResponses: "gpt-5", strict.Anthropic: "claude-sonnet-4-5",
		strict.Gemini: "gemini-2.5-pro", strict.Ollama: "llama3", strict.BedrockConverse: "anthropic.claude-sonnet-4-5",
	} {
		files, err := store.OpenFiles(t.TempDir())
		require.NoError(t, err)
		cfg := transport.Config{Base: &strict.Provider{}, Budget: 3000, Store: files}
		managed, before := transported(t, cfg)
		talk(t, &agenttest.Agent{Client: managed.Client(), API: api, Model: model}, 14)
		_, after := transported(t, cfg)
		key := "?" + get[conversations](before, "conversations").Items[0].Query
		for _, route := range []string{"view" + key, "archive" + key, "history" + key, "room" + key + "&id=3", "overview"} {
			assert.Equal(t, before.raw(route), after.raw(route), "%s %s", api, route)
		}
		was, is := get[usage](before, "usage"+key), get[usage](after, "usage"+key)
		was.Revision = is.Revision
		assert.Equal(t, was, is, api)
		assert.Positive(t, is.Saved, api)
	}
}

func TestAConversationIsUntouchedUntilItsFirstEdit(t *testing.T) {
	managed, api := transported(t, transport.Config{Base: &strict.Provider{}, Budget: 3000})
	agent := &agenttest.Agent{Client: managed.Client(), API: strict.OpenAIChat, Model: "gpt-4o"}
	talk(t, agent, 2)
	assert.True(t, get[overview](api, "overview").Items[0].Untouched)
	talk(t, agent, 12)
	assert.False(t, get[overview](api, "overview").Items[0].Untouched)
}

func TestDeferredToolsAreNamed(t *testing.T) {
	managed, api := transported(t, transport.Config{Base: &strict.Provider{}, Budget: 3000})
	agent := &agenttest.Agent{Client: managed.Client(), API: strict.OpenAIChat, Model: "gpt-4o"}
	var tools []corpus.Tool
	for n := range 30 {
		tools = append(tools, corpus.Tool{Name: fmt.Sprint("tool_", n), Description: strings.Repeat("It helps. ", 60), InputSchema: []byte(`{"type":"object"}`)})
	}
	agent.Define(tools...)
	talk(t, agent, 1)
	u := get[usage](api, "usage?"+get[conversations](api, "conversations").Items[0].Query)
	assert.Contains(t, u.DeferredTools, "tool_29")
	assert.False(t, u.Untouched)
}

func TestAnApprovalSaysWhatItWaitsForAndOutlivesARestart(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	api.post("approve", `{"ids":[3]}`)
	nextRequest(t, conv)
	saved, err := conv.Save()
	require.NoError(t, err)
	in := &Inspector{AllowChanges: true}
	conv, err = contextmgr.Load(config(in), saved)
	require.NoError(t, err)
	api = client{t, in.ConversationHandler(conv)}

	approved := get[page[approval]](api, "approved").Items
	require.Len(t, approved, 1)
	assert.Equal(t, []contextmgr.ID{4}, approved[0].WaitsFor)
	api.post("approve", `{"ids":[4]}`)
	approved = get[page[approval]](api, "approved").Items
	require.Len(t, approved, 2)
	assert.Empty(t, approved[0].WaitsFor)
	nextRequest(t, conv)
	assert.Empty(t, get[page[approval]](api, "approved").Items)
}

func TestAnUndoOrARestoreNamesWhatCameBack(t *testing.T) {
	in := &Inspector{AllowChanges: true}
	cfg := config(in)
	cfg.Budget, cfg.NoRecord = 2000, true
	cfg.Compressor = contextmgr.CompressorFunc(func(context.Context, contextmgr.Span) (contextmgr.Summary, error) {
		return contextmgr.Summary{Text: "They spoke of the weather in Oslo."}, nil
	})
	conv, err := contextmgr.New(cfg)
	require.NoError(t, err)
	require.NoError(t, playWeather(conv))
	api := client{t, in.ConversationHandler(conv)}
	newest := func() explainedEdit { return get[page[explainedEdit]](api, "edits").Items[0] }
	hidden := func() (ids []contextmgr.ID) {
		for _, a := range conv.Archive() {
			ids = append(ids, a.Message.ID)
		}
		return ids
	}
	api.post("approve", `{"ids":[3,4]}`)
	nextRequest(t, conv)
	for turn := 0; newest().Kind != "summary"; turn++ {
		require.Less(t, turn, 30)
		_, err := conv.Add(contextmgr.Assistant(strings.Repeat("word ", 200)))
		require.NoError(t, err)
		nextRequest(t, conv)
	}
	before := hidden()
	api.post("undo", fmt.Sprintf(`{"edit":%d}`, newest().Number))
	require.Equal(t, []contextmgr.ID{3, 4}, hidden())
	assert.ElementsMatch(t, before, append(newest().IDs, 3, 4))

	api.post("undo", fmt.Sprintf(`{"edit":%d}`, newest().Number))
	assert.Zero(t, newest().Count, "hiding them again brings nothing back")
	api.post("restore", `{"ids":[4]}`)
	assert.Equal(t, []contextmgr.ID{3, 4}, newest().IDs)
}

func TestRepeatsAreTheOtherMessagesWithItsWords(t *testing.T) {
	conv, api := weather(t, &Inspector{})
	secret, err := conv.Add(contextmgr.User("My door code is 4471."))
	require.NoError(t, err)
	_, err = conv.Add(contextmgr.Assistant("Noted: 4471."), contextmgr.User("Is it my turn?"))
	require.NoError(t, err)
	repeats := get[page[repeat]](api, fmt.Sprint("repeats?id=", int(secret))).Items
	require.Len(t, repeats, 1)
	assert.Equal(t, secret+1, repeats[0].ID)
	assert.Equal(t, "Noted: «4471».", marked(repeats[0].Excerpt))
	for _, r := range get[page[repeat]](api, "repeats?id=3").Items {
		assert.NotEqual(t, contextmgr.ID(4), r.ID, "a result goes with its call")
	}
	assert.Equal(t, http.StatusNotFound, api.call(http.MethodGet, "/api/repeats?id=99", "").Code)
}

func TestASearchTakesWhatPeopleType(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	api.post("approve", `{"ids":[3,4]}`)
	nextRequest(t, conv)
	_, err := conv.Add(contextmgr.User("Where’s my\nparcel, it isn't here"))
	require.NoError(t, err)
	for search, want := range map[string]int{
		`"my parcel"`: 1, `“my parcel”`: 1, `"parcel my"`: 0, "parcel?": 1, "where's": 1, "isn’t": 1,
		"msg:004": 1, "MSG:4": 1, "msg:099": 0, "brief": 0, "?": 1,
	} {
		assert.Len(t, get[searched](api, "search?q="+url.QueryEscape(search)).Items, want, search)
	}
	assert.Equal(t, "«Where’s my» parcel, it isn't here", marked(get[searched](api, "search?q="+url.QueryEscape(`"where's my"`)).Items[0].Match))
	for _, search := range []string{"msg:004", `"sleet"`, "sleet?"} {
		found := get[page[archived]](api, "archive?q="+url.QueryEscape(search)).Items
		require.Len(t, found, 1, search)
		assert.Equal(t, contextmgr.ID(4), found[0].Message.ID)
	}
}

func FuzzTerms(f *testing.F) {
	f.Add(`“a b” msg:4? c++ (`, "A  b \xff")
	f.Fuzz(func(t *testing.T, search, text string) {
		terms := termsOf(search)
		assert.NotContains(t, terms, "")
		literalMatch(text, terms)
	})
}

func TestBranchesAndAccountsDiffer(t *testing.T) {
	const one, other, start = "65btmda65zliwjks4egg", "aabtmda65zliwjks4egg", "~tetxwqcpv3kbreph6sri"
	seen := map[identity]bool{}
	for _, key := range []string{one + "/job", other + "/job", one + "/job" + start, one + "/job~" + other, one + start, one + start + "~" + other} {
		assert.False(t, seen[identityOf(key)], key)
		seen[identityOf(key)] = true
	}
}
