package transport_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestOllamaIsKeptFromCuttingPrompts(t *testing.T) {
	t.Parallel()
	for _, old := range []bool{false, true} {
		for _, stated := range []bool{false, true} {
			for _, bytesPerToken := range []int{4, 1} {
				t.Run(fmt.Sprintf("old=%v/num_ctx=%v/bytesPerToken=%d", old, stated, bytesPerToken), func(t *testing.T) {
					window := 6000 / bytesPerToken
					r := newRig(t, transport.Config{})
					r.provider.Window, r.provider.IgnoreTruncate = window, old
					r.provider.Count = func(_ string, body []byte) int { return len(body) / bytesPerToken }
					a := r.agent(strict.Ollama, stated)
					if stated {
						a.Fields = agenttest.Object{"options": agenttest.Object{"num_ctx": window}}
					}
					r.chat(a, 40)

					// An old server cannot be asked to refuse, so only a cut shows its window.
					allowed := 0
					if old && !stated {
						allowed = 2
					}
					cut := r.requests(func(req strict.Request) bool { return req.Truncated })
					assert.LessOrEqual(t, len(cut), allowed)
					assert.Contains(t, r.last(), summaryText)
					assert.Empty(t, r.provider.Violations())
				})
			}
		}
	}
}

func TestACountThatLeavesOutTheCacheIsNoCut(t *testing.T) {
	r := newDefaultRig(t, transport.Config{})
	previous := 0
	r.provider.Count = func(_ string, body []byte) int {
		uncached := len(body) - previous
		previous = len(body)
		return uncached / 4
	}
	a := r.agent(strict.Ollama, false)
	for turn := range 30 {
		r.say(a, prose(turn, []int{400, 3, 3, 60, 900}[turn%5]))
	}
	assert.Zero(t, r.count(transport.EventOverflow))
	assert.False(t, r.hides())
}

func TestACutThatLeavesOnlyTheNewestMessagesIsNoticed(t *testing.T) {
	r := newRig(t, transport.Config{})
	r.provider.Window, r.provider.IgnoreTruncate = 4000, true
	r.provider.Count = func(_ string, body []byte) int { return len(body) / 4 }
	a := r.agent(strict.Ollama, false)
	for turn := range 12 {
		r.say(a, prose(turn, 900))
	}
	assert.Positive(t, r.count(transport.EventOverflow))
	assert.LessOrEqual(t, len(r.requests(func(req strict.Request) bool { return req.Truncated })), 2)
}
