package contextmgr_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

func (s *scene) fitHistory(h cm.History) cm.View {
	s.t.Helper()
	view, err := s.FitHistory(s.t.Context(), h)
	require.NoError(s.t, err)
	return view
}

func (s *scene) saved() string {
	s.t.Helper()
	saved, err := s.Save()
	require.NoError(s.t, err)
	return string(saved)
}

// grow fits a history after each of so many more turns.
func (s *scene) grow(history []cm.Message, turns int) ([]cm.Message, cm.View) {
	var view cm.View
	for range turns {
		history = append(history, cm.User(wordy("question", 150)), cm.Assistant(wordy("answer", 100)))
		view = s.fitHistory(cm.History{Messages: history})
	}
	return history, view
}

func TestAPinHoldsOnAMessageThatTheConversationReturned(t *testing.T) {
	for name, returned := range map[string]func(*scene, cm.Message) cm.Message{
		"by AddReply": func(_ *scene, reply cm.Message) cm.Message { return reply },
		"in a view":   func(s *scene, _ cm.Message) cm.Message { return s.fit().Messages[2] },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, cm.Config{Budget: 1500, Pruner: &prune.Suggested{}}, cm.User("Hello."))
			reply := returned(s, s.answer(wordy("plan", 100)))
			reply.Pinned = true
			_, view := s.grow([]cm.Message{cm.User("Hello."), reply}, 20)
			require.NotEmpty(t, s.reported(cm.EventFIFOFallback))
			assert.Contains(t, shownIDs(view), reply.ID)
		})
	}
}

func TestAnOldViewDoesNotPutBackAPinThatWasTakenOff(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 1500}, cm.User("Hello."), cm.Assistant("Hi."))
	require.NoError(t, s.Pin(2))
	view := s.fit()
	require.NoError(t, s.Unpin(2))
	var err error
	s.Conversation, err = cm.Load(s.cfg, []byte(s.saved()))
	require.NoError(t, err)
	assert.False(t, s.fitHistory(cm.History{Messages: view.Messages}).Messages[1].Pinned)
}

func TestAHistoryThatCannotFitChangesNothing(t *testing.T) {
	giant := cm.User(wordy("giant", 5000))
	for name, change := range map[string]func([]cm.Message) cm.History{
		"it grew":   func(h []cm.Message) cm.History { return cm.History{Messages: append(h, giant)} },
		"it forked": func(h []cm.Message) cm.History { return cm.History{Messages: append(h[:4], giant)} },
		"a new system prompt": func(h []cm.Message) cm.History {
			return cm.History{Messages: slices.Insert(h[:6], 0, cm.System(giant.Text()))}
		},
		"other terms": func(h []cm.Message) cm.History {
			return cm.History{Messages: h[:6], ToolTokens: 5000, Tokenizer: byteCounter{bytesPerToken: 2}}
		},
		"hidden messages pinned": func(h []cm.Message) cm.History {
			for i := range h {
				h[i].Pinned = true
			}
			return cm.History{Messages: h}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, cm.Config{Budget: 1500, Compressor: new(scribe).compressor()})
			history, view := s.grow(nil, 20)
			saved, usage, events := s.saved(), s.Usage(), len(s.events)

			_, err := s.FitHistory(t.Context(), change(slices.Clone(history)))
			require.ErrorAs(t, err, new(*cm.BudgetError))
			assert.Equal(t, saved, s.saved())
			assert.Equal(t, usage, s.Usage())
			assert.Equal(t, view.Messages, s.fitHistory(cm.History{Messages: history}).Messages)
			assert.Len(t, s.events, events)
		})
	}
}

func TestAHistorysTokenizerAndPricesEndWithIt(t *testing.T) {
	s, history := newScene(t, cm.Config{Budget: 1500}), []cm.Message{cm.User(wordy("question", 100))}
	own := s.fitHistory(cm.History{Messages: history}).Tokens
	other := s.fitHistory(cm.History{Messages: history, Tokenizer: byteCounter{bytesPerToken: 2}, Prices: cm.Prices{Input: 1}})
	require.Greater(t, other.Tokens, own)
	money := s.Usage().MoneySaved

	assert.Equal(t, own, s.fitHistory(cm.History{Messages: history}).Tokens)
	s.grow(history, 20)
	assert.Equal(t, money, s.Usage().MoneySaved)
}

func TestAPriceThatCouldNotBeSavedIsRefused(t *testing.T) {
	for _, prices := range []cm.Prices{{Input: math.NaN()}, {Output: math.Inf(1)}, {CacheRead: math.MaxFloat64}} {
		_, err := cm.New(cm.Config{Budget: 100, Prices: prices})
		assert.ErrorContains(t, err, "a price must be a number")
		_, err = newScene(t, cm.Config{Budget: 100}).FitHistory(t.Context(), cm.History{Prices: prices})
		assert.ErrorContains(t, err, "a price must be a number")
	}
}

func TestUndoBringsBackTheTagsThatHadNoRoom(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 400, Pruner: &prune.Suggested{}}, cm.User(wordy("question", 350)))
	view := s.fit()
	require.NotContains(t, shownText(view), "[msg:001]")
	require.NoError(t, s.Undo(view.Edits[0].Number))
	assert.Contains(t, shownText(s.Peek()), "[msg:001]")

	require.NoError(t, s.Undo(view.Edits[0].Number+1))
	assert.Equal(t, view.Messages, s.Peek().Messages, "the undo can be undone")
}
