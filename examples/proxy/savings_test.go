package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

type pageTotals struct {
	Counted, Estimated int
	Tokens             float64 `json:"tokens_saved"`
	Since              string  `json:"measured_since"`
	Money              []struct {
		Currency string
		Saved    float64 `json:"money_saved"`
	}
}

// savings checks that the page and /metrics agree, and returns the page's totals.
func (r *running) savings(t *testing.T) pageTotals {
	var page struct{ Totals pageTotals }
	_, text := r.get(t, "/api/overview")
	require.NoError(t, json.Unmarshal([]byte(text), &page))
	require.Len(t, page.Totals.Money, 1)
	assert.Equal(t, "USD", page.Totals.Money[0].Currency)
	_, text = r.get(t, "/metrics")
	for name, want := range map[string]float64{"tokens": page.Totals.Tokens, "money": page.Totals.Money[0].Saved} {
		sum := 0.0
		for _, series := range regexp.MustCompile(`winnow_saved_`+name+`\{.*\} (\S+)`).FindAllStringSubmatch(text, -1) {
			value, err := strconv.ParseFloat(series[1], 64)
			require.NoError(t, err)
			sum += value
		}
		assert.InDelta(t, want, sum, 1e-9, name)
	}
	return page.Totals
}

// The fake provider counts a token for every four bytes.
const (
	everyReply  = "The notes so far are on one case, X."
	replyTokens = float64(len(everyReply) / 4)
)

// bill is worked out apart from the library's meter.
func bill(provider *strict.Provider) (tokens, money float64) {
	for _, req := range provider.Requests() {
		model, _ := tokenizer.Lookup(req.Model)
		tokens += float64(req.Tokens) + replyTokens
		money += (float64(req.Tokens-req.Cached)*model.Prices.Input + float64(req.Cached)*model.Prices.CacheRead + replyTokens*model.Prices.Output) / 1e6
	}
	return tokens, money
}

func converse(t *testing.T, agent *agenttest.Agent, name, turns int) {
	for turn := range turns {
		_, err := agent.Say(t.Context(), fmt.Sprint("Case ", name, ", ", words(turn, 450+15*name)))
		require.NoError(t, err)
	}
}

func TestThePageTheMetricsAndTheBillAgree(t *testing.T) {
	for _, cache := range []bool{false, true} {
		reply := func(strict.Request) strict.Reply { return strict.Reply{Text: everyReply} }
		direct, behind := &strict.Provider{Cache: cache, Reply: reply}, &strict.Provider{Cache: cache, Reply: reply}
		flags := []string{"-budget", "3000", "-store", t.TempDir()}
		r := startProgram(t, behind, flags...)
		for name := range 20 {
			converse(t, r.agent(), name, 12)
			converse(t, &agenttest.Agent{Client: &http.Client{Transport: direct}, API: strict.OpenAIChat, Model: "gpt-4o"}, name, 12)
		}
		totals := r.savings(t)
		wholeTokens, wholeMoney := bill(direct)
		tokens, money := bill(behind)
		t.Logf("cache %v: the page has %.0f tokens and %.4f USD, the bill %.0f and %.4f", cache, totals.Tokens, totals.Money[0].Saved, wholeTokens-tokens, wholeMoney-money)
		assert.InEpsilon(t, wholeTokens-tokens, totals.Tokens, 0.03)
		assert.InEpsilon(t, wholeMoney-money, totals.Money[0].Saved, 0.03)
		assert.Equal(t, []int{20, 0}, []int{totals.Counted, totals.Estimated})
		assert.NotEmpty(t, totals.Since)

		_, before := r.get(t, "/api/overview")
		r.signal()
		require.Zero(t, r.status())
		_, after := startProgram(t, behind, flags...).get(t, "/api/overview")
		assert.JSONEq(t, before, after)
	}
}

func TestARefusalSavesNothingAndDollarsOutliveAChangeOfModel(t *testing.T) {
	var busy atomic.Bool
	r := startProgram(t, &strict.Provider{Reply: func(strict.Request) strict.Reply {
		if busy.Load() {
			return strict.Reply{Status: http.StatusTooManyRequests, Body: `{"error":{"message":"Slow down."}}`}
		}
		return strict.Reply{Text: "Noted."}
	}}, "-budget", "3000", "-no-summary")
	agent := r.agent()
	converse(t, agent, 0, 12)
	before := r.savings(t)
	require.Positive(t, before.Money[0].Saved)

	busy.Store(true)
	_, err := agent.Say(t.Context(), strings.Repeat("Again. ", 10))
	require.ErrorContains(t, err, "429")
	assert.Equal(t, before, r.savings(t))

	busy.Store(false)
	agent.Model = "a-local-model"
	_, err = agent.Step(t.Context())
	require.NoError(t, err)
	after := r.savings(t)
	assert.Equal(t, before.Money, after.Money)
	assert.Greater(t, after.Tokens, before.Tokens)
}
