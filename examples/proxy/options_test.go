package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestToolsToKeepAndTheCachesLife(t *testing.T) {
	opts, err := parseOptions([]string{"-upstream", "http://provider.invalid", "-keep-tool", "a", "-keep-tool", "b", "-cache-ttl", "1h"}, io.Discard)
	require.NoError(t, err)
	var cfg contextmgr.Config
	opts.configure("", &cfg)
	assert.Equal(t, []string{"a", "b"}, cfg.ToolRoles.Keep)
	assert.Equal(t, time.Hour, opts.cacheTTL)
}

func TestOneShotsPassWithTheFlag(t *testing.T) {
	provider := &strict.Provider{}
	proxy := serveHTTP(t, newProxy(t, "-upstream", serveHTTP(t, provider), "-budget", "1000", "-pass-one-shots"))
	agent := agenttest.Agent{Client: http.DefaultClient, URL: proxy, API: strict.OpenAIChat}
	agent.AddUser(words(1, 3000))
	_, err := agent.Send(t.Context())
	require.NoError(t, err)
	assert.Equal(t, agent.Body(), provider.Requests()[0].Body)
}

func TestAWebSocketIsRefusedOnlyOnAManagedPath(t *testing.T) {
	proxy := newProxy(t, "-upstream", serveHTTP(t, &strict.Provider{}))
	for path, want := range map[string]int{"/v1/responses": http.StatusUpgradeRequired, "/v1/realtime": http.StatusNotFound} {
		req, answer := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"WebSocket"}}
		proxy.ServeHTTP(answer, req)
		assert.Equal(t, want, answer.Code, path)
	}
}

func TestASlowSummaryIsGivenUp(t *testing.T) {
	provider := &strict.Provider{}
	upstream := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(transport.PurposeHeader) == "" {
			provider.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	proxy := serveHTTP(t, newProxy(t, "-upstream", upstream, "-budget", "1000", "-summary-timeout", "10ms"))
	agent := agenttest.Agent{Client: &http.Client{Timeout: 30 * time.Second}, URL: proxy, API: strict.OpenAIChat}
	for turn := range 6 {
		_, err := agent.Say(t.Context(), words(turn, 300))
		require.NoError(t, err)
	}
}
