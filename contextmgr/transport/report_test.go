package transport_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

func reportingRig(t *testing.T, cfg transport.Config) (*rig, *[]transport.Report) {
	var reports []transport.Report
	cfg.OnRequest = func(_ context.Context, r transport.Report) { reports = append(reports, r) }
	r := newRig(t, cfg)
	r.provider.Cache = true
	return r, &reports
}

func TestReportsAddUpToTheProvidersUsage(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r, reports := reportingRig(t, transport.Config{Budget: 2000, Cache: true})
		a := r.agent(api, stream)
		if a.Model = "scripted"; api == strict.BedrockConverse {
			a.Model = claude // It gets markers, and other models there do not.
		}
		r.prunable(a)
		r.say(a, "Go on.", strict.Reply{Text: suggest(3)}) // It is asked again.
		r.chat(a, 30)

		require.Len(t, *reports, 33)
		var got, want transport.Bill
		edits, extra := 0, 0
		for _, report := range *reports {
			assert.Equal(t, []string{api, a.Model, r.keys()[0]}, []string{report.API, report.Model, report.Channel})
			assert.Equal(t, http.StatusOK, report.Status)
			assert.True(t, report.After.Measured && report.Extra.Measured && !report.Before.Measured)
			for _, b := range []transport.Bill{report.After, report.Extra} {
				got.Input, got.CacheRead, got.CacheWrite = got.Input+b.Input, got.CacheRead+b.CacheRead, got.CacheWrite+b.CacheWrite
			}
			edits, extra = edits+len(report.Edits), extra+report.Extra.Output
		}
		for _, req := range r.provider.Requests() {
			want.Input, want.CacheRead, want.CacheWrite = want.Input+req.Tokens, want.CacheRead+req.Cached, want.CacheWrite+req.Written
		}
		assert.Equal(t, want, got)
		assert.Positive(t, got.CacheRead)
		assert.Positive(t, edits)
		assert.Positive(t, extra)
		assert.Negative(t, (*reports)[0].TokensSaved, "the instructions cost something")
	})
}

func TestEveryRequestIsReportedOnceWithItsContext(t *testing.T) {
	type key struct{}
	var statuses []int
	r := newRig(t, transport.Config{Budget: 1000, OnRequest: func(ctx context.Context, report transport.Report) {
		assert.Equal(t, "mine", ctx.Value(key{}))
		statuses = append(statuses, report.Status)
	}})
	ctx := context.WithValue(t.Context(), key{}, "mine")
	r.script = []strict.Reply{{Status: http.StatusTooManyRequests, Body: "{}"}}
	_, err := r.agent(strict.OpenAIChat, false).Say(ctx, "Refused by the provider.")
	require.Error(t, err)
	_, err = r.agent(strict.OpenAIChat, false).Say(ctx, prose(1, 5000))
	require.Error(t, err)
	a := r.agent(strict.OpenAIResponses, true)
	a.AddUser("Closed unread.")
	resp, err := r.RoundTrip(a.Request(ctx))
	require.NoError(t, err)
	require.NoError(t, errors.Join(resp.Body.Close(), resp.Body.Close()))
	a.Fields = agenttest.Object{"previous_response_id": "resp_1"}
	_, err = a.Send(ctx)
	require.NoError(t, err)
	assert.Equal(t, []int{429, 400, 200, 200}, statuses)
}

func TestObservingChangesNothingAndFindsMisses(t *testing.T) {
	t.Parallel()
	const passage = "the quick brown fox naps\nand the lazy dog barks on"
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		files, err := store.OpenFiles(t.TempDir())
		require.NoError(t, err)
		r, reports := reportingRig(t, transport.Config{Budget: 2000, Observe: true, Store: files, Configure: func(_ string, cfg *contextmgr.Config) {
			cfg.NoRecord, cfg.AutoRecall = true, false
		}})
		a := r.agent(api, stream)
		r.say(a, "Hello SEEN_1234.", strict.Reply{Text: bulky + " QX81LM\n" + passage})
		r.chat(a, 30)
		a.AddUser("Go on.")
		reply := strict.Reply{Text: suggest(3), Calls: []strict.Call{{ID: "c", Name: "edit", Arguments: fmt.Sprintf(`{"a":"QX81LM","b":%q,"c":"NEW_9999","d":"note-61"}`, passage)}}}
		r.script = []strict.Reply{reply}
		got, err := a.Send(t.Context())
		require.NoError(t, err)

		assert.Equal(t, reply.Text, got.Text)
		assert.Equal(t, string(a.Body()), r.last())
		require.Len(t, r.provider.Requests(), 32)
		require.Len(t, *reports, 32)
		last := (*reports)[31]
		assert.True(t, last.Observed && last.Before.Measured && !last.After.Measured)
		assert.Equal(t, r.provider.Requests()[31].Tokens, last.Before.Input)
		assert.Less(t, last.After.Input, 2000)
		assert.Equal(t, []transport.Miss{{Text: "QX81LM", Tool: "edit", Message: 3}, {Text: passage, Passage: true, Tool: "edit", Message: 3}}, last.Misses)
		keys, err := files.Keys(t.Context())
		require.NoError(t, err)
		assert.Empty(t, keys)
	})
}

