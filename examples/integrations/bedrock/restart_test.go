package main

import (
	"context"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestALongStreamOutlivesARecallAndARestart(t *testing.T) {
	provider := &strict.Provider{Credentials: knownKeys, BindThinking: true, Cache: true}
	signed := transport.Config{Base: signer{staticConfig("", region, madeUpKeys)}}
	scripted.Restart(t, provider, signed, func(ctx context.Context, managed *http.Client) (string, error) {
		options := bedrockruntime.Options{BaseEndpoint: fakeConfig().BaseEndpoint, Region: region, HTTPClient: managed, AuthSchemePreference: []string{"noAuth"}}
		return loop(ctx, bedrockruntime.New(options), true)
	})
}
