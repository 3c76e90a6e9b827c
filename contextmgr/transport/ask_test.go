package transport_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/internal/view/markup"
)

func TestTheModelIsAskedOnceForEachEditAndItsAnswerWaitsForThatEdit(t *testing.T) {
	t.Parallel()
	ask, tag := strings.TrimSpace(markup.Ask), regexp.MustCompile(`\[msg:(\d+)\]\[tokens:\d{3}\]`)
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newDefaultRig(t, transport.Config{Budget: 6000})
		a := r.agent(api, stream)
		a.AddUser("Count the fruit.")
		asks, asked, block := 0, false, ""
		hidings := func() int { return r.count(contextmgr.EventMasked) + r.count(contextmgr.EventRecorded) }
		for turn := range 70 {
			before, prunes := hidings(), r.count(contextmgr.EventPruneExecuted)
			r.script = []strict.Reply{{Text: "Counting." + block, Calls: []strict.Call{{Name: "count"}}}}
			reply, err := a.Step(t.Context())
			require.NoError(t, err)
			a.AddResult(reply.Calls[0], prose(turn, 200))
			edited, lines := hidings() > before, strings.Count(r.last(), ask)
			require.LessOrEqual(t, lines, 1)
			require.True(t, edited || r.count(contextmgr.EventPruneExecuted) == prunes, "a prune broke the cache alone")
			require.True(t, edited == (lines == 0) || !asked, "the line stays until the edit, and no longer")
			if block = ""; lines == 1 && !asked {
				results := tag.FindAllStringSubmatch(r.last(), -1)
				id, _ := strconv.Atoi(results[len(results)-3][1])
				asks, block = asks+1, suggest(id)
			}
			asked = lines == 1
		}
		assert.Greater(t, asks, 1)
		assert.Positive(t, r.count(contextmgr.EventPruneExecuted))
		assert.Empty(t, r.provider.Violations())
	})
}
