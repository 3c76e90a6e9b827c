package transport_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

// bracketPruner has markup of its own: all from "[[forget" on.
type bracketPruner struct{}

func (bracketPruner) Instructions(int, int) string { return "End with [[forget]] to forget message 3." }

func (bracketPruner) Strip(reply string) string {
	shown, _, _ := strings.Cut(reply, "[[forget")
	return shown
}

func (bracketPruner) Propose(reply string, _ []contextmgr.Message) (p contextmgr.Proposal) {
	if strings.Contains(reply, "[[forget") {
		p.Suggestions = []contextmgr.Suggestion{{Message: 3, Confidence: 1}}
	}
	return p
}

func TestACallersPrunerStripsReplies(t *testing.T) {
	for _, api := range agenttest.APIs {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprint(api, " stream=", stream), func(t *testing.T) {
				r := newRig(t, transport.Config{Budget: 10_000, Configure: func(_ string, cfg *contextmgr.Config) { cfg.Pruner = bracketPruner{} }})
				r.provider.ChunkRunes = 3
				a := r.agent(api, stream)
				r.prunable(a)
				reply := r.say(a, "Go on.", strict.Reply{Text: "[[forget]]"}, strict.Reply{Text: "All done.[[forget]]"})
				assert.Equal(t, "All done.", reply.Text)
				assert.NotContains(t, reply.Raw, "[[f")
				assert.NotContains(t, r.last(), mark)

				reply = r.say(a, "More.", strict.Reply{Text: "[msg:009][tokens:4][tally:90] Looking.", Calls: []strict.Call{{Name: "look"}}})
				assert.Equal(t, "Looking.", reply.Text)
				assert.Len(t, reply.Calls, 1)
				assert.Len(t, r.keys(), 1)
			})
		}
	}
}

// dearMessages counts text as nothing, and each message as much.
type dearMessages struct{}

func (dearMessages) Count(string) int                    { return 0 }
func (dearMessages) CountMessage(contextmgr.Message) int { return 5000 }

func TestACallersTokenizerCounts(t *testing.T) {
	dearText := contextmgr.TokenizerFunc(func(text string) int { return 1000 * len(text) })
	for _, own := range []contextmgr.Tokenizer{nil, dearText, dearMessages{}} {
		for _, api := range agenttest.APIs {
			r := newRig(t, transport.Config{Budget: 4000, Configure: func(_ string, cfg *contextmgr.Config) { cfg.Tokenizer = own }})
			_, err := r.agent(api, false).Say(t.Context(), "Hello.")
			assert.Equal(t, own != nil, err != nil, "%s, %T: %v", api, own, err)
			assert.Equal(t, own != nil, r.count(transport.EventRefused) == 1)
		}
	}
}

func TestNewRefusesAPriceThatIsNoNumber(t *testing.T) {
	_, err := transport.New(transport.Config{Models: []tokenizer.Model{{Name: "house-model", Prices: contextmgr.Prices{Output: math.NaN()}}}})
	assert.ErrorContains(t, err, `"house-model": contextmgr: a price`)
}
