package llamacpp

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const turns = 50

func question(turn int) string {
	return fmt.Sprintf("Day %d of the trip: where should we stay, what is worth seeing nearby, and what will the train cost?", turn)
}

// converse returns how many turns were answered, and the error that ended it.
func converse(t *testing.T, talk talker) (answered int, err error) {
	var replies strings.Builder
	for ; answered < turns; answered++ {
		reply, err := talk(t.Context(), question(answered+1))
		if err != nil {
			return answered, err
		}
		replies.WriteString(reply)
	}
	// A random model may stop at once, but not every time.
	assert.Greater(t, replies.Len(), turns)
	return answered, nil
}

// freshConnections is needed because llama.cpp may close an idle connection
// just as it is reused, and these clients do not retry.
func freshConnections() http.RoundTripper { return &http.Transport{DisableKeepAlives: true} }

// A witness sits below the transport. It checks the structure of requests,
// which llama.cpp does not, and counts what the SDK never sees.
type witness struct {
	t   *testing.T
	api string

	last               []byte
	refused, summaries int
}

func (w *witness) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	require.NoError(w.t, err)
	require.NoError(w.t, r.Body.Close())
	assert.NoError(w.t, strict.Validate(w.api, body))
	if r.Header.Get(transport.PurposeHeader) == "summary" {
		w.summaries++
		require.Less(w.t, w.summaries, turns, "summaries must be rare; the last was %s", body)
	} else {
		w.last = body
	}
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	response, err := freshConnections().RoundTrip(r)
	if err == nil && response.StatusCode != http.StatusOK {
		w.refused++
	}
	return response, err
}

func TestFiftyTurnsInASmallWindow(t *testing.T) {
	scripted.PointSDKsAt(t, startServer(t))
	for _, sdk := range []struct {
		api       string
		newTalker func(*http.Client, bool) talker
	}{
		{strict.OpenAIChat, chatTalker}, {strict.OpenAIResponses, responsesTalker}, {strict.Anthropic, anthropicTalker},
	} {
		for _, streamed := range []bool{false, true} {
			name := fmt.Sprintf("%s/streamed=%v", sdk.api, streamed)
			t.Run(name+"/overflows without the transport", func(t *testing.T) {
				answered, err := converse(t, sdk.newTalker(&http.Client{Transport: freshConnections()}, streamed))
				require.Error(t, err)
				assert.Contains(t, errorText(err), "exceed_context_size_error")
				t.Logf("overflowed after %d turns", answered)
			})
			budgets := []int{100_000}
			if streamed {
				budgets = append(budgets, window-replyTokens)
			}
			for _, budget := range budgets {
				t.Run(fmt.Sprintf("%s/budget=%d", name, budget), func(t *testing.T) {
					below := &witness{t: t, api: sdk.api}
					managed, err := transport.New(transport.Config{Base: below, Budget: budget})
					require.NoError(t, err)
					answered, err := converse(t, sdk.newTalker(managed.Client(), streamed))
					if err != nil {
						t.Fatalf("turn %d: %s", answered+1, errorText(err))
					}
					assert.Contains(t, string(below.last), question(turns))
					assert.LessOrEqual(t, below.refused, turns/10, "the limit must be learnt, not met again and again")
					t.Logf("%d refusals absorbed, %d summary calls", below.refused, below.summaries)
				})
			}
		}
	}
}
