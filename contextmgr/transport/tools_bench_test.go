package transport_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// BenchmarkToolBill gives the bill of 150 steps with the real definitions, from a fake
// provider with a prompt cache. A scripted model draws each call from so many tools, and
// loads by name any that it lacks.
func BenchmarkToolBill(b *testing.B) {
	tools := corpus.Tools(b)
	const budget = 64_000 // The requests fit either way.
	for _, used := range []int{5, 15, 40} {
		b.Run(fmt.Sprintf("used=%d", used), func(b *testing.B) {
			for b.Loop() {
				whole := billWithTools(b, "whole", transport.Config{Budget: budget, KeepAllTools: true}, tools, used)
				b.ReportMetric(billWithTools(b, "deferred", transport.Config{Budget: budget}, tools, used)/whole, "x-whole")
			}
		})
	}
}

func billWithTools(b *testing.B, label string, cfg transport.Config, tools []corpus.Tool, used int) (bill float64) {
	const steps = 150
	random := rand.New(rand.NewPCG(1, 1))
	order, wanted, rounds, breaks, previous := random.Perm(len(tools)), "", 0, 0, 0
	cfg.Base = &strict.Provider{Cache: true, ForgetBodies: true, Reply: func(req strict.Request) strict.Reply {
		if req.Summary {
			return strict.Reply{Text: prose(req.Number, 300)}
		}
		if req.Cached < previous*9/10 {
			breaks++
		}
		if rounds, previous = rounds+1, req.Tokens; !defines(string(req.Body), wanted) {
			return calling("", recallOf(wanted))
		}
		return calling("", strict.Call{Name: wanted})
	}}
	cfg.OnRequest = func(_ context.Context, r transport.Report) { bill += r.After.Cost + r.Extra.Cost }
	// Tools that fit are not deferred, so the first step goes to a model with less room.
	const opener = "claude-sonnet-4-6"
	if !cfg.KeepAllTools {
		cfg.ModelBudgets = map[string]int{opener: 16_000}
	}
	managed, err := transport.New(cfg)
	require.NoError(b, err)
	a := &agenttest.Agent{Client: managed.Client(), API: strict.Anthropic, Model: opener, Header: http.Header{}}
	a.Define(tools...)
	a.Fields["cache_control"] = agenttest.Object{"type": "ephemeral"}
	a.AddUser("See to the failing build.")
	for step := range steps {
		wanted = tools[order[random.IntN(used)]].Name
		reply, err := a.Step(b.Context())
		require.NoError(b, err)
		a.AddResult(reply.Calls[0], prose(step, 400))
		a.Model = "claude-sonnet-4-5"
	}
	b.ReportMetric(bill, label+"-USD")
	b.ReportMetric(float64(breaks), label+"-breaks")
	b.ReportMetric(float64(rounds-steps), label+"-extra-rounds")
	return bill
}

// BenchmarkTenTimesTheTools times a first request that defers tools and searches them.
func BenchmarkTenTimesTheTools(b *testing.B) {
	few := corpus.Tools(b)
	many := slices.Repeat(few, 10)
	for i := range many {
		many[i].Name += fmt.Sprint("_", i/len(few))
	}
	var took [2]time.Duration
	for b.Loop() {
		for i, tools := range [][]corpus.Tool{few, many} {
			managed, err := transport.New(transport.Config{
				Budget: 16_000, OnRequest: func(_ context.Context, r transport.Report) { took[i] += r.Overhead },
				Base: &strict.Provider{Reply: func(req strict.Request) strict.Reply {
					if req.Number == 1 {
						return calling("", recallOf("read the logs of a failed job"))
					}
					return strict.Reply{Text: "OK."}
				}},
			})
			require.NoError(b, err)
			a := &agenttest.Agent{Client: managed.Client(), API: strict.OpenAIChat, Model: "gpt-4o", Header: http.Header{}}
			a.Define(tools...)
			_, err = a.Say(b.Context(), "See to the failing build.")
			require.NoError(b, err)
		}
	}
	b.ReportMetric(float64(took[1])/float64(took[0]), "x-117-tools")
}
