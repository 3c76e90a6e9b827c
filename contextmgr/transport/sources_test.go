package transport_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/memstore"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// The scripted model of these tests repeats, in its summaries, its notes and its
// recalls, every marker that it can see.
var marker = regexp.MustCompile(`\bQ([a-z]+)-\d{4}\b`)

func markersIn(body []byte) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(marker.FindAllString(strings.ReplaceAll(string(body), `\n`, " "), -1)))), " ")
}

// repeater answers as the turn header says, so that users who share a script get the same replies.
func repeater(req strict.Request) strict.Reply {
	seen, body := markersIn(req.Body), string(req.Body)
	seen = seen[:min(len(seen), 400)]
	if req.Summary {
		return strict.Reply{Text: "They spoke of these orders: " + seen + "."}
	}
	turn, _ := strconv.Atoi(req.Header.Get("X-Turn"))
	if asks := fmt.Sprint("round", turn, "x"); turn%5 == 4 && offersRecall(body) && !strings.Contains(body, asks) {
		return calling("", strict.Call{ID: asks, Name: "recall", Arguments: fmt.Sprintf(`{"query":"order %s %s"}`, asks, seen)})
	}
	reply := strict.Reply{Text: prose(turn, 70)}
	if turn%4 != 3 {
		reply.Calls = []strict.Call{{ID: fmt.Sprint("call_", turn), Name: "read", Arguments: fmt.Sprintf(`{"page":%d}`, turn)}}
	}
	if turn%3 == 2 && strings.Contains(body, "prune_suggestions") {
		reply.Text += fmt.Sprintf(`<prune_suggestions><context_summary>%s</context_summary><suggestion id="msg:%03d-msg:%03d" confidence="0.99" reason="%[1]s"/></prune_suggestions>`, seen, 2*turn-3, 2*turn)
	}
	return reply
}

// crowd is one account's transport, which restarts now and then.
type crowd struct {
	t        *testing.T
	cfg      transport.Config
	provider *strict.Provider
	current  atomic.Pointer[transport.Transport]
}

func newCrowd(t *testing.T, dice *rand.Rand, check func(strict.Request)) *crowd {
	c := &crowd{t: t, provider: &strict.Provider{Reply: func(req strict.Request) strict.Reply {
		check(req)
		return repeater(req)
	}}}
	c.cfg = transport.Config{Base: c.provider, Budget: 2000 + dice.IntN(1000), Eager: dice.IntN(2) == 0}
	c.cfg.Configure = func(_ string, cfg *contextmgr.Config) { cfg.HoldPrunes = false }
	if dice.IntN(3) > 0 {
		c.cfg.Store = &memstore.Store{}
	}
	c.restart()
	return c
}

func (c *crowd) restart() {
	winnow, err := transport.New(c.cfg)
	require.NoError(c.t, err)
	c.current.Store(winnow)
}

func (c *crowd) RoundTrip(req *http.Request) (*http.Response, error) {
	return c.current.Load().RoundTrip(req)
}

func (c *crowd) agent(api, user string, named bool) *agenttest.Agent {
	a := &agenttest.Agent{Client: &http.Client{Transport: c}, API: api, Header: http.Header{"X-User": {user}}}
	if named {
		a.Header.Set(transport.ConversationHeader, user)
	}
	a.Declare("read")
	a.AddUser("Go through my orders.")
	return a
}

// turn sends the history, and answers the reply with text.
func (c *crowd) turn(a *agenttest.Agent, turn int, text string) {
	a.Header.Set("X-Turn", fmt.Sprint(turn))
	reply, err := a.Step(c.t.Context())
	assert.NoError(c.t, err)
	if len(reply.Calls) > 0 {
		a.AddResult(reply.Calls[0], text)
	} else {
		a.AddUser(text)
	}
}

// replaceIn changes text throughout a history.
func replaceIn(t *testing.T, a *agenttest.Agent, old, text string) {
	data, err := json.Marshal(a.History)
	assert.NoError(t, err)
	a.History = nil
	assert.NoError(t, json.Unmarshal(bytes.ReplaceAll(data, []byte(old), []byte(text)), &a.History))
}

func eachSeed(t *testing.T, usual int, play func(t *testing.T, api string, dice *rand.Rand)) {
	for seed := range seedCount(usual) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			play(t, agenttest.APIs[seed%len(agenttest.APIs)], rand.New(rand.NewPCG(uint64(seed), 21)))
		})
	}
}

