package inspect

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
)

// The names are written out here because renaming one would break callers.
func TestFieldNames(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	check := func(route, want string) {
		var names []string
		for _, match := range regexp.MustCompile(`"(\w+)":`).FindAllStringSubmatch(api.raw(route), -1) {
			if !slices.Contains(names, match[1]) {
				names = append(names, match[1])
			}
		}
		assert.ElementsMatch(t, strings.Fields(want), names, route)
	}
	const message = " message id role pinned parts kind text name call_id"
	check("conversations", "total items key query writable")
	check("usage", "revision used budget trigger system tools summary messages estimated saved tokens_saved money_saved name model currency unpriced"+
		" erasures request latest savings_estimated untouched")
	check("view?max_text=20", "total items tokens omitted"+message)
	check("pending", "total items reason confidence tokens"+message)
	check("events", "total items number time kind ids count tokens confidence detail")
	check("settings", "budget pruning manual_approval thresholds user assistant tool")
	api.post("approve", `{"ids":[3,4]}`)
	nextRequest(t, conv)
	check("archive", "total items edit reason confidence saved shortened"+message)
	check("edits", "total items number kind after count saved undone ids reason text")
	check("repeats?id=2", "total items id role excerpt text marked")
	check("room?id=4", "fits need budget")
	const profile = " items key query name request model used budget tokens_saved money_saved currency unpriced latest savings_estimated untouched"
	check("overview", "total totals counted uncounted money erasures estimated"+profile)
	check("search?q=sleet", "next conversations match text marked"+profile)
	check("history", "turns after sent unmanaged edits number kind count saved undone")
}

func TestEmptyListsAreNotNull(t *testing.T) {
	conv, err := contextmgr.New(contextmgr.Config{Budget: 100})
	require.NoError(t, err)
	api := client{t, new(Inspector).ConversationHandler(conv)}
	for _, route := range []string{"view", "archive", "pending", "events"} {
		assert.JSONEq(t, `{"total":0,"items":[]}`, api.raw(route))
	}
	assert.JSONEq(t, `{"turns":[],"edits":[]}`, api.raw("history"))
}

func TestViewIsWhatTheModelGets(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	api.post("approve", `{"ids":[3,4]}`)
	nextRequest(t, conv)
	sent, err := conv.Fit(t.Context())
	require.NoError(t, err)

	view := get[page[visible]](api, "view")
	require.Len(t, view.Items, len(sent.Messages))
	for i, m := range sent.Messages {
		assert.Equal(t, m.ID, view.Items[i].Message.ID)
		assert.Equal(t, m.Parts[0].Text, view.Items[i].Message.Parts[0].Text)
		_, sizes := inner(conv).Peek()
		assert.Equal(t, sizes[i], view.Items[i].Tokens)
	}
	u := get[usage](api, "usage")
	assert.Equal(t, sent.Tokens, u.Used)
	assert.Equal(t, u.Used, u.System+u.Tools+u.Summary+u.Messages)

	assert.Equal(t, page[visible]{view.Total, view.Items[2:4]}, get[page[visible]](api, "view?offset=2&limit=2"))
	assert.Equal(t, page[visible]{view.Total, []visible{}}, get[page[visible]](api, "view?offset=99"))
}

func TestMaxTextCutsBetweenCharacters(t *testing.T) {
	_, api := weather(t, &Inspector{})
	got := get[page[suggestion]](api, "pending?max_text=8").Items[1].Message.Parts[0]
	assert.Equal(t, "sleet ", got.Text)
	assert.Equal(t, len(rawWeather)-len("sleet "), got.Omitted)
}

func TestMediaIsDescribedAndNotSent(t *testing.T) {
	conv, api := weather(t, &Inspector{})
	_, err := conv.Add(contextmgr.Message{Role: contextmgr.RoleUser, Native: "pixels", Parts: []contextmgr.Part{
		{Kind: contextmgr.PartMedia, Media: &contextmgr.Media{Type: "image/png", Width: 8, Height: 6, Ref: "pixels"}},
		{Kind: contextmgr.PartMedia, Media: &contextmgr.Media{Type: "audio/ogg; codecs=opus"}},
	}})
	require.NoError(t, err)
	assert.Contains(t, api.raw("view"), `{"kind":"media","text":"image/png, 8×6"}`)
	assert.Contains(t, api.raw("view"), `"audio/ogg; codecs=opus"`)
	assert.NotContains(t, api.raw("view"), "pixels")
}

func TestApproveSearchAndRestore(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	api.post("approve", `{"ids":[3,4]}`)
	nextRequest(t, conv)
	assert.Equal(t, 2, get[page[archived]](api, "archive").Total)

	found := get[page[archived]](api, "archive?q=sleet").Items
	require.Len(t, found, 1)
	assert.Equal(t, rawWeather, found[0].Message.Parts[0].Text)
	assert.Equal(t, "Raw data", found[0].Reason)
	assert.InDelta(t, 0.9, found[0].Confidence, 1e-9)
	assert.Greater(t, found[0].Saved, 100)

	api.post("restore", `{"ids":[4]}`)
	assert.Empty(t, conv.Archive())
}

