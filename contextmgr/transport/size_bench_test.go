package transport_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// BenchmarkWideStep times the first request of a history in which one message
// holds the results of many calls. The time for each must not grow with their
// number, whether the step fits, is clipped as the newest, or is hidden.
func BenchmarkWideStep(b *testing.B) {
	for _, api := range []string{strict.Anthropic, strict.Gemini} {
		for _, fate := range []string{"fits", "clipped", "hidden"} {
			for _, results := range []int{1000, 10_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", api, fate, results), func(b *testing.B) {
					body, budget := wideStep(api, results, fate == "hidden"), 75*results
					if fate == "fits" {
						budget *= 10
					}
					send := firstRequest(b, api, budget)
					for b.Loop() {
						send(body)
					}
					b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*results), "µs/result")
				})
			}
		}
	}
}

func wideStep(api string, results int, answered bool) []byte {
	call, result := `{"type":"tool_use","id":"c%[1]d","name":"read","input":{"n":%[1]d}}`, `{"type":"tool_result","tool_use_id":"c%d","content":%q}`
	request := `{"model":"scripted","max_tokens":99,"messages":[{"role":"user","content":"Read."},{"role":"assistant","content":[%s]},{"role":"user","content":[%s]}%s]}`
	later := `,{"role":"assistant","content":"Done."},{"role":"user","content":"Thanks."}`
	if api == strict.Gemini {
		call, result = `{"functionCall":{"name":"read","args":{"n":%d}}}`, `{"functionResponse":{"name":"read","response":{"n":%d,"output":%q}}}`
		request = `{"contents":[{"role":"user","parts":[{"text":"Read."}]},{"role":"model","parts":[%s]},{"role":"user","parts":[%s]}%s]}`
		later = `,{"role":"model","parts":[{"text":"Done."}]},{"role":"user","parts":[{"text":"Thanks."}]}`
	}
	if !answered {
		later = ""
	}
	var calls, outputs []string
	for i := range results {
		calls, outputs = append(calls, fmt.Sprintf(call, i)), append(outputs, fmt.Sprintf(result, i, prose(i, 100)))
	}
	return fmt.Appendf(nil, request, strings.Join(calls, ","), strings.Join(outputs, ","), later)
}

// BenchmarkLargeFirstRequest reports what a first request of 56 MB adds to the heap
// at its peak, which depends on GOGC, and all that it allocates, as multiples of its size.
func BenchmarkLargeFirstRequest(b *testing.B) {
	const size, budget = 56 << 20, 1_000_000
	for _, messages := range []int{41, 100_001} {
		b.Run(strconv.Itoa(messages), func(b *testing.B) {
			body, send := largeRequest(size, messages), firstRequest(b, strict.OpenAIChat, budget)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			peak := 0.0
			for b.Loop() {
				peak = max(peak, heapPeak(func() { send(body) }))
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(peak/float64(len(body)), "peak-x-body")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*len(body)), "x-body")
		})
	}
}

func largeRequest(size, messages int) []byte {
	code := sourceCode(rand.New(rand.NewPCG(1, 2)))
	text := strings.Repeat(code, size/messages/len(code)+1)[:size/messages*8/10]
	body := []byte(`{"model":"scripted","messages":[{"role":"system","content":"Review."}`)
	for i := range messages {
		body = fmt.Appendf(body, `,{"role":%q,"content":%q}`, []string{"user", "assistant"}[i%2], strconv.Itoa(i)+text)
	}
	return append(body, "]}"...)
}

// heapPeak returns the most bytes that work adds to the heap, garbage included. It
// looks every millisecond.
func heapPeak(work func()) float64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	heap := func() float64 {
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64())
	}
	runtime.GC()
	before, done, peak := heap(), make(chan struct{}), make(chan float64, 1)
	go func() {
		for most, tick := before, time.Tick(time.Millisecond); ; {
			select {
			case <-tick:
				most = max(most, heap())
			case <-done:
				peak <- max(most, heap())
				return
			}
		}
	}()
	func() {
		defer close(done)
		work()
	}()
	return <-peak - before
}

// firstRequest returns a function that sends a body through a new transport, to a
// scripted model that answers at once.
func firstRequest(b *testing.B, api string, budget int) func(body []byte) {
	agent := agenttest.Agent{Client: &http.Client{Transport: &strict.Provider{}}, API: api}
	reply, err := agent.Say(b.Context(), "Hello.")
	require.NoError(b, err)
	agent.Model = "scripted"
	url := agent.Request(b.Context()).URL.String()
	return func(body []byte) {
		winnow, err := transport.New(transport.Config{Budget: budget, Base: roundTripFunc(func(*http.Request) (*http.Response, error) {
			return respond(http.StatusOK, "application/json", reply.Raw), nil
		})})
		require.NoError(b, err)
		// As from a socket, the body can only be read piece by piece.
		req := httptest.NewRequest(http.MethodPost, url, struct{ io.Reader }{bytes.NewReader(body)})
		req.ContentLength = int64(len(body))
		resp, err := winnow.RoundTrip(req)
		require.NoError(b, err)
		defer resp.Body.Close()
		answer, err := io.ReadAll(resp.Body)
		require.NoError(b, err)
		require.Equal(b, http.StatusOK, resp.StatusCode, "%s", answer)
	}
}
