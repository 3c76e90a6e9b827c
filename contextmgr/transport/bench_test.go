package transport_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

// BenchmarkOverhead times a round trip that adds one turn to a long tool loop,
// to a provider that answers at once. Its ratio is that time over one
// json.Unmarshal of the same body into any; both are medians.
func BenchmarkOverhead(b *testing.B) {
	for _, api := range agenttest.APIs {
		for _, size := range []int{500_000, 5_000_000} {
			for _, budget := range []int{10_000_000, 32_000} {
				b.Run(fmt.Sprintf("%s/%dKB/budget=%d", api, size/1000, budget), func(b *testing.B) { benchmarkOverhead(b, api, size, budget) })
			}
		}
	}
}

func benchmarkOverhead(b *testing.B, api string, size, budget int) {
	model := map[string]string{strict.Anthropic: "claude-opus-5-6", strict.BedrockConverse: "anthropic.claude-opus-5-6", strict.Gemini: "gemini-2.5-pro"}[api]
	if model == "" {
		model = "gpt-4.1"
	}
	// The fake writes each reply beforehand, so that its checks are not timed.
	provider := &strict.Provider{ForgetBodies: true, Count: func(string, []byte) int { return 0 }}
	writer := agenttest.Agent{Client: &http.Client{Transport: provider}, API: api}
	writer.AddUser("Hello.")
	summary, err := writer.Send(b.Context())
	require.NoError(b, err)
	provider.Reply = func(req strict.Request) strict.Reply {
		return strict.Reply{Text: prose(req.Number, 20), Calls: []strict.Call{{Name: "read_file", Arguments: fmt.Sprintf(`{"path":"src/file%d.go"}`, req.Number)}}}
	}
	var reply agenttest.Reply
	winnow, err := transport.New(transport.Config{
		Budget: budget, Models: []tokenizer.Model{{Name: model, Window: 20_000_000}},
		Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
			if req.Header.Get(transport.PurposeHeader) != "" {
				return respond(200, "application/json", summary.Raw), nil
			}
			return respond(200, "application/json", reply.Raw), nil
		}),
	})
	require.NoError(b, err)

	agent := agenttest.Agent{API: api, Model: model}
	agent.AddUser("Read every file.")
	random := rand.New(rand.NewPCG(1, 2))
	nextTurn := func() {
		if agent.History = append(agent.History, reply.Items...); reply.Calls != nil {
			agent.AddResult(reply.Calls[0], sourceCode(random))
		}
		reply, err = writer.Send(b.Context())
		require.NoError(b, err)
	}
	for len(agent.Body()) < size {
		for range size / 50_000 {
			nextTurn()
		}
	}
	url := agent.Request(b.Context()).URL.String()
	roundTrip := func(body []byte) {
		resp, err := winnow.RoundTrip(httptest.NewRequest(http.MethodPost, url, bytes.NewReader(body)))
		require.NoError(b, err)
		defer resp.Body.Close()
		_, err = io.Copy(io.Discard, resp.Body)
		require.NoError(b, err)
		require.Equal(b, http.StatusOK, resp.StatusCode)
	}
	roundTrip(agent.Body())

	var ours, peer []time.Duration
	for b.Loop() {
		b.StopTimer()
		nextTurn()
		body := agent.Body()
		var decoded any
		runtime.GC() // so that neither side collects the other's garbage
		start := time.Now()
		require.NoError(b, json.Unmarshal(body, &decoded))
		peer = append(peer, time.Since(start))
		runtime.GC()
		b.StartTimer()
		start = time.Now()
		roundTrip(body)
		ours = append(ours, time.Since(start))
	}
	slices.Sort(ours)
	slices.Sort(peer)
	b.ReportMetric(float64(ours[len(ours)/2])/float64(peer[len(peer)/2]), "x-unmarshal")
	b.ReportMetric(float64(ours[len(ours)/2])/float64(len(agent.Body())), "ns/byte")
}

func sourceCode(random *rand.Rand) string {
	var code strings.Builder
	for range 20 {
		fmt.Fprintf(&code, "\tif total%d := count(\"%s\"); total > limit {\n\t\treturn nil\n\t}\n", random.IntN(100), prose(random.IntN(1000), 2))
	}
	return code.String()
}
