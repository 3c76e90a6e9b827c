package transport_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/memstore"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// rotate says each text in the conversation "job", with a new token every so many turns.
func (r *rig) rotate(a *agenttest.Agent, who string, every int, texts ...string) {
	a.Header.Set(transport.ConversationHeader, "job")
	for turn, text := range texts {
		a.Header.Set("X-Team-Key", fmt.Sprint(who, turn/every))
		r.say(a, text, strict.Reply{Text: "Noted: " + text[:min(len(text), 20)]})
	}
}

func TestErasureReachesTheCopiesThatRotationLeft(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for _, every := range []int{1, 3} {
			for _, given := range []bool{true, false} {
				memory, ctx := &memstore.Store{}, t.Context()
				r := newRig(t, transport.Config{Budget: 1200, Store: memory})
				a := r.agent(api, stream)
				r.rotate(a, "ann", every, "Hello.", badge, prose(1, 300), prose(2, 300), prose(3, 300), prose(4, 300), "Bye.")
				var whose *http.Request
				if given {
					whose = a.Request(ctx)
				}
				r.restart()
				_, err := r.Erase(ctx, "job", whose, holdsBadge)
				require.NoError(t, err)
				assert.NotContains(t, memory.Dump(), "7741-ZX")

				r.rotate(a, "later", 1, "A new token brings the erased message back.")
				if given {
					whose = a.Request(ctx)
				}
				require.NoError(t, r.Delete(ctx, "job", whose))
				assert.Empty(t, r.keys())
			}
		}
	})
}

func TestRotationNeverLeadsToAnotherAccountsConversation(t *testing.T) {
	for name, bob := range map[string]struct {
		system, texts   string
		every, annEvery int
	}{
		"only the opening":        {"", "Hello.", 9, 2},
		"parts after the opening": {"", "Hello. Mine.", 9, 1},
		"goes further":            {"", "Hello. Two. Three. Four. Five.", 9, 2},
		"rotates too":             {"", "Hello. Two. Mine. More.", 3, 2},
		"another system prompt":   {"The user is Bob.", "Hello.", 9, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r, ctx := newRig(t, transport.Config{Budget: 2000}), t.Context()
			a, b := r.agent(strict.OpenAIChat, false), r.agent(strict.OpenAIChat, false)
			b.System = bob.system
			r.rotate(b, "bob", bob.every, strings.Fields(bob.texts)...)
			bobs := r.keys()
			r.rotate(a, "ann", bob.annEvery, "Hello.", "Two.", "Three.", "Four.")
			assert.ErrorContains(t, r.Delete(ctx, "job", nil), "whose")
			require.NoError(t, r.Delete(ctx, "job", a.Request(ctx)))
			assert.Equal(t, bobs, r.keys())
		})
	}
}

func TestRotationIsFollowedThroughToolOutputThatTheClientCleared(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 2000})
	a, call := r.agentOf("first", "job"), strict.Call{ID: "call_1", Name: "read", Arguments: "{}"}
	a.Declare("read")
	r.say(a, "Read it.", strict.Reply{Calls: []strict.Call{call}})
	cleared := *a
	cleared.History = slices.Clone(a.History)
	a.AddResult(call, prose(1, 50))
	r.say(a, "Thanks.")
	cleared.AddResult(call, "[cleared]")
	cleared.History = append(cleared.History, a.History[len(cleared.History):]...)
	cleared.Header.Set("X-Team-Key", "second")
	r.say(&cleared, "Go on.")
	require.Len(t, r.keys(), 2)
	require.NoError(t, r.Delete(t.Context(), "job", cleared.Request(t.Context())))
	assert.Empty(t, r.keys())
}
