package transport_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// A request that the provider would take as the client wrote it does not fail
// because of Winnow, and its reply loses nothing but Winnow's markup.
func TestPromiseNoHarm(t *testing.T) {
	t.Parallel()
	for i, api := range agenttest.APIs {
		for seed := range seedCount(8) {
			t.Run(fmt.Sprint(api, "/", seed), func(t *testing.T) { playWithQuirks(t, api, rand.New(rand.NewPCG(uint64(seed), uint64(i)))) })
		}
	}
}

func playWithQuirks(t *testing.T, api string, random *rand.Rand) {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	r := newDefaultRig(t, transport.Config{Budget: 1200 + random.IntN(3000), Eager: oneIn(2)})
	quirks := strict.Quirks{NoSystem: oneIn(3), NoUserAfterTool: oneIn(2), StreamOnly: oneIn(3), Unsupported: []string{"max_output_tokens", "refused"}}
	if oneIn(3) {
		quirks.MaxBytes = 5000 + random.IntN(8000)
	}
	if oneIn(2) {
		r.provider.Window, quirks.Overflow = 1200+random.IntN(2000), append(overflowForms, nil)[random.IntN(len(overflowForms)+1)]
	}
	r.provider.Quirks = quirks
	unaided := &strict.Provider{Quirks: quirks, Window: r.provider.Window}
	a := r.agent(api, quirks.StreamOnly || oneIn(2))
	a.NoSystem, a.Model = quirks.NoSystem || oneIn(4), []string{"", "gpt-4o"}[random.IntN(2)]

	a.AddUser("Count the fruit.")
	accepted := 0
	for step := range 30 {
		want := strict.Reply{Text: prose(step, 1+random.IntN(80))}
		if oneIn(2) {
			want.Calls = []strict.Call{{Name: "count", Arguments: fmt.Sprintf(`{"shelf":%d}`, step)}}
		}
		scripted := want
		if a.Fields = nil; oneIn(10) {
			a.Fields = agenttest.Object{"refused": step}
		}
		r.provider.Reply = func(req strict.Request) strict.Reply {
			if req.Summary {
				return strict.Reply{Text: summaryText}
			}
			// Like a model, it suggests only when it is asked to.
			if strings.Contains(string(req.Body), "prune_suggestions") && oneIn(2) {
				scripted.Text += "\n" + suggest(2+random.IntN(2*step+1))
			}
			return scripted
		}
		bare := *a
		bare.Client = &http.Client{Transport: unaided}
		bareReply, bareErr := bare.Send(t.Context())

		reply, err := a.Step(t.Context())
		if a.Fields != nil {
			require.ErrorContains(t, err, "Unsupported parameter: refused", "step %d", step)
			continue
		}
		if bareErr != nil || bareReply.Text == "" {
			// The history has outgrown the provider, and Winnow has promised nothing.
			if err != nil || reply.Text == "" {
				break
			}
		} else {
			accepted++
		}
		require.NoError(t, err, "step %d", step)
		require.Equal(t, want.Text, reply.Text, "step %d", step)
		require.Len(t, reply.Calls, len(want.Calls), "step %d", step)
		if len(reply.Calls) > 0 {
			a.AddResult(reply.Calls[0], prose(-step, random.IntN(100)))
		} else {
			a.AddUser(prose(-step, random.IntN(40)))
		}
	}
	require.Positive(t, accepted)
}
