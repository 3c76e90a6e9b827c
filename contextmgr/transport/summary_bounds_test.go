package transport_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/summarize"
)

// coldHistory returns an agent with many budgets' worth of history, whose
// summaries each take so long.
func coldHistory(t *testing.T, cfg transport.Config, each time.Duration) (*rig, *agenttest.Agent) {
	var r *rig
	cfg.Budget, cfg.Base = 1500, roundTripFunc(func(req *http.Request) (*http.Response, error) {
		if req.Header.Get(transport.PurposeHeader) != "" {
			select {
			case <-time.After(each):
			case <-req.Context().Done():
			}
		}
		return r.provider.RoundTrip(req)
	})
	r = newRig(t, cfg)
	a := r.agent(strict.OpenAIChat, false)
	for turn := range 100 {
		a.AddUser(prose(turn, 60))
		a.History = append(a.History, agenttest.Object{"role": "assistant", "content": prose(-turn, 60)})
	}
	a.AddUser("Go on.")
	return r, a
}

func TestARequestsSummariesAreBoundedAndWhatIsDoneIsKept(t *testing.T) {
	for timeout, calls := range map[time.Duration]int{0: 6, -1: 6, 2500 * time.Millisecond: 2} {
		synctest.Test(t, func(t *testing.T) {
			r, a := coldHistory(t, transport.Config{SummaryTimeout: timeout}, time.Second)
			_, err := a.Step(t.Context())
			require.NoError(t, err)
			assert.Len(t, r.requests(isSummary), calls)
			assert.Contains(t, r.last(), summaryText)
		})
	}
}

func TestAClientThatKeepsTimingOutGetsAnAnswer(t *testing.T) {
	for each, want := range map[time.Duration]int{3 * time.Second: 2, 30 * time.Second: 2} {
		synctest.Test(t, func(t *testing.T) {
			_, a := coldHistory(t, transport.Config{}, each)
			for try := 1; try <= want; try++ {
				ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
				_, err := a.Send(ctx)
				cancel()
				assert.Equal(t, try == want, err == nil, "try %d: %v", try, err)
			}
		})
	}
}

func TestAnAgentGetsWorkingNotesAndAChatASummary(t *testing.T) {
	ask := func(cfg transport.Config, tools bool) (asked summarize.Request) {
		cfg.Budget, cfg.Summarizer = 2000, summarize.ClientFunc(func(_ context.Context, request summarize.Request) (summarize.Response, error) {
			asked = request
			return summarize.Response{Text: summaryText}, nil
		})
		r := newRig(t, cfg)
		a := r.agent(strict.OpenAIChat, false)
		if tools {
			a.AddResult(r.say(a, "Count.", strict.Reply{Calls: []strict.Call{{Name: "count"}}}).Calls[0], "7")
		}
		r.chat(a, 30)
		require.NotEmpty(t, asked.System)
		return asked
	}
	assert.Equal(t, summarize.DefaultPrompt, ask(transport.Config{}, false).System)
	assert.NotContains(t, ask(transport.Config{}, true).System, summarize.DefaultPrompt)
	for _, tools := range []bool{false, true} {
		asked := ask(transport.Config{SummaryPrompt: "In verse.", SummaryTokens: 123}, tools)
		assert.Contains(t, asked.System, "In verse.")
		assert.Equal(t, 123, asked.MaxTokens)
	}
}
