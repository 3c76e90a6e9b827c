package transport_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/memstore"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestErasedTextIsNotCountedOrCompactedEvenAfterARestart(t *testing.T) {
	for _, c := range []struct{ api, from, to string }{
		{strict.Anthropic, "/messages", "/messages/count_tokens"},
		{strict.OpenAIResponses, "/responses", "/responses/compact"},
		{strict.OpenAIResponses, "/responses", "/responses/input_tokens"},
		{strict.Gemini, ":generateContent", ":countTokens"},
		{strict.BedrockConverse, "/converse", "/count-tokens"},
	} {
		var r *rig
		sideCalls := 0
		r = newRig(t, transport.Config{Budget: 5000, Store: &memstore.Store{}, Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
			if !strings.HasSuffix(req.URL.Path, c.to) {
				return r.provider.RoundTrip(req)
			}
			sideCalls++
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
		})})
		a := r.agent(c.api, false)
		r.rotate(a, "ann", 100, "Hello.", badge, "Bye.")
		side := func() error {
			req := a.Request(t.Context())
			req.URL.Path = strings.TrimSuffix(req.URL.Path, c.from) + c.to
			resp, err := r.RoundTrip(req)
			if err == nil {
				err = resp.Body.Close()
			}
			return err
		}
		require.NoError(t, side(), c.to)
		_, err := r.Erase(t.Context(), "job", nil, holdsBadge)
		require.NoError(t, err)
		r.restart()
		assert.ErrorContains(t, side(), "erased text", c.to)
		assert.Equal(t, 1, sideCalls, c.to)
	}
}
