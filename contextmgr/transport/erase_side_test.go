package transport_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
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

func TestErasedTextIsNotCountedFromAForkOrWithNoName(t *testing.T) {
	for _, name := range []string{"", "job"} {
		r := newRig(t, transport.Config{Budget: 5000, Store: &memstore.Store{}})
		first, second := r.agent(strict.Anthropic, false), r.agent(strict.Anthropic, false)
		for _, a := range []*agenttest.Agent{first, second} {
			a.Header.Set(transport.ConversationHeader, name)
		}
		r.say(first, "Hello.", strict.Reply{Text: "Good day."})
		r.say(first, "Left.")
		before := r.keys()
		second.System = "Be thorough."
		r.say(second, map[string]string{"": "Hello.", "job": "Search the cellar."}[name])
		r.say(second, badge)
		for _, key := range r.keys() {
			require.NoError(t, r.Channels().Update(t.Context(), key, func(conv *contextmgr.Conversation) error {
				require.True(t, !slices.Contains(before, key) || conv.Find(holdsBadge) == nil, "it is only on a branch")
				return conv.Erase(conv.Find(holdsBadge)...)
			}))
		}
		r.restart()
		for a, refused := range map[*agenttest.Agent]bool{first: false, second: true} {
			req := a.Request(t.Context())
			req.URL.Path += "/count_tokens"
			resp, err := r.RoundTrip(req)
			if refused {
				assert.ErrorContains(t, err, "erased text", name)
			} else if assert.NoError(t, err, name) {
				assert.NoError(t, resp.Body.Close())
			}
		}
	}
}
