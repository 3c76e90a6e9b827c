package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/ollama/ollama/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const turns, window = 50, 2048

func question(turn int) string {
	towns := strings.Fields("Porto Lyon Ghent Turin Graz Brno Split Malmo Cork Bern")
	topics := strings.Fields("hotels museums trains markets walks")
	return fmt.Sprintf("What about %s in %s?", topics[turn%len(topics)], towns[turn/len(topics)%len(towns)])
}

// A witness sits next to the server, and compares the size of each prompt that it
// sends with the size that the model read.
type witness struct {
	t *testing.T

	last                           string
	whole, cut, refused, summaries int
}

func (w *witness) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	require.NoError(w.t, err)
	require.NoError(w.t, r.Body.Close())
	assert.NoError(w.t, strict.Validate(strict.Ollama, body))
	var request api.ChatRequest
	require.NoError(w.t, json.Unmarshal(body, &request))
	assert.EqualValues(w.t, window, request.Options["num_ctx"], "another window would load the model again")
	if r.Header.Get(transport.PurposeHeader) == "summary" {
		w.summaries++
	} else {
		w.last = string(body)
	}

	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	response, err := http.DefaultTransport.RoundTrip(r)
	require.NoError(w.t, err)
	defer response.Body.Close()
	lines, err := io.ReadAll(response.Body)
	require.NoError(w.t, err)
	var end api.ChatResponse
	require.NoError(w.t, json.Unmarshal(lines[1+bytes.LastIndexByte(bytes.TrimSpace(lines), '\n'):], &end))
	switch sent := promptTokens(request.Messages); {
	case response.StatusCode != http.StatusOK:
		w.refused++
	case sent <= window:
		require.Equal(w.t, sent, end.PromptEvalCount, "the test's own count must be exact")
		w.whole++
	default:
		require.Less(w.t, end.PromptEvalCount, sent)
		w.cut++
	}
	replayed := *response
	replayed.Body = io.NopCloser(bytes.NewReader(lines))
	return &replayed, nil
}

// converse keeps the whole history, and stops early once done says so.
func converse(t *testing.T, address *url.URL, through http.RoundTripper, stream bool, done func() bool) {
	client := api.NewClient(address, &http.Client{Transport: through})
	request := &api.ChatRequest{
		Model: tinyModel, Stream: &stream, Options: map[string]any{"num_ctx": window, "num_predict": 48, "seed": 1},
		Messages: []api.Message{{Role: "system", Content: "You are a travel agent."}},
	}
	said := 0
	for turn := 1; turn <= turns && !done(); turn++ {
		request.Messages = append(request.Messages, api.Message{Role: "user", Content: question(turn)})
		reply, err := ask(t.Context(), client, request)
		require.NoError(t, err, "turn %d", turn)
		require.True(t, reply.Done, "turn %d", turn)
		request.Messages, said = append(request.Messages, reply.Message), said+len(reply.Message.Content)
	}
	assert.Greater(t, said, len(request.Messages), "a random model may stop at once, but not every time")
}

func TestFiftyTurnsWithARealServer(t *testing.T) {
	const logOfACut = "truncating"
	address, log := startServer(t)
	bothWays(t, func(t *testing.T, stream bool) {
		t.Run("a prompt is cut without the transport", func(t *testing.T) {
			below, logged := &witness{t: t}, len(log())
			converse(t, address, below, stream, func() bool { return below.cut > 0 })
			assert.Equal(t, 1, below.cut)
			assert.True(t, strings.Contains(log()[logged:], logOfACut), "the server's log must show the cut")
			t.Logf("cut after %d turns", below.whole)
		})
		t.Run("none is cut with it", func(t *testing.T) {
			below, logged := &witness{t: t}, len(log())
			managed, err := transport.New(transport.Config{Base: below})
			require.NoError(t, err)
			converse(t, address, managed, stream, func() bool { return false })
			assert.Zero(t, below.cut)
			assert.False(t, strings.Contains(log()[logged:], logOfACut), "the server's log shows a cut")
			assert.GreaterOrEqual(t, below.whole, turns)
			assert.Contains(t, below.last, question(turns))
			assert.Less(t, below.refused, turns/10, "the limit must be learnt, not met again and again")
			assert.Less(t, below.summaries, turns)
			t.Logf("%d refusals absorbed, %d summary calls", below.refused, below.summaries)
		})
		t.Run("nor is a first request that is estimated to fit", func(t *testing.T) {
			request := &api.ChatRequest{Model: tinyModel, Stream: &stream, Options: map[string]any{"num_ctx": window, "num_predict": 8, "seed": 1}}
			for turn := 0; promptTokens(request.Messages) < window+200; turn++ {
				request.Messages = append(request.Messages,
					api.Message{Role: "user", Content: question(turn)}, api.Message{Role: "assistant", Content: strings.Repeat("It depends. ", 20)})
			}
			request.Messages = append(request.Messages, api.Message{Role: "user", Content: "Well?"})
			below := &witness{t: t}
			managed, err := transport.New(transport.Config{Base: below})
			require.NoError(t, err)
			_, err = ask(t.Context(), api.NewClient(address, managed.Client()), request)
			require.NoError(t, err)
			assert.Zero(t, below.cut)
			assert.Positive(t, below.refused, "the server must refuse what it would have cut")
			t.Logf("%d refusals absorbed, %d summary calls", below.refused, below.summaries)
		})
	})
}
