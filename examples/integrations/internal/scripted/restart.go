package scripted

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/internal/testkit/strict"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// Restart is [Run] for an agent that streams, whose model twice recalls a line of
// an early page. Straight after the first recall the transport is replaced by one
// that knows nothing, so all that is left is the SDK's own copy of the history.
func Restart(t *testing.T, provider *strict.Provider, cfg transport.Config, agent func(context.Context, *http.Client) (string, error)) {
	const firstRecall, secondRecall = 20, 32 // of the agent's requests
	cfg.Budget = logbook.Budget
	var managed *transport.Transport
	var request, recalls, found atomic.Int64
	client := &http.Client{Transport: roundTripFunc(func(req *http.Request) (resp *http.Response, err error) {
		if n := request.Add(1); n == 1 || n == firstRecall+1 {
			if managed, err = transport.New(cfg); err != nil {
				return nil, err
			}
		}
		return managed.RoundTrip(req)
	})}

	Run(t, provider, func(ctx context.Context) (string, error) {
		usual := provider.Reply
		provider.Reply = func(r strict.Request) strict.Reply {
			if r.Summary {
				return usual(r)
			}
			n, body := request.Load(), string(r.Body)
			assert.True(t, r.Stream, "request %d", n)
			if n != firstRecall && n != secondRecall {
				return usual(r)
			}
			day := 3 + found.Load()
			line := fmt.Sprintf("day %d, 14:00, pump P-102", day)
			if recalls.Load() == found.Load() {
				recalls.Add(1)
				assert.False(t, strings.Contains(body, line), "request %d still shows %q", n, line)
				query := fmt.Sprintf(`{"query":"Page %d of 40 day %[1]d, 14:00"}`, day)
				return strict.Reply{Thinking: "And earlier?", Text: "Let me look. ", Calls: []strict.Call{{Name: "recall", Arguments: query}}}
			}
			found.Add(1)
			assert.Contains(t, body, line, "request %d", n)
			return usual(r)
		}
		return agent(ctx, client)
	})
	require.Empty(t, provider.Violations())
	assert.EqualValues(t, 2, found.Load())
	assert.EqualValues(t, logbook.Pages+1, request.Load(), "the SDK saw no recall, and sent nothing twice")
}
