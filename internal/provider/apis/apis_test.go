package apis_test

import (
	"cmp"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/anthropic"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/gemini"
	"github.com/winnow/winnow/internal/provider/openaichat"
	"github.com/winnow/winnow/internal/provider/openairesponses"
)

func TestRoute(t *testing.T) {
	for path, want := range map[string]provider.Route{
		"/openai/deployments/d/chat/completions?api-version=1": {Provider: openaichat.API{}},
		"/v1/responses/":         {Provider: openairesponses.API{}},
		"/v1/messages?beta=true": {Provider: anthropic.API{}},
		"/v1/publishers/anthropic/models/claude@1:streamRawPredict": {Provider: anthropic.API{}, Model: "claude@1"},
		"/v1beta/models/g:generateContent":                          {Provider: gemini.API{}, Model: "g"},
		"/v1beta/models/g:streamGenerateContent?alt=sse":            {Provider: gemini.API{}, Model: "g", Stream: true},
		"/v1beta/models/g:streamGenerateContent":                    {Provider: gemini.API{}, Model: "g", Unreadable: true},

		"/v1/messages/count_tokens": {}, "/v1/threads/t/messages": {}, "/v1/responses/compact": {}, "": {},
		"/v1beta/models/g:countTokens": {}, "/v1/publishers/anthropic/models/count-tokens:rawPredict": {},
	} {
		u, err := url.Parse(path)
		require.NoError(t, err)
		got, ok := apis.Route(u)
		assert.Equal(t, want.Provider != nil, ok, path)
		want.Provider = cmp.Or(want.Provider, apis.All()[0])
		assert.Equal(t, want, got, path)
	}
}

func TestUnstreamedKeepsTheKey(t *testing.T) {
	u, err := url.Parse("https://host/v1beta/models/g:streamGenerateContent?alt=sse&key=k")
	require.NoError(t, err)
	assert.Equal(t, "https://host/v1beta/models/g:generateContent?key=k", gemini.API{}.Unstreamed(u).String())
}
