package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/testkit/strict"
)

func runAgainst(t *testing.T, handler http.HandlerFunc) (string, error) {
	t.Helper()
	env := map[string]string{}
	if handler != nil {
		server := httptest.NewServer(handler)
		defer server.Close()
		env["OPENAI_BASE_URL"], env["OPENAI_MODEL"] = server.URL+"/v1", "mock"
	}
	var out strings.Builder
	err := run(t.Context(), &out, func(name string) string { return env[name] })
	return out.String(), err
}

func requireInOrder(t *testing.T, output string, wants ...string) {
	t.Helper()
	rest := output
	for _, want := range wants {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		require.True(t, found, "%q is missing or out of order in:\n%s", want, output)
	}
	require.NotContains(t, output, "<prune_suggestions>")
}

func TestScripted(t *testing.T) {
	output, err := runAgainst(t, nil)
	require.NoError(t, err)
	requireInOrder(t, output, "Model: scripted", `get_weather {"city":"Paris"}`, "budget: ", "PRUNE_SUGGESTION", "PRUNE_EXECUTED",
		"The square root of 144 is 12.", "[Context Summary]",
		"SUMMARIZED", "[Earlier conversation summary]", "simulated outage", "FIFO_FALLBACK")
	assert.NotContains(t, output, "PRUNE_REJECTED")
}

func TestAgainstAMockServer(t *testing.T) {
	type message = map[string]any
	call := func(name, arguments string) message {
		return message{"tool_calls": []message{{"id": "c1", "type": "function", "function": message{"name": name, "arguments": arguments}}}}
	}
	replies := []message{
		call("get_weather", `{"city":"Tokyo"}`), {"content": "Mild."}, {"content": "Much alike."},
		{"content": `Good. <prune_suggestions><context_summary>It is mild.</context_summary>` +
			`<suggestion id="3-4" confidence="0.95"/></prune_suggestions>`},
		{"content": "Twelve."}, {"content": "The mock's summary: Tokyo is mild."},
	}
	var requests []string
	output, err := runAgainst(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, strict.Validate(strict.OpenAIChat, body))
		assert.NoError(t, json.NewEncoder(w).Encode(message{"choices": []message{{"message": replies[len(requests)]}}}))
		requests = append(requests, string(body))
	})
	require.NoError(t, err)
	requireInOrder(t, output, "Model: mock", "assistant: Good.\n", "PRUNE_EXECUTED", "Twelve.", "It is mild.", "The mock's summary: Tokyo is mild.", "FIFO_FALLBACK")
	assert.Contains(t, requests[3], `\"hourly\":[`)
	assert.NotContains(t, requests[4], `\"hourly\":[`)
}

func TestServerErrorIsReported(t *testing.T) {
	_, err := runAgainst(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "bad key", http.StatusUnauthorized) })
	assert.ErrorContains(t, err, "401 Unauthorized: bad key")
}