func TestNoFaultFailsAnObservedRequest(t *testing.T) {
	for name, configure := range map[string]func(string, *contextmgr.Config){
		"too big": nil,
		"invalid": func(_ string, cfg *contextmgr.Config) { cfg.Trigger = -1 },
		"panic":   func(string, *contextmgr.Config) { panic("broken") },
	} {
		const answer = "\x00 not JSON"
		r, reports := reportingRig(t, transport.Config{Budget: 500, Observe: true, Configure: configure,
			Base: roundTripFunc(func(*http.Request) (*http.Response, error) { return respond(200, "application/json", answer), nil })})
		a := r.agent(strict.Anthropic, false)
		a.AddUser(prose(1, 5000))
		resp, err := r.RoundTrip(a.Request(t.Context()))
		require.NoError(t, err, name)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, errors.Join(err, resp.Body.Close()), name)
		assert.Equal(t, answer, string(body), name)
		assert.Len(t, *reports, 1, name)
		assert.Equal(t, 1, r.count(transport.EventPassedThrough), name)
	}
}

func TestBudgetsByModel(t *testing.T) {
	r := newRig(t, transport.Config{
		Budget: 2000, ModelBudgets: map[string]int{"small": 1200, "large": 3200, "windowed": 9000}, WindowShare: 0.25,
		Models: []tokenizer.Model{{Name: "windowed", Window: 6400}},
	})
	for model, budget := range map[string]int{"small": 1200, "large": 3200, "other": 2000, "windowed": 1600} {
		a := r.agent(strict.OpenAIChat, false)
		a.Model = model
		a.Header.Set(transport.ConversationHeader, model)
		r.chat(a, 35)
		largest := 0
		for _, req := range r.requests(func(req strict.Request) bool { return req.Model == model && !req.Summary }) {
			largest = max(largest, req.Tokens)
		}
		assert.LessOrEqual(t, largest, budget, model)
		assert.Greater(t, largest, budget*7/10, model)
	}
	_, err := transport.New(transport.Config{WindowShare: 50})
	require.ErrorContains(t, err, "from 0 to 1")
	_, err = transport.New(transport.Config{ModelBudgets: map[string]int{"m": 0}})
	require.ErrorContains(t, err, `"m"`)
}

// faultyStore cannot set damage aside.
type faultyStore struct {
	contextmgr.Store
	fault error
}

func (s *faultyStore) Load(ctx context.Context, key string, from int64) ([]contextmgr.Batch, error) {
	if s.fault != nil {
		return nil, s.fault
	}
	return s.Store.Load(ctx, key, from)
}

func TestFailOpen(t *testing.T) {
	for _, fault := range []error{errors.New("down"), contextmgr.ErrDamaged} {
		files, err := store.OpenFiles(t.TempDir())
		require.NoError(t, err)
		faulty := &faultyStore{Store: files}
		r, reports := reportingRig(t, transport.Config{Budget: 1500, Store: faulty, FailOpen: true})
		r.provider.Window = 1500
		a := r.agent(strict.OpenAIChat, true)
		r.chat(a, 2)
		faulty.fault = fault
		r.chat(a, 25)
		assert.Equal(t, 25, r.count(transport.EventFailedOpen))
		assert.True(t, (*reports)[26].FailedOpen)
		assert.Less(t, len(r.requests(isSummary)), 12, "memory keeps the summaries")
		faulty.fault = nil
		r.chat(a, 1)
		assert.False(t, (*reports)[27].FailedOpen)
		assert.Empty(t, r.requests(overflowed))

		faulty.fault, r.cfg.FailOpen = fault, false
		r.restart()
		_, err = a.Say(t.Context(), "And now?")
		assert.ErrorIs(t, err, fault)
	}
}

func TestAnUnauthorisedRequestLeavesNoTrace(t *testing.T) {
	const trace = "never-authorised"
	for _, refusal := range []strict.Reply{
		{Status: 401, Body: "{}"}, {Status: 403, Body: "no"},
		{Status: 400, Body: `{"error":{"code":400,"message":"Bad.","details":[{"reason":"API_KEY_INVALID"}]}}`},
	} {
		for _, name := range []string{"", "named"} {
			dir := t.TempDir()
			files, err := store.OpenFiles(dir)
			require.NoError(t, err)
			r := newRig(t, transport.Config{Budget: 1500, Store: files})
			a := r.agent(strict.Gemini, false)
			a.Header.Set(transport.ConversationHeader, name)
			state := func() (views []string) {
				for _, key := range r.keys() {
					require.NoError(t, r.Channels().Read(t.Context(), key, func(conv *contextmgr.Conversation) error {
						for _, m := range conv.Peek().Messages {
							views = append(views, fmt.Sprint(key, m.ID, len(m.Parts)))
						}
						views = append(views, fmt.Sprint(len(conv.Archive()), len(conv.Edits())))
						return nil
					}))
				}
				return views
			}
			refused := func(history []any) {
				before, other := state(), *a
				other.History, r.script = append([]any{}, history...), []strict.Reply{refusal}
				_, err := other.Say(t.Context(), trace)
				require.ErrorContains(t, err, fmt.Sprint("status ", refusal.Status))
				assert.Equal(t, before, state(), "%q, after %d messages", name, len(history))
				require.NoError(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
					data, _ := os.ReadFile(path) // A folder has none.
					assert.False(t, strings.Contains(string(data), trace), path)
					return err
				}))
			}
			refused(nil)
			r.chat(a, 20)
			_, err = a.Say(t.Context(), "Once more.")
			require.NoError(t, err)
			accepted := r.last()
			refused(a.History)
			refused(a.History[:10])
			refused(append(a.History[:4:4], a.History[6:]...))
			a.History = a.History[:len(a.History)-1]
			_, err = a.Send(t.Context())
			require.NoError(t, err)
			assert.Equal(t, accepted, r.last(), "the provider's cache still serves")
		}
	}
}
