package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runAgainst(t *testing.T, endpoint http.HandlerFunc) string {
	server := httptest.NewServer(endpoint)
	defer server.Close()
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, func(name string) string { return map[string]string{"OPENAI_BASE_URL": server.URL}[name] }))
	return out.String()
}

// The endpoint is scripted: it knows one topic. That tests the plumbing, and no model.
func TestEachMessageIsEmbeddedOnce(t *testing.T) {
	medical, embedded := regexp.MustCompile(`penicillin|medication|drug`), map[string]int{}
	out := runAgainst(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
		var data []embedding
		for i, text := range request.Input {
			embedded[text]++
			data = append(data, embedding{i, map[bool][]float64{true: {1, 0}, false: {0, 1}}[medical.MatchString(text)]})
		}
		assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{"data": data}))
	})
	assert.Regexp(t, `reactions\?\s+<recalled_messages.*\nmsg:059 user: I am allergic to penicillin`, out)
	assert.Contains(t, embedded, "Which drug must the doctor avoid?")
	for text, times := range embedded {
		if !strings.HasSuffix(text, "?") { // A question is embedded as a query too.
			assert.Equal(t, 1, times, text)
		}
	}
}

func TestAnOutageIsReported(t *testing.T) {
	out := runAgainst(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "down", http.StatusServiceUnavailable) })
	assert.Contains(t, out, "Searching by words alone: embeddings: 503 Service Unavailable: down")
	assert.NotContains(t, out, "penicillin")
}
