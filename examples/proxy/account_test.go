package main

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestTheAccountHeaderTakesThePlaceOfCredentials(t *testing.T) {
	provider, dir := &strict.Provider{}, t.TempDir()
	r := startProgram(t, provider, "-account-header", "x-tenant", "-store", dir)
	defer r.signal()
	agent := r.agent()
	agent.Header.Set(transport.ConversationHeader, "job")
	for _, who := range [][2]string{{"acme", "first"}, {"acme", "second"}, {"other", "second"}} {
		agent.Header.Set("X-Tenant", who[0])
		agent.Header.Set("Authorization", "Bearer "+who[1])
		_, err := agent.Say(t.Context(), "Hello.")
		require.NoError(t, err)
	}
	files, err := store.OpenFiles(dir)
	require.NoError(t, err)
	keys, err := files.Keys(t.Context())
	require.NoError(t, err)
	assert.Len(t, keys, 2)

	for _, header := range []http.Header{{}, {"X-Tenant": {""}}, {"X-Tenant": {"a", "b"}}, {"X-Tenant": {"a"}, "Connection": {"X-Tenant"}}} {
		agent.Header = header
		_, err := agent.Send(t.Context())
		assert.ErrorContains(t, err, "status 400")
		assert.ErrorContains(t, err, "x-tenant")
	}
	assert.Len(t, provider.Requests(), 3)

	for _, name := range []string{"", "X-Tenant: acme", transport.ConversationHeader} {
		_, err := parseOptions([]string{"-upstream", "http://provider.invalid", "-account-header", name}, io.Discard)
		assert.ErrorContains(t, err, "name of a header")
	}
}
