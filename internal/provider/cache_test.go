package provider_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/bedrockconverse"
	"github.com/winnow/winnow/internal/provider/openaichat"
)

func TestCacheLifeIsReadWhereGatewaysTakeIt(t *testing.T) {
	for setting, want := range map[string]time.Duration{
		`"prompt_cache_retention":"24h"`:                                  24 * time.Hour,
		`"prompt_cache_options":{"ttl":"30m"}`:                            30 * time.Minute,
		`"additionalModelRequestFields":{"prompt_cache_retention":"24h"}`: 24 * time.Hour,
		`"extra_body":{"cache_control":{"type":"ephemeral","ttl":"1h"}}`:  time.Hour,
		`"prompt_cache_key":"2h"`:                                         0,
	} {
		r, err := provider.ParseRequest(bedrockconverse.API{}, `{"messages":[],`+setting+`}`)
		require.NoError(t, err)
		assert.Equal(t, want, r.CacheLife(), setting)
	}
}

func TestABreakpointDoesNotHideTheLifeOfClaudesMarker(t *testing.T) {
	r, err := provider.ParseRequest(openaichat.API{}, `{"messages":[{"role":"user","content":[`+
		`{"type":"text","text":"Hi.","cache_control":{"type":"ephemeral","ttl":"1h"},"prompt_cache_breakpoint":{"mode":"explicit"}}]}]}`)
	require.NoError(t, err)
	assert.Equal(t, time.Hour, r.WriteLife())
}
