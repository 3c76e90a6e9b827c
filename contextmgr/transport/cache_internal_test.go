package transport

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/clock"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

func TestARequestIsColdOnceTheCacheHasExpired(t *testing.T) {
	const hello = `"messages":[{"role":"user","content":"Hi"}]`
	const marked = `"messages":[{"role":"user","content":[{"type":"text","text":"Hi","cache_control":{"type":"ephemeral","ttl":"1h"}}]}]`
	for name, c := range map[string]struct {
		ttl    time.Duration
		fields string
		life   time.Duration // zero means for ever
	}{
		"by default":            {0, hello, 5 * time.Minute},
		"as set":                {time.Minute, marked, time.Minute},
		"never":                 {-1, hello, 0},
		"by a marker":           {0, marked, time.Hour},
		"by retention":          {0, hello + `,"prompt_cache_retention":"24h"`, 24 * time.Hour},
		"by options":            {0, hello + `,"prompt_cache_options":{"ttl":"30m"}`, 30 * time.Minute},
		"by the model":          {0, hello + `,"model":"gpt-6.2-sol"`, 30 * time.Minute},
		"by an older model":     {0, hello + `,"model":"gpt-5.2"`, 24 * time.Hour},
		"kept in memory":        {0, hello + `,"model":"gpt-5.2","prompt_cache_retention":"in_memory"`, 5 * time.Minute},
		"kept alive":            {0, hello + `,"keep_alive":"2h"`, 2 * time.Hour},
		"kept alive in seconds": {0, hello + `,"keep_alive":900`, 15 * time.Minute},
		"kept alive for ever":   {0, hello + `,"keep_alive":-1`, 0},
		"not by a mere key":     {0, hello + `,"prompt_cache_key":"9h"`, 5 * time.Minute},
	} {
		store, now := &memstore.Store{}, time.Unix(1e9, 0)
		coldAfter := func(pause time.Duration) bool {
			now = now.Add(pause)
			replica, err := New(Config{Budget: 9000, CacheTTL: c.ttl, Store: store})
			require.NoError(t, err)
			req := httptest.NewRequestWithContext(clock.At(t.Context(), now), http.MethodPost, "/v1/chat/completions", nil)
			route, _ := apis.Route(req.URL)
			request, err := provider.ParseRequest(route.Provider, "{"+c.fields+"}")
			require.NoError(t, err)
			from := replica.newRequest(req, nil, "", route, request)
			call := newCall(from, newRouter(from))
			_, err = call.prepare()
			require.NoError(t, err)
			require.NoError(t, call.router.settle(false))
			return call.fitter.sent.cold
		}
		assert.False(t, coldAfter(0), name)
		if c.life == 0 {
			assert.False(t, coldAfter(1000*time.Hour), name)
			continue
		}
		assert.Equal(t, []bool{false, false, true, false}, []bool{coldAfter(c.life), coldAfter(c.life), coldAfter(c.life + time.Second), coldAfter(time.Second)}, name)
	}
}
