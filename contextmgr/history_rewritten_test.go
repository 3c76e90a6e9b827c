package contextmgr_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/memstore"
	"github.com/winnow/winnow/prune"
)

func readingStep(n int) []cm.Message {
	id := fmt.Sprint("call", n)
	return []cm.Message{
		cm.Assistant(wordy(fmt.Sprint("thought", n), 120), cm.ToolCall(id, "read", fmt.Sprintf(`{"page":%d}`, n))),
		cm.ToolResult(id, wordy(fmt.Sprintf("order ZK%dQ7", 4000+n), 150)),
	}
}

func TestShortenedOutputKeepsSummariesAndIsFollowedAtOnce(t *testing.T) {
	play := func(shorten bool) int {
		client, shared := new(scribe), &memstore.Store{}
		cfg := cm.ChannelsConfig{Store: shared, Config: func(string) cm.Config {
			return cm.Config{Budget: 3000, Tokenizer: quarters, AutoRecall: true, Compressor: client.compressor(),
				OnEvent: func(e cm.Event) { assert.NotEqual(t, cm.EventRewound, e.Kind) }}
		}}
		history := []cm.Message{cm.User("Read it all.")}
		for n := range 40 {
			history = append(history, readingStep(n)...)
			old := n - 8
			if shorten && old >= 0 {
				history[2+2*old] = cm.ToolResult(fmt.Sprint("call", old), "[collapsed]")
			}
			require.NoError(t, newReplica(t, cfg).Update(t.Context(), "a", func(c *cm.Conversation) error {
				_, err := c.FitHistory(t.Context(), cm.History{Messages: history})
				return err
			}))
			require.NoError(t, newReplica(t, cfg).Read(t.Context(), "a", func(c *cm.Conversation) error {
				if order := fmt.Sprintf("ZK%dQ7", 4000+old); shorten {
					require.NotContains(t, everything(t, c, order), order)
				}
				return nil
			}))
		}
		return len(client.requests)
	}
	steady := play(false)
	require.Positive(t, steady)
	assert.LessOrEqual(t, play(true), steady+1)
}

func TestWhatAHistoryLosesIsNotSentAgain(t *testing.T) {
	const at = 6
	for name, change := range map[string]func([]cm.Message) []cm.Message{
		"an exchange is taken out":   func(h []cm.Message) []cm.Message { return slices.Delete(h, at, at+2) },
		"the opening is taken out":   func(h []cm.Message) []cm.Message { return h[at+2:] },
		"all that is old":            func(h []cm.Message) []cm.Message { return h[len(h)-6:] },
		"a user's words are changed": func(h []cm.Message) []cm.Message { h[at] = cm.User("[redacted]"); return h },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, cm.Config{Budget: 2000, AutoRecall: true, Compressor: parrot(new(int))})
			history, _ := s.grow(nil, at/2)
			history, view := s.grow(append(history, cm.User(wordy(iban, 150)), cm.Assistant("Noted.")), 20)
			require.Contains(t, shownText(view), iban)
			s.fitHistory(cm.History{Messages: append(change(history), cm.User("What was my IBAN?"))})
			assert.NotContains(t, everything(t, s.Conversation, iban), iban)
		})
	}
}

func TestAReplyKeepsItsSuggestionsWhenTheMessageBeforeItIsReplaced(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 5000, Pruner: &prune.Suggested{}})
	history := []cm.Message{cm.User("Go."), cm.Assistant(wordy("bulky", 300)), cm.User("More.")}
	s.fitHistory(cm.History{Messages: append(history, cm.User("Status: 1."))})
	history = append(history, s.answer("Done."+suggesting("2")), cm.User("Next."))
	view := s.fitHistory(cm.History{Messages: append(history, cm.User("Status: 2."))})
	assert.NotContains(t, shownIDs(view), cm.ID(2))
	assert.NotContains(t, shownText(view), "Status: 1.")
}

func TestAReplyWithTheClientsOwnCallIDsIsTheSameMessage(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 5000, Pruner: &prune.Suggested{}})
	history := []cm.Message{cm.User("Go."), cm.Assistant(wordy("bulky", 300)), cm.User("More."), cm.Assistant("Here."), cm.User(wordy("next", 300))}
	s.fitHistory(cm.History{Messages: history})
	_, err := s.AddReply(cm.Assistant("Looking."+suggesting("2"), cm.ToolCall("theirs", "look", `{"a": 1}`)))
	require.NoError(t, err)
	for _, id := range []string{"own-1", "own-2"} {
		step := []cm.Message{cm.Assistant("Looking.", cm.ToolCall(id, "look", `{"a":1}`)), cm.ToolResult(id, "Rain.")}
		view := s.fitHistory(cm.History{Messages: append(history, step...)})
		assert.Equal(t, []cm.ID{1, 3, 4, 5, 6, 7}, shownIDs(view))
		assert.NoError(t, whyRefused(view.Messages))
		assert.Equal(t, id, view.Messages[len(view.Messages)-1].Parts[0].CallID)
	}
	assert.Empty(t, s.reported(cm.EventRewound))
	assert.Len(t, s.reported(cm.EventPruneExecuted), 1)
}
