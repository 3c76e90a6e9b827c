package inspect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/engine"

	stored "github.com/winnow/winnow/internal/history"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// dated is a source with set times of last use, which counts its loads.
type dated struct {
	*contextmgr.Channels
	times  map[string]time.Time
	loads  int
	broken string
}

func (d *dated) LastWrites(context.Context) (map[string]time.Time, error) { return d.times, nil }

func (d *dated) Read(ctx context.Context, key string, look func(*contextmgr.Conversation) error) error {
	if d.loads++; key == d.broken {
		return errors.New("it is damaged")
	}
	return d.Channels.Read(ctx, key, look)
}

// say makes the key the most recently used.
func (d *dated) say(t *testing.T, key, text string, modelAndCurrency ...string) {
	require.NoError(t, d.Update(t.Context(), key, func(conv *contextmgr.Conversation) error {
		h := engine.History{}
		if modelAndCurrency != nil {
			inner(conv).UpdateTransport(func(kept *stored.Transport) { kept.Model = modelAndCurrency[0] })
			h.Currency = modelAndCurrency[1]
		}
		for _, id := range conv.Find(func(contextmgr.Message) bool { return true }) {
			m, _ := conv.Message(id)
			h.Messages = append(h.Messages, m)
		}
		h.Messages = append(h.Messages, contextmgr.User(text))
		view, err := inner(conv).FitHistory(t.Context(), h)
		inner(conv).Billed(view.Stamp, cost.Tokens{Input: view.Tokens})
		return err
	}))
	d.times[key] = time.Unix(int64(1e9+len(d.times)+len(modelAndCurrency)), 0)
}

func newDated(t *testing.T, in *Inspector) (*dated, client) {
	channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{MaxLive: 2000, Config: func(key string) contextmgr.Config {
		cfg := config(in)
		if !strings.HasPrefix(key, "free") {
			cfg.Prices.Input = 1e6
		}
		return cfg
	}})
	require.NoError(t, err)
	d := &dated{Channels: channels, times: map[string]time.Time{}}
	return d, client{t, in.handler(&server{source: d})}
}

func marked(spans []span) (text string) {
	for _, s := range spans {
		if s.Marked {
			s.Text = "«" + s.Text + "»"
		}
		text += s.Text
	}
	return text
}

func TestAKeyGivesAName(t *testing.T) {
	const account, start = "65btmda65zliwjks4egg", "~tetxwqcpv3kbreph6sri"
	for key, name := range map[string]string{
		account + "/team/Åse 1": "team/Åse 1", account + start: "", account + "/job" + start: "job (branch)",
		"team/general": "team/general", "a~b": "a~b", account: account,
	} {
		assert.Equal(t, name, identityOf(key).Name)
	}
}

func TestTheOverviewKeepsCurrenciesApartAndSurvivesDamage(t *testing.T) {
	d, api := newDated(t, &Inspector{Currency: "EUR"})
	d.say(t, "damaged", "Hello.")
	d.say(t, "free", "Hello.")
	d.say(t, "own", "Hello.")
	d.say(t, "proxied", "Where is\n my parcel?", "small-1", "USD")
	d.broken = "damaged"

	got := get[overview](api, "overview")
	require.Len(t, got.Items, 4)
	u := get[usage](api, "usage?key=proxied")
	require.Negative(t, u.TokensSaved, "the instructions cost tokens")
	assert.Equal(t, profile{
		conversation: conversation{"proxied", "key=proxied"}, identity: identity{Name: "proxied", Request: "Where is my parcel?"},
		LastUsed: d.times["proxied"].UTC(), Used: u.Used, Budget: 10_000,
		savings: savings{Model: "small-1", TokensSaved: u.TokensSaved, MoneySaved: float64(u.TokensSaved), Currency: "USD", MeasuredSince: u.MeasuredSince},
	}, got.Items[0])
	own, free := got.Items[1], got.Items[2]
	assert.True(t, free.Unpriced)
	assert.Equal(t, "it is damaged", got.Items[3].Error)
	assert.Equal(t, totals{
		Counted: 3, Unpriced: 1, Used: u.Used + own.Used + free.Used, TokensSaved: u.TokensSaved + own.TokensSaved + free.TokensSaved,
		MeasuredSince: free.MeasuredSince, Money: []amount{{"EUR", own.MoneySaved}, {"USD", u.MoneySaved}},
	}, got.Totals)
}

func TestEachRequestLoadsFewOfManyConversations(t *testing.T) {
	d, api := newDated(t, &Inspector{})
	for n := range maxTotalled + 1 {
		d.say(t, fmt.Sprint("c", n), fmt.Sprintf("Order %d.", n))
	}
	for counted := maxLoads; counted <= maxTotalled; counted += maxLoads {
		d.loads = 0
		got := get[overview](api, "overview?limit=5").Totals
		assert.Equal(t, []int{counted, maxTotalled - counted, maxLoads + 5}, []int{got.Counted, got.Uncounted, d.loads})
	}
	before := get[overview](api, "overview?limit=0").Totals
	d.say(t, "c500", "One more thing.")
	d.loads = 0
	assert.Greater(t, get[overview](api, "overview?limit=0").Totals.Used, before.Used)
	assert.Equal(t, 1, d.loads, "only what changed is loaded again")

	var found []profile
	for next := 0; next < len(d.times); {
		d.loads = 0
		got := get[searched](api, fmt.Sprint("search?q=order+c0&offset=", next))
		assert.LessOrEqual(t, d.loads, maxLoads)
		found, next = append(found, got.Items...), got.Next
	}
	require.Len(t, found, 1, "the search reaches the oldest")
	assert.Equal(t, "«Order» 0.", marked(found[0].Match))
	assert.Equal(t, http.StatusBadRequest, api.call(http.MethodGet, "/api/search", "").Code)
}

func TestASearchShowsTheMatchingPartAsText(t *testing.T) {
	d, api := newDated(t, &Inspector{})
	d.say(t, "a", strings.Repeat("Éé ", 500)+"needs C++ (v2) ÜBER all")
	got := get[searched](api, "search?q="+url.QueryEscape("c++ (v2 über")).Items
	require.Len(t, got, 1)
	assert.Regexp(t, `^…[Éé ]+ needs «C\+\+» «\(v2»\) «ÜBER» all$`, marked(got[0].Match))
}

func TestTheTransportsConversationsHaveANameAModelAndACurrency(t *testing.T) {
	managed, err := transport.New(transport.Config{Base: &strict.Provider{}, Budget: 50_000})
	require.NoError(t, err)
	for _, ctx := range []context.Context{t.Context(), transport.WithConversation(t.Context(), "job")} {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://provider.invalid/v1/chat/completions",
			strings.NewReader(`{"model":"gpt-4o","messages":[{"role":"user","content":"Hello."}]}`))
		require.NoError(t, err)
		response, err := managed.RoundTrip(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
	}
	var listed []string
	for _, p := range get[overview](client{t, new(Inspector).Handler(managed.Channels())}, "overview").Items {
		listed = append(listed, strings.Join([]string{p.Name, p.Request, p.Model, p.Currency}, "|"))
	}
	assert.ElementsMatch(t, []string{"job|Hello.|gpt-4o|USD", "|Hello.|gpt-4o|USD"}, listed)
}