func TestRejectPinAndUnpin(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	api.post("reject", `{"ids":[3,4]}`)
	nextRequest(t, conv)
	assert.Empty(t, conv.Pending())
	assert.Empty(t, conv.Archive())

	pinned := func() bool { return get[page[visible]](api, "view").Items[1].Message.Pinned }
	assert.Equal(t, http.StatusNotFound, api.call(http.MethodPost, "/api/pin", `{"ids":[2,99]}`).Code)
	assert.False(t, pinned(), "a request with a bad ID does nothing")
	api.post("pin", `{"ids":[2]}`)
	assert.True(t, pinned())
	api.post("unpin", `{"ids":[2]}`)
	assert.False(t, pinned())
}

func TestSettingsChangeOnlyWhatIsNamed(t *testing.T) {
	_, api := weather(t, &Inspector{AllowChanges: true})
	api.post("settings", `{"pruning":false,"thresholds":{"tool":0.6}}`)
	api.post("settings", `{"budget":5000}`)
	assert.JSONEq(t, `{"budget":5000,"pruning":false,"manual_approval":true,"thresholds":{"user":0.8,"assistant":0.8,"tool":0.6}}`,
		api.raw("settings"))
}

func TestChangesAreStoredUnderTheirKey(t *testing.T) {
	files, err := store.OpenFiles(t.TempDir())
	require.NoError(t, err)
	in := &Inspector{AllowChanges: true}
	open := func() *contextmgr.Channels {
		channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{Store: files, Config: func(string) contextmgr.Config { return config(in) }})
		require.NoError(t, err)
		return channels
	}
	keys := []string{"", "../a b+c&key=d#e%", "Team", "\xff"}
	channels := open()
	for _, key := range keys {
		require.NoError(t, channels.Update(t.Context(), key, playWeather))
	}
	api := client{t, in.Handler(channels)}
	listed := get[conversations](api, "conversations").Items
	require.Len(t, listed, len(keys))
	for i, c := range listed {
		api.post("settings?"+c.Query, fmt.Sprintf(`{"budget":%d}`, 5000+i))
		assert.Equal(t, 2, get[page[event]](api, "events?kind=PRUNE_SUGGESTION&"+c.Query).Total)
	}
	assert.Equal(t, listed[2:3], get[conversations](api, "conversations?q=tEA").Items)

	assert.Equal(t, http.StatusNotFound, api.call(http.MethodPost, "/api/settings?key=new", `{"budget":5000}`).Code)
	assert.Equal(t, len(keys), get[conversations](api, "conversations").Total, "a change creates no conversation")

	restarted := open()
	for i, key := range keys {
		require.NoError(t, restarted.Read(t.Context(), key, func(conv *contextmgr.Conversation) error {
			assert.Equal(t, 5000+i, conv.Settings().Budget)
			return nil
		}))
	}
}

func TestEventsAreBoundedAndFiltered(t *testing.T) {
	in := &Inspector{MaxEvents: 3}
	_, api := weather(t, in)
	in.OnEvent(contextmgr.Event{Kind: contextmgr.EventMasked, Messages: slices.Repeat([]contextmgr.ID{7}, 5000), Confidence: math.NaN()})
	in.OnEvent(contextmgr.Event{Kind: contextmgr.EventMasked, Channel: "another"})
	in.OnEvent(contextmgr.Event{Kind: contextmgr.EventSummaryFailed, Detail: strings.Repeat("é", 9000), Err: errors.New("Timed out")})

	events := get[page[event]](api, "events").Items
	require.Len(t, events, 2)
	assert.Equal(t, strings.Repeat("é", maxEventText/2)+"…", events[0].Detail)
	assert.Equal(t, events[0].Number-2, events[1].Number)
	assert.Len(t, events[1].IDs, maxEventIDs)
	assert.Equal(t, 5000, events[1].Count)

	for filter, want := range map[string][]event{
		"kind=MASKED,CLIPPED": events[1:], "q=timed": events[:1], "q=msg:007": events[1:], "kind=MASKED&q=timed": {},
	} {
		assert.Equal(t, want, get[page[event]](api, "events?"+filter).Items, filter)
	}
	_, api = weather(t, &Inspector{MaxEvents: -1})
	assert.Zero(t, get[page[event]](api, "events").Total)
}

func TestReadingWhileTheAgentRuns(t *testing.T) {
	conv, api := weather(t, &Inspector{MaxEvents: 20})
	var agent sync.WaitGroup
	agent.Go(func() {
		for range 200 {
			_, err := conv.Add(contextmgr.User("More."), contextmgr.Assistant("Yes."))
			assert.NoError(t, err)
		}
	})
	for range 50 {
		for _, route := range []string{"usage", "history", "view", "archive", "pending", "events"} {
			api.raw(route)
		}
	}
	agent.Wait()
	assert.Equal(t, 407, get[page[visible]](api, "view").Total)
}
