package scripted

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// Heard is what an SDK's accumulator made of a streamed reply.
type Heard struct {
	Text        string
	Calls       []string // their tools' names
	InputTokens int
}

// Recall checks an SDK against a reply that spans a recall and ends in mixed calls.
// Ask streams a request with the tool "read", and with the texts as its history,
// which are the user's and the model's in turn.
func Recall(t *testing.T, ask func(client *http.Client, history []string) Heard) {
	const fact = "the spare key is under the blue heron"
	recall := strict.Call{Name: "recall", Arguments: `{"query":"spare key"}`}
	provider := &strict.Provider{Reply: func(r strict.Request) strict.Reply {
		switch {
		case r.Summary:
			return strict.Reply{Text: summary}
		case !strings.Contains(string(r.Body), "Let me look."):
			assert.NotContains(t, string(r.Body), fact)
			return strict.Reply{Thinking: "Where?", Text: "Let me look. ", Calls: []strict.Call{recall}}
		}
		assert.Contains(t, string(r.Body), fact)
		return strict.Reply{Thinking: "There.", Text: "Under the heron.", Calls: []strict.Call{recall, {Name: "read", Arguments: `{"page":2}`}}}
	}}
	server := httptest.NewServer(provider)
	defer server.Close()
	PointSDKsAt(t, server.URL)
	managed, err := transport.New(transport.Config{Budget: 6000})
	require.NoError(t, err)

	filler := strings.Repeat("and so on ", 200)
	history := []string{"Tell me a story.", filler + fact + " " + filler}
	for range 12 {
		history = append(history, "More.", filler)
	}
	heard := ask(managed.Client(), append(history, "Well?"))

	requests := provider.Requests()
	assert.Equal(t, Heard{"Let me look. Under the heron.", []string{"read"}, requests[len(requests)-1].Tokens}, heard)
	assert.Empty(t, provider.Violations())
}
