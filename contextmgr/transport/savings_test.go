package transport_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/inspect"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

type overviewTotals struct {
	Tokens int `json:"tokens_saved"`
	Money  []struct {
		Currency string
		Saved    float64 `json:"money_saved"`
	}
}

func (r *rig) totals() overviewTotals {
	answer := httptest.NewRecorder()
	new(inspect.Inspector).Handler(r.Channels()).ServeHTTP(answer, httptest.NewRequestWithContext(r.t.Context(), http.MethodGet, "http://localhost/api/overview", nil))
	var overview struct{ Totals overviewTotals }
	require.NoError(r.t, json.Unmarshal(answer.Body.Bytes(), &overview), answer.Body.String())
	return overview.Totals
}

func sumOf(reports []transport.Report) (tokens int, money float64) {
	for _, report := range reports {
		tokens, money = tokens+report.TokensSaved, money+report.MoneySaved
	}
	return tokens, money
}

func TestTheInspectorTheReportsAndTheBillAgree(t *testing.T) {
	t.Parallel()
	model, _ := tokenizer.Lookup("gpt-4o")
	for _, cached := range []bool{false, true} {
		// An observed run is billed as one without Winnow.
		run := func(cfg transport.Config) (bill, saved float64) {
			cfg.Budget = 6000
			var reports []transport.Report
			cfg.OnRequest = func(_ context.Context, report transport.Report) { reports = append(reports, report) }
			r := newDefaultRig(t, cfg)
			r.provider.Cache = cached
			a := r.reader(strict.OpenAIChat, false)
			a.Model = model.Name
			a.AddUser("Read all the pages.")
			for page := range 60 {
				a.AddResult(r.step(a, calling("", readPage)).Calls[0], prose(page, 400))
				if cfg.Store != nil {
					r.restart()
				}
			}
			tokens, saved := sumOf(reports)
			totals := r.totals()
			assert.Equal(t, tokens, totals.Tokens)
			require.Len(t, totals.Money, 1)
			assert.InDelta(t, saved, totals.Money[0].Saved, 1e-9)
			for _, req := range r.provider.Requests() {
				p := model.Prices
				bill += (float64(req.Tokens-req.Cached)*p.Input + float64(req.Cached)*p.CacheRead) / 1e6
			}
			return bill, saved
		}
		whole, forecast := run(transport.Config{Observe: true})
		for _, store := range []contextmgr.Store{nil, openStore(t)} {
			bill, saved := run(transport.Config{Store: store})
			t.Logf("cached=%v: %.4f saved, %.4f reported, %.4f forecast", cached, whole-bill, saved, forecast)
			assert.InEpsilon(t, whole-bill, saved, 0.03)
			assert.InEpsilon(t, whole-bill, forecast, 0.03)
		}
	}
}

func TestAFailedRequestSavesNothing(t *testing.T) {
	for _, stream := range []bool{false, true} {
		var reports []transport.Report
		r := newDefaultRig(t, transport.Config{Budget: 8000, OnRequest: func(_ context.Context, got transport.Report) { reports = append(reports, got) }})
		a := r.reader(strict.OpenAIChat, stream)
		r.bury(a)
		assert.Zero(t, reports[0].TokensSaved, "nor does an untouched one")
		before, down := r.totals().Tokens, strict.Reply{Status: http.StatusServiceUnavailable, Body: "{}"}
		require.Positive(t, before)

		r.script = []strict.Reply{down}
		_, err := a.Send(t.Context())
		require.Error(t, err)
		assert.Zero(t, reports[len(reports)-1].TokensSaved)
		assert.Equal(t, before, r.totals().Tokens)

		r.script = []strict.Reply{calling("Looking.", recallKey), down}
		_, err = a.Send(t.Context())
		require.Error(t, err)
		last := reports[len(reports)-1]
		assert.Positive(t, last.Extra.Input)
		assert.Equal(t, -last.Extra.Input-last.Extra.Output, last.TokensSaved, "the recall was paid for")
		assert.Equal(t, before+last.TokensSaved, r.totals().Tokens)
	}
}

func TestMoneyKeepsItsPriceAndCurrency(t *testing.T) {
	r, reports := reportingRig(t, transport.Config{Budget: 9000, Models: []tokenizer.Model{{Name: "own", Prices: contextmgr.Prices{Input: 1}}}})
	a := r.agent(strict.OpenAIChat, false)
	for _, a.Model = range []string{"gpt-4o", "own", "unknown"} {
		r.chat(a, 1)
	}
	money := r.totals().Money
	require.Len(t, money, 2)
	assert.Equal(t, []any{"", (*reports)[1].MoneySaved, "USD", (*reports)[0].MoneySaved}, []any{money[0].Currency, money[0].Saved, money[1].Currency, money[1].Saved})
	r.inConversation(func(conv *contextmgr.Conversation) {
		meter := (*engine.Conversation)(conv).Meter()
		assert.Equal(t, "unknown", (*engine.Conversation)(conv).Transport().Model)
		assert.False(t, meter.Estimated)
		assert.WithinDuration(t, (*reports)[0].Began, meter.MeasuredSince, time.Minute)
	})
}

func TestWhatTheProviderWouldClearIsNotClaimed(t *testing.T) {
	r, reports := reportingRig(t, transport.Config{Budget: 2000})
	a := r.agent(strict.Anthropic, false)
	a.Fields = agenttest.Object{"context_management": agenttest.Object{"edits": []any{agenttest.Object{"type": "clear_tool_uses_20250919"}}}}
	r.chat(a, 30)
	require.NotEmpty(t, r.requests(isSummary))
	for _, report := range *reports {
		assert.Equal(t, report.After, report.Before)
	}
}
