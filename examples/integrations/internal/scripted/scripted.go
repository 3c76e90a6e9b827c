// Package scripted runs an SDK example against a strict fake provider, whose
// scripted model works through the logbook.
package scripted

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// Commentary is what the model says, over and over, before each call.
const Commentary = "I set P-100 to P-105 against 55 to 66 C, as usual."

const (
	answer  = "Pump P-102 overheated on day 9."
	summary = "The pages so far were read in order."

	// The answer as the model writes it, with markup that the user must not see.
	rawAnswer = "[msg:083][tokens:12][tally:2310]\n" + answer +
		`<prune_suggestions><suggestion id="msg:004" confidence="0.9" reason="Read" /></prune_suggestions>`
)

// PointSDKsAt makes every SDK use url, and hides the developer's own settings
// and keys from them.
func PointSDKsAt(t *testing.T, url string) {
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		switch vendor, _, _ := strings.Cut(name, "_"); vendor {
		case "OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "OLLAMA", "AWS":
			t.Setenv(name, "") // so that it is put back
			require.NoError(t, os.Unsetenv(name))
		}
	}
	t.Setenv("OPENAI_BASE_URL", url+"/v1")
	t.Setenv("ANTHROPIC_BASE_URL", url)
	t.Setenv("GOOGLE_GEMINI_BASE_URL", url)
	t.Setenv("OLLAMA_HOST", url)
	t.Setenv("AWS_ENDPOINT_URL", url)
	for _, key := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"} {
		t.Setenv(key, "test")
	}
}

// Run checks that agent finishes the task with every request inside a window
// the size of its budget, that the model saw each page and the task itself, and
// that a summary was made and used. It sets provider's Window and Reply.
func Run(t *testing.T, provider *strict.Provider, agent func(context.Context) (string, error)) {
	var pagesAsked, summaries atomic.Int64
	provider.Window = logbook.Budget
	provider.Reply = func(r strict.Request) strict.Reply {
		body := string(r.Body)
		if r.Summary {
			summaries.Add(1)
			return strict.Reply{Text: summary}
		}
		read := pagesAsked.Add(1) - 1
		assert.Contains(t, body, logbook.Task)
		if read > 0 {
			assert.Contains(t, body, fmt.Sprintf("Page %d of", read))
		}
		if read == logbook.Pages {
			assert.Contains(t, body, summary)
			return strict.Reply{Text: rawAnswer}
		}
		return strict.Reply{
			Thinking: "There are pages left.",
			Text:     strings.Repeat(Commentary+" ", 15), // enough for a summary to pay
			Calls:    []strict.Call{{Name: logbook.Tool, Arguments: fmt.Sprintf(`{"page":%d}`, read+1)}},
		}
	}
	server := httptest.NewServer(provider)
	defer server.Close()
	PointSDKsAt(t, server.URL)

	got, err := agent(t.Context())
	require.NoError(t, err)
	assert.Equal(t, answer, strings.TrimSpace(got))
	assert.EqualValues(t, logbook.Pages+1, pagesAsked.Load())
	assert.Positive(t, summaries.Load())
	for _, r := range provider.Requests() {
		assert.False(t, r.Overflow, "request %d has %d tokens", r.Number, r.Tokens)
	}
	require.Greater(t, logbook.Pages*len(logbook.Page(1))/4, 3*logbook.Budget, "the task must outgrow the window")
}
