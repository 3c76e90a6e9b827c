package inspect

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
)

const secret = "DE89370400440532013000"

// confide puts the secret in message 2, and in all that can repeat a message.
func confide(t *testing.T, in *Inspector, channels *contextmgr.Channels) {
	require.NoError(t, channels.Update(t.Context(), "a", func(conv *contextmgr.Conversation) error {
		_, err := conv.Add(contextmgr.System("Be brief."), contextmgr.User("My account is "+secret),
			contextmgr.Assistant(strings.Repeat("Noted. ", 50)), contextmgr.User("Thanks."))
		require.NoError(t, err)
		_, err = conv.AddReply(contextmgr.Assistant(`Bye.<prune_suggestions><context_summary>Account ` + secret + `</context_summary>` +
			`<suggestion id="3" confidence="0.9" reason="Only about ` + secret + `"/></prune_suggestions>`))
		require.NoError(t, err)
		require.NoError(t, conv.Approve(3))
		nextRequest(t, conv)
		return nil
	}))
	in.OnEvent(contextmgr.Event{Kind: contextmgr.EventRecalled, Channel: "a", Detail: secret})
	in.OnEvent(contextmgr.Event{Kind: contextmgr.EventSummaryFailed, Channel: "a", Err: errors.New("refused: " + secret)})
}

// holding returns the routes whose answers hold the secret.
func holding(api client) (found []string) {
	for name, route := range routes {
		for _, search := range []string{"", "&q=account", "&q=noted"} {
			if route.get != nil && strings.Contains(api.call(http.MethodGet, "/api/"+name+"?key=a&id=3"+search, "").Body.String(), secret) {
				found = append(found, name)
			}
		}
	}
	return found
}

func TestNoAnswerHoldsErasedText(t *testing.T) {
	erase := func(conv *contextmgr.Conversation) error { return conv.Erase(2) }
	for _, by := range []string{"the inspector", "the program", "another replica", "the replica that added it"} {
		t.Run(by, func(t *testing.T) {
			files, err := store.OpenFiles(t.TempDir())
			require.NoError(t, err)
			open := func(in *Inspector) *contextmgr.Channels {
				channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{Store: files, Config: func(string) contextmgr.Config { return config(in) }})
				require.NoError(t, err)
				return channels
			}
			in := &Inspector{AllowChanges: true}
			channels := open(in)
			confide(t, in, channels)
			in.OnEvent(contextmgr.Event{Kind: contextmgr.EventRecalled, Channel: "b", Detail: "another's"})
			api := client{t, in.Handler(channels)}
			require.Subset(t, holding(api), []string{"overview", "search", "view", "events", "edits", "archive"})

			switch by {
			case "the inspector":
				api.post("erase?key=a", `{"ids":[2]}`)
			case "the program":
				require.NoError(t, channels.Update(t.Context(), "a", erase))
				for _, e := range in.events.of("a") {
					assert.NotContains(t, e.Detail+e.Error, secret, "it leaves memory at once")
				}
			case "the replica that added it":
				in.events.change("a", func(e *event) { e.added = 0 })
				fallthrough
			default:
				require.NoError(t, open(&Inspector{}).Update(t.Context(), "a", erase))
			}
			assert.Empty(t, holding(api))
			assert.Empty(t, get[searched](api, "search?q="+secret).Items)
			assert.True(t, get[page[event]](api, "events?key=a&kind=RECALLED").Items[0].Redacted)
			assert.Equal(t, "another's", in.events.of("b")[0].Detail)

			in.OnEvent(contextmgr.Event{Kind: contextmgr.EventRecalled, Channel: "a", Detail: "a later query"})
			assert.Contains(t, api.raw("events?key=a"), "a later query")
		})
	}
}

func TestAToolResultErasedUnannouncedIsNoticed(t *testing.T) {
	in := &Inspector{}
	conv, _ := weather(t, in)
	saved, err := conv.Save()
	require.NoError(t, err)
	elsewhere, err := contextmgr.Load(config(&Inspector{}), saved)
	require.NoError(t, err)
	api := client{t, in.ConversationHandler(elsewhere)}
	require.Contains(t, api.raw("events"), "Raw data")
	require.NoError(t, elsewhere.Erase(4))
	assert.NotContains(t, api.raw("events"), "Raw data")
}

func TestARewindKeepsTheEventsAndANewConversationDoesNot(t *testing.T) {
	in := &Inspector{}
	d, api := newDated(t, in)
	confide(t, in, d.Channels)
	require.NoError(t, d.Update(t.Context(), "a", func(conv *contextmgr.Conversation) error { return conv.Rewind(5) }))
	assert.Contains(t, api.raw("events?key=a&kind=PRUNE_SUGGESTION"), secret)

	in.OnEvent(contextmgr.Event{Kind: "SET_ASIDE", Channel: "a"})
	require.NoError(t, d.Delete(t.Context(), "a"))
	d.say(t, "a", "Hello.")
	assert.Equal(t, 1, get[page[event]](api, "events?key=a&kind=MESSAGE_ADDED").Total)
	assert.Equal(t, 1, get[page[event]](api, "events?key=a&kind=SET_ASIDE").Total)
	assert.Empty(t, holding(api))
}

func TestAMessageSaysWhoSpokeAndWhen(t *testing.T) {
	conv, api := weather(t, &Inspector{})
	m := contextmgr.User("I approve.")
	m.Speaker, m.Time = "Ada", time.Date(2026, 3, 4, 10, 30, 0, 0, time.FixedZone("", 3600))
	_, err := conv.Add(m)
	require.NoError(t, err)
	assert.Contains(t, api.raw("view"), `"speaker":"Ada","time":"2026-03-04T09:30:00Z"`)
}
