package transport_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const tagged = "[tokens:"

// calls returns how many requests, other than for summaries, act made.
func (r *rig) calls(act func()) int {
	count := func() int { return len(r.provider.Requests()) - len(r.requests(isSummary)) }
	before := count()
	act()
	return count() - before
}

// refuse has the provider answer 400 to each request, other than for a summary,
// for which why gives a reason.
func (r *rig) refuse(why func(body string) string) {
	usual := r.provider.Reply
	r.provider.Reply = func(req strict.Request) strict.Reply {
		if message := why(string(req.Body)); message != "" && !req.Summary {
			return strict.Reply{Status: 400, Body: fmt.Sprintf(`{"error":{"message":%q}}`, message)}
		}
		return usual(req)
	}
}

func TestAModelThatTakesNoSystemPromptIsRefusedOnce(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Budget: 1000, Store: openStore(t)})
		r.provider.NoSystem = true
		a := r.agent(api, stream)
		a.NoSystem = true
		refusals := 1
		if api == strict.Ollama {
			refusals = 0 // It is given none, which would displace the model's own.
		}
		assert.Equal(t, 1+refusals, r.calls(func() { r.say(a, "Hello.") }))
		assert.Equal(t, refusals, r.count(transport.EventFellBack))
		r.restart()
		assert.Equal(t, 25, r.calls(func() { r.chat(a, 25) }))
		assert.Contains(t, r.last(), summaryText)
		assert.Zero(t, r.count(contextmgr.EventSummaryFailed))
	})
}

func TestARefusedEditGivesWayToTheClientsOwnBytes(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, roomy)
		a := r.agent(api, stream)
		r.prunable(a)
		r.say(a, "Next.", strict.Reply{Text: "Done.\n" + suggest(3)})
		r.refuse(func(body string) string {
			if strings.Contains(body, bulky) {
				return ""
			}
			return "A message is missing."
		})
		for _, want := range []int{3, 1, 1} {
			a.AddUser("Go on.")
			own := string(a.Body())
			assert.Equal(t, want, r.calls(func() {
				_, err := a.Step(t.Context())
				require.NoError(t, err)
			}))
			assert.Equal(t, own, r.last())
		}
		assert.Equal(t, 1, r.count(transport.EventFellBack))
	})
}

func TestTheBudgetHoldsWhenNotesAreRefused(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Budget: 1500})
		r.provider.Window, r.provider.Count = 1500, countTexts()
		r.refuse(func(body string) string {
			if strings.Contains(body, summaryText) {
				return "Not that."
			}
			return ""
		})
		calls := r.calls(func() { r.chat(r.agent(api, stream), 40) })
		assert.Empty(t, r.requests(overflowed))
		assert.Empty(t, r.provider.Violations())
		assert.Positive(t, r.count(transport.EventFellBack))
		assert.LessOrEqual(t, calls, 40+2*r.count(contextmgr.EventSummarized)+2*r.count(contextmgr.EventNotesChanged))
	})
}

func TestTheClientsOwnFaultComesBackAndTeachesNothing(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, roomy)
		r.refuse(func(body string) string {
			if at := strings.Index(body, "temperature"); at >= 0 {
				return fmt.Sprint("Bad value at byte ", at)
			}
			return ""
		})
		a := r.agent(api, stream)
		r.prunable(a)
		r.say(a, "Next.", strict.Reply{Text: "Done.\n" + suggest(3)})
		r.say(a, "Again.")
		before := historyOf(t, r.last())

		a.AddUser("Go on.")
		for _, c := range []struct{ temperature, calls int }{{7, 3}, {8, 3}} {
			a.Fields = agenttest.Object{"temperature": c.temperature}
			assert.Equal(t, c.calls, r.calls(func() {
				_, err := a.Send(t.Context())
				assert.Equal(t, &agenttest.StatusError{
					Status: 400, Body: fmt.Sprintf(`{"error":{"message":"Bad value at byte %d"}}`, strings.Index(r.last(), "temperature")),
				}, err)
			}))
		}
		a.Fields = nil
		_, err := a.Send(t.Context())
		require.NoError(t, err)
		assert.True(t, strings.HasPrefix(historyOf(t, r.last()), before), "the tags and the prefix are as they were")
		assert.Zero(t, r.count(transport.EventFellBack))
	})
}

func TestAnErrorThatWasOnceTheClientsCanStillBeOurs(t *testing.T) {
	r := newRig(t, roomy)
	culprit := "temperature"
	r.refuse(func(body string) string {
		if strings.Contains(body, culprit) {
			return "Invalid argument."
		}
		return ""
	})
	a := r.agent(strict.Gemini, false)
	a.Fields = agenttest.Object{"temperature": 7}
	_, err := a.Say(t.Context(), "Hello.")
	require.Error(t, err)
	a.Fields, culprit = nil, tagged
	r.chat(a, 2)
	assert.Equal(t, 1, r.calls(func() { r.chat(a, 1) }))
}

func TestARequestThatWasNotChangedIsRefusedOnlyOnce(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 9000, Configure: func(_ string, cfg *contextmgr.Config) { cfg.Pruner = nil }})
	r.refuse(func(string) string { return "No." })
	_, err := r.agent(strict.OpenAIChat, false).Say(t.Context(), "Hello.")
	require.Error(t, err)
	assert.Len(t, r.provider.Requests(), 1)
}

func TestARefusalWithinAStreamIsCaughtToo(t *testing.T) {
	var r *rig
	r = newRig(t, transport.Config{Budget: 9000, Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := r.provider.RoundTrip(req)
		if err != nil || !strings.Contains(r.last(), tagged) {
			return resp, err
		}
		return respond(200, "text/event-stream", `data: {"error":{"code":400,"message":"No."}}`+"\n\n"), resp.Body.Close()
	})})
	assert.Equal(t, "OK.", r.say(r.agent(strict.OpenAIChat, true), "Hello.").Text)
}
