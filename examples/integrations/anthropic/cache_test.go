package main

import (
	"context"
	"slices"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// uncachedRequests runs the agent, and counts the requests that read nothing from the cache.
func uncachedRequests(t *testing.T, agent func(context.Context) (string, error)) (uncached, all int) {
	provider := &strict.Provider{BindThinking: true, Cache: true}
	scripted.Run(t, provider, agent)
	require.Empty(t, provider.Violations())
	for _, r := range slices.DeleteFunc(provider.Requests(), func(r strict.Request) bool { return r.Summary }) {
		if all++; r.Cached == 0 {
			uncached++
		}
	}
	return uncached, all
}

func TestTheExampleIsCachedThroughItsEdits(t *testing.T) {
	uncached, _ := uncachedRequests(t, run)
	assert.Equal(t, 2, uncached, "the first request, and the first edit, which adds a tool")
}

func TestAClientsOwnMarkerIsHelpedThroughEdits(t *testing.T) {
	for _, marks := range []bool{true, false} {
		uncached, all := uncachedRequests(t, func(ctx context.Context) (string, error) {
			managed, err := transport.New(transport.Config{Budget: logbook.Budget})
			require.NoError(t, err)
			options := []option.RequestOption{option.WithHTTPClient(managed.Client())}
			if marks {
				marker := anthropic.NewCacheControlEphemeralParam()
				marker.TTL = anthropic.CacheControlEphemeralTTLTTL1h
				options = append(options, option.WithJSONSet("cache_control", marker))
			}
			return loop(ctx, anthropic.NewClient(options...))
		})
		if marks {
			assert.Equal(t, 2, uncached)
		} else {
			assert.Equal(t, all, uncached)
		}
	}
}
