package main

import (
	"context"
	"net/http"
	"slices"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestALongStreamOutlivesARecallAndARestart(t *testing.T) {
	provider := &strict.Provider{BindThinking: true, Cache: true}
	scripted.Restart(t, provider, transport.Config{Cache: true}, func(ctx context.Context, managed *http.Client) (string, error) {
		return loop(ctx, anthropic.NewClient(option.WithHTTPClient(managed)))
	})
	uncached := slices.DeleteFunc(provider.Requests(), func(r strict.Request) bool { return r.Summary || r.Cached > 0 })
	assert.Len(t, uncached, 2, "the first request, and the first edit, which adds a tool; not the restart")
}
