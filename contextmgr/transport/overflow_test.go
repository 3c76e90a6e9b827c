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
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

func TestLimitIsLearntWhenTheBudgetIsTooHighOrUnset(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for _, c := range []struct{ budget, bytesPerToken int }{{0, 4}, {100_000, 1}} {
			r := newRig(t, transport.Config{Budget: c.budget})
			r.provider.Window = 6000 / c.bytesPerToken
			r.provider.Count = func(_ string, body []byte) int { return len(body) / c.bytesPerToken }
			r.chat(r.agent(api, stream), 30)
			assert.NotEmpty(t, r.requests(overflowed))
			assert.LessOrEqual(t, len(r.requests(overflowed)), 3, "%+v", c)
			assert.Contains(t, r.last(), summaryText)
			assert.Empty(t, r.provider.Violations())
		}
	})
}

func TestLongHistoryMeetsASmallWindow(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		answer := direct(t, api, strict.Reply{Text: prose(0, 20)})
		for _, c := range []struct{ budget, bytesPerToken int }{{0, 4}, {3000, 4}, {100_000, 4}, {3000, 1}} {
			r := newRig(t, transport.Config{Budget: c.budget})
			r.provider.Window = 2000
			r.provider.Count = func(_ string, body []byte) int { return len(body) / c.bytesPerToken }
			a := r.agent(api, stream)
			for turn := range 30 {
				a.AddUser(prose(turn, 100))
				a.History = append(a.History, answer...)
			}
			r.say(a, "And now?")
			assert.Contains(t, r.last(), summaryText, "the summariser gets over the overflow too")
			// Responses and Ollama name no numbers, so a count that is far too low stays so, and
			// the guessed limit leaves no room for a second summary.
			if api != strict.OpenAIResponses && api != strict.Ollama || c.bytesPerToken == 4 {
				assert.Zero(t, r.count(contextmgr.EventSummaryFailed))
			}
		}
	})
}

func TestLearntLimitServesTheAccountAndSurvivesARestart(t *testing.T) {
	r := newRig(t, transport.Config{Store: openStore(t)})
	r.provider.Window = 1500
	first, second := r.agent(strict.Anthropic, false), r.agent(strict.Anthropic, false)
	r.chat(first, 20)
	overflows := len(r.requests(overflowed))
	r.say(second, "Another talk.")
	r.restart()
	r.chat(first, 20)
	r.chat(second, 20)
	assert.Len(t, r.requests(overflowed), overflows)
}

func TestRoomIsLeftForTheReply(t *testing.T) {
	const window, output = 3000, 1800
	for _, models := range [][]tokenizer.Model{nil, {{Name: "scripted", Window: window}}} {
		r := newRig(t, transport.Config{Models: models})
		refused := 0
		r.provider.Reply = func(req strict.Request) strict.Reply {
			if req.Summary || req.Tokens+output <= window {
				return strict.Reply{Text: "OK."}
			}
			refused++
			return strict.Reply{Status: 400, Body: fmt.Sprintf(`{"message":"This model's maximum context length is %d tokens. However, you requested `+
				`%d output tokens and your prompt contains at least %d input tokens"}`, window, output, window-output+1)}
		}
		a := r.agent(strict.OpenAIChat, false)
		a.Fields = agenttest.Object{"max_tokens": output}
		r.chat(a, 50)
		assert.LessOrEqual(t, refused, 2*(1-len(models)))
	}
}

func TestRetriesAreBounded(t *testing.T) {
	const tooLong = `{"error":{"code":"context_length_exceeded","message":"Too long."}}`
	r := newRig(t, roomy)
	a := r.agent(strict.OpenAIChat, false)
	r.chat(a, 40)
	r.script = []strict.Reply{{Status: 400, Body: tooLong}, {Status: 400, Body: tooLong}, {Status: 400, Body: tooLong}, {Text: "Never."}}
	_, err := a.Say(t.Context(), "Go on.")
	assert.Equal(t, &agenttest.StatusError{Status: 400, Body: tooLong}, err)
	assert.Equal(t, 2, r.count(transport.EventRetried))

	// A guess is kept from other conversations: the count may have been at fault.
	summaries := len(r.requests(isSummary))
	other := r.agent(strict.OpenAIChat, false)
	r.say(other, "Another talk.")
	r.chat(other, 40)
	assert.Len(t, r.requests(isSummary), summaries)
}

func TestRateLimitIsNotAnOverflow(t *testing.T) {
	const limited = `{"error":{"message":"Request too large on tokens per min (TPM): Limit 200, Requested 300."}}`
	r := newRig(t, roomy)
	r.script = []strict.Reply{{Status: 429, Body: limited}}
	_, err := r.agent(strict.OpenAIChat, true).Say(t.Context(), "Hello.")
	assert.Equal(t, &agenttest.StatusError{Status: 429, Body: limited}, err)
	assert.Len(t, r.provider.Requests(), 1)
}

func TestWhatCannotFitIsTheProvidersOwn400(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Budget: 500})
		a := r.agent(api, stream)
		a.System = strings.Repeat("Mind the rules. ", 500)
		_, err := a.Say(t.Context(), "Hello.")
		var refusal *agenttest.StatusError
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, http.StatusBadRequest, refusal.Status)
		assert.Contains(t, refusal.Body, "system prompt")
		overflow, _ := provider.ParseOverflow(refusal.Status, refusal.Body)
		assert.Equal(t, 500, overflow.Limit)
		assert.Greater(t, overflow.InputTokens, 500)
		assert.Empty(t, r.provider.Requests())
	})
}

func TestARefusalTellsSDKsNotToRetry(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 100})
	a := r.agent(strict.OpenAIChat, false)
	a.AddUser(bulky)
	resp, err := r.RoundTrip(a.Request(t.Context()))
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusBadRequest, resp.StatusCode)
	assert.Equal(t, "false", resp.Header.Get("X-Should-Retry"))
}

func TestSummaryOfAModelThatThinksGetsRoom(t *testing.T) {
	for _, model := range []string{"gpt-5", "local-thinker"} {
		r := newRig(t, transport.Config{Budget: 1000})
		r.provider.Reply = func(req strict.Request) strict.Reply {
			if asked, err := wire.ParseRequest(wire.OpenAIChat, req.Body); err == nil && req.Summary && asked.MaxOutput < 2000 {
				assert.NotEqual(t, "gpt-5", model)
				return strict.Reply{Thinking: "Let me see", Cut: true}
			}
			return strict.Reply{Text: summaryText}
		}
		a := r.agent(strict.OpenAIChat, false)
		a.Model = model
		r.chat(a, 20)
		assert.Positive(t, r.count(contextmgr.EventSummarized))
		assert.Zero(t, r.count(contextmgr.EventSummaryFailed))
	}
}
