package transport_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

func TestRolesAlternateForALocalModel(t *testing.T) {
	for _, models := range [][]tokenizer.Model{nil, {{Name: "mistral-small", Window: 8000}}} {
		r := newRig(t, transport.Config{Budget: 1000, Models: models})
		a := r.agent(strict.OpenAIChat, false)
		a.Model = "mistral-small"
		r.chat(a, 15)
		require.Contains(t, r.last(), summaryText)
		for _, sent := range r.provider.Requests() {
			request, err := wire.ParseRequest(wire.OpenAIChat, sent.Body)
			require.NoError(t, err)
			for i, m := range request.Messages[1:] {
				assert.NotEqual(t, request.Messages[i].Role, m.Role)
			}
		}
	}
}
