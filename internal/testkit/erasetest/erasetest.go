// Package erasetest checks, for one kind of store, that erased text is gone for good.
package erasetest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/inspect"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// Storage is an empty store: a way to open it, and to read all that it holds.
type Storage struct {
	Open func() contextmgr.Store
	Dump func() string
}

const budget, name = 1500, "team/a~b"

// ownWord matches the word that only one message has.
var ownWord = regexp.MustCompile(`ZX-\d{4}-Q`)

// Run plays seeded conversations that branch, through two replicas that restart,
// and erases random messages. The scripted model repeats all that it is shown in its
// summaries and prune blocks. WINNOW_SEEDS sets the number of seeds.
func Run(t *testing.T, seeds int, storage func(*testing.T) Storage) {
	if n, err := strconv.Atoi(os.Getenv("WINNOW_SEEDS")); err == nil {
		seeds = n
	}
	summaries := 0
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := &world{t: t, Rand: rand.New(rand.NewPCG(uint64(seed), 1)), Storage: storage(t), named: seed%3 == 2}
			w.provider = &strict.Provider{Reply: w.reply}
			w.restart(0)
			w.restart(1)
			w.play(agenttest.APIs[seed%len(agenttest.APIs)])
			require.NotEmpty(t, w.erased)
			summaries += w.summaries
		})
	}
	require.True(t, summaries > 0 || t.Failed(), "no summary was written")
}

type replica struct {
	*transport.Transport
	inspector http.Handler
}

type world struct {
	*rand.Rand
	Storage
	t        *testing.T
	named    bool
	provider *strict.Provider
	replicas [2]replica

	words, summaries int
	erased           []string
	calls            []strict.Call // of the last reply
}

func (w *world) restart(i int) {
	inspector := &inspect.Inspector{AllowChanges: true}
	managed, err := transport.New(transport.Config{Base: w.provider, Budget: budget, Store: w.Open(), OnEvent: inspector.OnEvent})
	require.NoError(w.t, err)
	w.replicas[i] = replica{managed, inspector.Handler(managed.Channels())}
}

func (w *world) RoundTrip(req *http.Request) (*http.Response, error) {
	return w.replicas[w.IntN(2)].RoundTrip(req)
}

func (w *world) text() string {
	w.words++
	return fmt.Sprintf("ZX-%04d-Q is the order.", w.words) + strings.Repeat(" It is on its way.", w.IntN(40))
}

func (w *world) reply(req strict.Request) strict.Reply {
	w.requireGone("a request", string(req.Body))
	seen := strings.Join(slices.Compact(slices.Sorted(slices.Values(ownWord.FindAllString(string(req.Body), -1)))), " ")
	if req.Summary {
		w.summaries++
		return strict.Reply{Text: "Orders: " + seen}
	}
	reply := strict.Reply{Text: w.text()}
	if w.IntN(4) == 0 && strings.Contains(string(req.Body), "prune_suggestions") {
		reply.Text += fmt.Sprintf(`<prune_suggestions><context_summary>%s</context_summary>`+
			`<suggestion id="msg:%03d" confidence="0.99" reason="%[1]s"/></prune_suggestions>`, seen, 2+w.IntN(w.words))
	}
	if w.IntN(3) == 0 {
		w.words++
		reply.Calls = []strict.Call{{ID: fmt.Sprint("call_", w.words), Name: "track", Arguments: fmt.Sprintf(`{"order":"ZX-%04d-Q"}`, w.words)}}
	}
	w.calls = reply.Calls
	return reply
}

