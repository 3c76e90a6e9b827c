package transport_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// Whatever a provider hands over in a reply goes back to it: in a recall round, and
// in the client's own copy when a restart has left nothing else.
func TestRandomRecallsAndRestartsWithNoStoreKeepEachProvidersRules(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for seed := range seedCount(2) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				forgetAtRandom(t, api, stream, rand.New(rand.NewPCG(uint64(seed), uint64(len(api)))))
			})
		}
	})
}

var containerID = regexp.MustCompile(`"container":\{"id":"(\w+)"`)

func forgetAtRandom(t *testing.T, api string, stream bool, dice *rand.Rand) {
	r := newDefaultRig(t, transport.Config{Budget: 5000 + dice.IntN(3000)})
	a := r.reader(api, stream)
	switch api {
	case strict.OpenAIChat:
		a.Model = "anthropic/claude-opus-5-6"
	case strict.OpenAIResponses:
		a.Fields["store"] = false
	case strict.Gemini:
		a.Fields["toolConfig"] = agenttest.Object{"functionCallingConfig": agenttest.Object{"streamFunctionCallArguments": stream}}
	}
	r.bury(a)

	var rounds, recalls int
	compactsAt := len(r.provider.Requests()) + 25 + dice.IntN(8) // late, since recall then ends for a while
	r.provider.Reply = func(req strict.Request) strict.Reply {
		if req.Summary {
			return strict.Reply{Text: summaryText}
		}
		reply := strict.Reply{Calls: []strict.Call{readPage}, Compacts: compactsAt == req.Number}
		if dice.IntN(4) > 0 {
			reply.Thinking = prose(req.Number, 10)
		}
		if dice.IntN(2) == 0 {
			reply.Text = prose(req.Number, 20)
		}
		if dice.IntN(3) == 0 {
			reply.Container = fmt.Sprint("box", req.Number)
		}
		if rounds++; rounds < 3 && offersRecall(string(req.Body)) && (reply.Compacts || dice.IntN(2) == 0) {
			reply.Calls, recalls = []strict.Call{recallKey}, recalls+1
		}
		return reply
	}
	refused, compacted := 0, false
	for turn := range 25 {
		if rounds = 0; dice.IntN(3) == 0 {
			r.restart()
		}
		reply, err := a.Step(t.Context())
		require.NoError(t, err, "turn %d", turn)
		require.Zero(t, r.count(transport.EventPassedThrough)+r.count(transport.EventFellBack), "turn %d", turn)
		// What follows a compaction fits, and so goes untouched, with thinking that was
		// written under another view. That may cost one retry.
		violations := r.provider.Violations()[refused:]
		if compacted && len(violations) > 0 {
			require.ErrorContains(t, violations[0], "thinking-binding")
			violations, refused = violations[1:], refused+1
		}
		require.Empty(t, violations, "turn %d", turn)
		compacted = compacted || strings.Contains(reply.Raw, `"compaction"`)
		require.Len(t, reply.Calls, 1)
		require.False(t, strings.Contains(reply.Raw, "spare"), "the client has some of a recall: %s", reply.Raw)
		if found := containerID.FindStringSubmatch(reply.Raw); found != nil {
			a.Fields["container"] = found[1]
		}
		a.AddResult(reply.Calls[0], prose(turn, dice.IntN(400)))
	}
	require.Positive(t, recalls)
}

func TestAModelThatThinksAtLengthStillWritesSummaries(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Budget: 3000})
	r.provider.ThinksAtLength = true
	r.chat(r.agent(strict.Ollama, true), 40)
	require.Contains(t, r.last(), summaryText)
}
