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
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestToolsToKeepAndTheCachesLife(t *testing.T) {
	opts, err := parseOptions([]string{"-upstream", "http://provider.invalid", "-keep-tool", "a", "-keep-tool", "b", "-cache-ttl", "1h"}, io.Discard)
	require.NoError(t, err)
	var cfg contextmgr.Config
	opts.configure("", &cfg)
	assert.Equal(t, []string{"a", "b"}, cfg.Tools.Keep)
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