func (w *world) play(api string) {
	first := &agenttest.Agent{Client: &http.Client{Transport: w}, API: api, Header: http.Header{}}
	if w.named {
		first.Header.Set(transport.ConversationHeader, name)
	}
	agents := []*agenttest.Agent{first}
	for turn := range 20 {
		a := agents[w.IntN(len(agents))]
		if turn == 4 || turn == 12 {
			branch := *a
			if branch.History = slices.Clone(a.History); w.named {
				branch.History, branch.System = nil, fmt.Sprint("Do side job ", turn)
			}
			agents = append(agents, &branch)
			w.say(a)
			w.say(a)
			w.say(&branch)
		}
		if w.say(a); w.IntN(6) == 0 {
			w.restart(w.IntN(2))
		}
		if turn%4 == 3 {
			w.erase()
			w.checkAtRest()
		}
	}
	for _, a := range agents {
		w.say(a)
	}
	w.checkAtRest()
	require.Empty(w.t, w.provider.Violations())
}

func (w *world) say(a *agenttest.Agent) {
	a.AddUser(w.text())
	for {
		_, err := a.Step(w.t.Context())
		require.NoError(w.t, err)
		if len(w.calls) == 0 {
			return
		}
		a.AddResult(w.calls[0], w.text())
	}
}

func (w *world) keys() []string {
	keys, err := w.replicas[0].Channels().Keys(w.t.Context())
	require.NoError(w.t, err)
	return keys
}

func (w *world) erase() {
	ctx, keys, by := w.t.Context(), w.keys(), w.replicas[w.IntN(2)]
	key := keys[w.IntN(len(keys))]
	wordOf := func(m contextmgr.Message) string { return ownWord.FindString(fmt.Sprint(m.Parts)) }
	var chosen contextmgr.Message
	require.NoError(w.t, by.Channels().Read(ctx, key, func(conv *contextmgr.Conversation) error {
		ids := conv.Find(func(m contextmgr.Message) bool { return wordOf(m) != "" })
		chosen, _ = conv.Message(ids[w.IntN(len(ids))])
		return nil
	}))
	require.Contains(w.t, w.Dump(), wordOf(chosen))
	switch way := w.IntN(3); {
	case way == 0:
		answer := httptest.NewRecorder()
		body := strings.NewReader(fmt.Sprintf(`{"ids":[%d]}`, int(chosen.ID)))
		by.inspector.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/api/erase?key="+url.QueryEscape(key), body))
		require.Equal(w.t, http.StatusNoContent, answer.Code, answer.Body.String())
	case way == 1 && w.named:
		n, err := by.Erase(ctx, name, nil, func(m contextmgr.Message) bool { return wordOf(m) == wordOf(chosen) })
		require.NoError(w.t, err)
		require.Positive(w.t, n)
	default:
		require.NoError(w.t, by.Channels().Erase(ctx, key, chosen.ID))
	}
	w.t.Logf("erased %s, the %s's %v in %s", wordOf(chosen), chosen.Role, chosen.ID, key)
	w.erased = append(w.erased, ownWord.FindAllString(fmt.Sprint(chosen.Parts), -1)...)
}

func (w *world) checkAtRest() {
	w.requireGone("the store", w.Dump())
	for _, key := range w.keys() {
		for _, r := range w.replicas {
			require.NoError(w.t, r.Channels().Read(w.t.Context(), key, func(conv *contextmgr.Conversation) error {
				saved, err := conv.Save()
				w.requireGone("the saved form", string(saved))
				for _, turn := range conv.Usage().Turns {
					require.LessOrEqual(w.t, turn.Sent, budget)
				}
				return err
			}))
			for _, route := range []string{"overview", "view", "archive", "edits", "events", "pending", "approved"} {
				answer := httptest.NewRecorder()
				r.inspector.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/api/"+route+"?limit=100&key="+url.QueryEscape(key), nil))
				require.Equal(w.t, http.StatusOK, answer.Code, answer.Body.String())
				w.requireGone("the inspector's "+route, answer.Body.String())
			}
		}
	}
}

func (w *world) requireGone(where, text string) {
	for _, word := range w.erased {
		if at := strings.Index(text, word); at >= 0 {
			w.t.Fatalf("%s holds the erased %s: %s", where, word, text[max(0, at-300):at+len(word)])
		}
	}
}
