package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// serve starts a fake that checks signatures.
func serve(t *testing.T) *strict.Provider {
	provider := &strict.Provider{Credentials: knownKeys}
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	scripted.PointSDKsAt(t, server.URL)
	return provider
}

// A change is an HTTP client that alters a request after the SDK has signed it.
type change func(*http.Request)

func (c change) Do(req *http.Request) (*http.Response, error) {
	c(req)
	return http.DefaultClient.Do(req)
}

func TestTheFakeRefusesWhatChangedAfterSigning(t *testing.T) {
	serve(t)
	send := func(cfg aws.Config, alter change) error {
		cfg.HTTPClient, cfg.RetryMaxAttempts = alter, 1
		_, err := bedrockruntime.NewFromConfig(cfg).Converse(t.Context(), conversation("Hello."))
		return err
	}
	nothing := func(*http.Request) {}
	require.NoError(t, send(fakeConfig(), nothing))
	for name, alter := range map[string]change{
		"the body": func(req *http.Request) {
			body, err := io.ReadAll(req.Body)
			require.NoError(t, err)
			req.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte("Hello"), []byte("Jello"), 1)))
		},
		"the path":     func(req *http.Request) { req.URL.Path = "/model/other/converse" },
		"the query":    func(req *http.Request) { req.URL.RawQuery = "a=b" },
		"a header":     func(req *http.Request) { req.Header.Set("Content-Type", "text/plain") },
		"no signature": func(req *http.Request) { req.Header.Del("Authorization") },
	} {
		assert.ErrorContains(t, send(fakeConfig(), alter), "InvalidSignatureException", name)
	}
	otherSecret := madeUpKeys
	otherSecret.SecretAccessKey += "!"
	assert.ErrorContains(t, send(staticConfig(*fakeConfig().BaseEndpoint, region, otherSecret), nothing), "InvalidSignatureException")
}

func TestABodySignedFirstPassesThroughUntouched(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		provider := serve(t)
		managed, err := transport.New(transport.Config{Budget: 500})
		require.NoError(t, err)
		cfg := fakeConfig()
		for _, client := range []*http.Client{http.DefaultClient, managed.Client()} {
			cfg.HTTPClient = client
			_, _, err = ask(t.Context(), bedrockruntime.NewFromConfig(cfg), conversation("Hello.", strings.Repeat("and so on ", 900), "Well?"), stream)
			require.NoError(t, err)
		}
		requests := provider.Requests()
		require.Len(t, requests, 2)
		assert.Equal(t, requests[0].Body, requests[1].Body)
		assert.Greater(t, requests[1].Tokens, 500)
	})
}

func TestAnARNAndASessionTokenAreSigned(t *testing.T) {
	provider, keys := serve(t), madeUpKeys
	keys.SessionToken = "made-up-session"
	client, err := newClient(staticConfig(*fakeConfig().BaseEndpoint, region, keys), logbook.Budget)
	require.NoError(t, err)
	input := overBudget()
	input.ModelId = aws.String("arn:aws:bedrock:eu-west-1:1:inference-profile/" + model)
	_, err = client.Converse(t.Context(), input)
	require.NoError(t, err)
	requests := provider.Requests()
	sent := requests[len(requests)-1]
	assert.Equal(t, *input.ModelId, sent.Model)
	assert.Equal(t, keys.SessionToken, sent.Header.Get("X-Amz-Security-Token"))
	assert.Contains(t, string(sent.Body), "msg:", "it was managed")
}

func TestNothingIsSentWithoutKeys(t *testing.T) {
	provider, cfg, expired := serve(t), fakeConfig(), errors.New("the keys have expired")
	cfg.RetryMaxAttempts = 1
	cfg.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return aws.Credentials{}, expired })
	client, err := newClient(cfg, logbook.Budget)
	require.NoError(t, err)
	_, err = client.Converse(t.Context(), conversation("Hello."))
	require.ErrorIs(t, err, expired)
	assert.Empty(t, provider.Requests())
}