// Users under one key share an opening, replies, calls and call IDs. Each has markers
// in one place only, so that the rest of their histories may be the same.
func TestPromiseNoUserGetsAnothersText(t *testing.T) {
	t.Parallel()
	eachSeed(t, 12, func(t *testing.T, api string, dice *rand.Rand) {
		c := newCrowd(t, dice, func(req strict.Request) {
			for _, found := range marker.FindAllStringSubmatch(markersIn(req.Body), -1) {
				assert.Equal(t, req.Header.Get("X-User"), found[1], "request %d", req.Number)
			}
		})
		var users []func(turn int)
		for i, user := range []string{"ann", "bo", "cy", "di", "ed"} {
			a, secret := c.agent(api, user, dice.IntN(5) == 0), func(n int) string { return fmt.Sprintf("Q%s-%04d", user, n) }
			place, arrives, clears := dice.IntN(5), dice.IntN(2)*dice.IntN(14), dice.IntN(3) == 0
			switch place {
			case 0:
				a.System = "You serve " + secret(0)
			case 1:
				a.Declare("read", secret(0))
			}
			text := func(turn int) string {
				if isUsers := turn%4 == 3; place == 2 && !isUsers || place == 3 && isUsers || place == 4 && turn == i {
					return "Order " + secret(turn) + " " + prose(turn, 90-10*i)
				}
				return prose(turn, 100)
			}
			users = append(users, func(turn int) {
				if a.Client.Transport = c; turn < arrives { // It begins where this transport cannot see it.
					a.Client.Transport = c.provider
				}
				if old := turn - 6; clears && old >= 0 && old%4 != 3 {
					replaceIn(t, a, text(old), "[collapsed]")
				}
				c.turn(a, turn, text(turn))
			})
		}
		next := make([]int, len(users))
		for range 28 {
			var together sync.WaitGroup
			for _, i := range dice.Perm(len(users))[:4] {
				turn := next[i]
				if next[i]++; dice.IntN(2) == 0 {
					together.Go(func() { users[i](turn) })
				} else {
					users[i](turn)
				}
			}
			if together.Wait(); dice.IntN(6) == 0 {
				c.restart()
			}
		}
		assert.Empty(t, c.provider.Violations())
		assert.True(t, slices.ContainsFunc(c.provider.Requests(), isSummary))
	})
}

func TestPromiseRedactedOrErasedTextIsGone(t *testing.T) {
	t.Parallel()
	masks := []string{"[REDACTED]", "[REDACTED: THE NUMBER OF AN ORDER]", "****", "", "[removed]", "<order>"}
	eachSeed(t, 18, func(t *testing.T, api string, dice *rand.Rand) {
		var gone []string
		requireGone := func(where string, data []byte) {
			for _, secret := range gone {
				require.False(t, bytes.Contains(data, []byte(secret)), "%s holds %s", where, secret)
			}
		}
		c := newCrowd(t, dice, func(req strict.Request) { requireGone(fmt.Sprint("request ", req.Number), req.Body) })
		named := dice.IntN(3) > 0
		a := c.agent(api, "ann", named)
		for turn := range 26 {
			if secret := fmt.Sprintf("Qann-%04d", dice.IntN(turn+1)); turn%4 == 2 && secret < fmt.Sprintf("Qann-%04d", turn-1) {
				if named && dice.IntN(3) == 0 && c.cfg.Store != nil {
					_, err := c.current.Load().Erase(t.Context(), "ann", nil, func(m contextmgr.Message) bool {
						return slices.ContainsFunc(m.Parts, func(p contextmgr.Part) bool { return strings.Contains(p.Text, secret) })
					})
					require.NoError(t, err)
				} else {
					mask := masks[dice.IntN(len(masks))]
					t.Logf("turn %d, named %v: %s becomes %q", turn, named, secret, mask)
					replaceIn(t, a, secret, mask)
				}
				gone = append(gone, secret)
			}
			words := strings.Fields(prose(turn, 20+dice.IntN(100)))
			c.turn(a, turn, strings.Join(slices.Insert(words, dice.IntN(len(words)+1), fmt.Sprintf("Qann-%04d", turn)), " "))
			if dice.IntN(6) == 0 {
				c.restart()
			}
			if store := c.cfg.Store; store != nil {
				keys, err := store.Keys(t.Context())
				require.NoError(t, err)
				for _, key := range keys {
					batches, err := store.Load(t.Context(), key, 1)
					require.NoError(t, err)
					for _, batch := range batches {
						requireGone(fmt.Sprint("after turn ", turn, ", the store"), batch.Data)
					}
				}
			}
		}
		assert.NotEmpty(t, gone)
	})
}

// A client with no name pays for one summary again, once, when it first clears its output.
func TestAChangingClientDoesNotPayOnEveryTurn(t *testing.T) {
	t.Parallel()
	for _, named := range []bool{false, true} {
		summaries := func(dated, clears bool) int {
			c := newCrowd(t, rand.New(rand.NewPCG(1, 1)), func(strict.Request) {})
			a := c.agent(strict.OpenAIChat, "ann", named)
			for turn := range 50 {
				if dated {
					a.System = fmt.Sprint("It is minute ", turn)
				}
				if old := turn - 15; clears && old >= 0 && old%4 != 3 {
					replaceIn(t, a, prose(old, 100), "[Old tool result content cleared]")
				}
				c.turn(a, turn, prose(turn, 100))
			}
			return len(slices.DeleteFunc(c.provider.Requests(), func(req strict.Request) bool { return !req.Summary }))
		}
		steady := summaries(false, false)
		require.Positive(t, steady)
		assert.LessOrEqual(t, summaries(true, false), steady+1, "named: %v", named)
		assert.LessOrEqual(t, summaries(false, true), steady+2, "named: %v", named)
	}
}
