package estimate_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
)

func TestTotalIsWhatAConversationCounts(t *testing.T) {
	for _, s := range shapes() {
		req, prices := price(t, s.api, s.request())
		conv, err := contextmgr.New(contextmgr.Config{Budget: 10_000})
		require.NoError(t, err)
		view, err := conv.FitHistory(t.Context(), contextmgr.History{Messages: req.Messages, Tokenizer: prices.Tokenizer, ToolTokens: prices.ToolTokens})
		require.NoError(t, err)
		assert.Equal(t, prices.Total(req.Messages), view.Tokens, s.model)
	}
}

// The simulated server counts one token a byte and replies with random letters,
// so the true ratio swings between about 2 and 5 from one message to the next.
func TestAServerThatCountsBytes(t *testing.T) {
	const window, sentence = 2048, "Please describe the weather along the northern coast for tomorrow. "
	_, prices := price(t, wire.OpenAIChat, `{"model":"tiny","messages":[]}`)
	requests, overflows := 0, 0
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		conv, err := contextmgr.New(contextmgr.Config{Budget: window - 1, Tokenizer: prices.Tokenizer})
		require.NoError(t, err)
		_, err = conv.Add(contextmgr.System(strings.Repeat(sentence, 1+random.IntN(12))))
		require.NoError(t, err)
		for range 50 {
			_, err = conv.Add(contextmgr.User(strings.Repeat(sentence, random.IntN(1+int(seed)%6)) + "Go on."))
			require.NoError(t, err)
			requests++
			for try := 1; ; try++ {
				view, err := conv.Fit(t.Context())
				require.NoError(t, err, "seed %d", seed)
				size := 11
				for _, m := range view.Messages {
					size += 8 + len(m.Text())
				}
				conv.Calibrate(view, size)
				if size < window {
					break
				}
				overflows++
				require.Less(t, try, 2, "seed %d: one overflow must be enough", seed)
			}
			reply := make([]byte, 64)
			for i := range reply {
				reply[i] = byte('a' + random.IntN(26))
			}
			_, err = conv.AddReply(contextmgr.Assistant(string(reply)))
			require.NoError(t, err)
		}
	}
	t.Logf("%d overflows in %d requests", overflows, requests)
	assert.Less(t, overflows, requests/100)
}
