package transport_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestAContinuedReplyIsAskedForWithTheSameHistory(t *testing.T) {
	piece := func(text, reason string, promptTokens int) strict.Reply {
		return strict.Reply{Status: 200, Body: fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[{"text":%q}]},`+
			`"finishReason":%q}],"usageMetadata":{"promptTokenCount":%d}}`, text, reason, promptTokens)}
	}
	for _, firstCount := range []int{1500, 3100} {
		r := newRig(t, transport.Config{Budget: 3000})
		a := r.agent(strict.Gemini, false)
		r.prunable(a)
		r.chat(a, 6)
		a.AddUser("Write at length.")
		before := len(r.provider.Requests())
		// Each piece's prompt takes in those before it.
		r.script = []strict.Reply{piece("One.", "CONTINUATION", firstCount), piece("Two.", "CONTINUATION", 9000), piece(suggest(3), "STOP", 16_000)}
		for _, want := range []string{"One.", "Two.", ""} {
			reply, err := a.Send(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, reply.Text)
			a.Fields = agenttest.Object{"continuationToken": "dG9rZW4="}
		}
		sent := r.provider.Requests()[before:]
		require.Len(t, sent, 3)
		for _, req := range sent[1:] {
			assert.Equal(t, historyOf(t, string(sent[0].Body)), historyOf(t, string(req.Body)))
		}

		a.Fields = nil
		a.History = append(a.History, direct(t, strict.Gemini, strict.Reply{Text: "One.Two."})...)
		r.say(a, "Thanks.")
		assert.Zero(t, r.count(contextmgr.EventSummarized), "the pieces' counts are not the history's")
	}
}
