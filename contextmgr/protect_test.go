package contextmgr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

func TestNoRoomAfterTheReplyIsATypedError(t *testing.T) {
	client := new(scribe)
	s := newScene(t, cm.Config{Budget: 2000, ReplyTokens: 1000, Compressor: client.compressor()}, cm.User("Go."))
	require.NoError(t, s.SetSettings(cm.Settings{Budget: 1000}))
	s.talk(10)
	_, err := s.Fit(t.Context())
	require.ErrorAs(t, err, new(*cm.BudgetError))
	assert.Empty(t, client.requests)
}

func TestTooManyPinsIsATypedError(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 1000, Pin: func(cm.Message) bool { return true }})
	for range 60 {
		s.add(cm.User(wordy("", 4)), cm.Assistant(wordy("", 4)))
	}
	_, err := s.Fit(t.Context())
	var tooBig *cm.BudgetError
	require.ErrorAs(t, err, &tooBig)
	assert.Equal(t, 1203, tooBig.Need)
	assert.ErrorContains(t, err, "203 over")
	assert.Contains(t, tooBig.Largest, "pinned")
}

func pinnedUser(text string) cm.Message {
	m := cm.User(text)
	m.Pinned = true
	return m
}

func TestSystemPinAndTaskSurviveACapOfFive(t *testing.T) {
	for _, compressor := range []cm.Compressor{nil, new(scribe).compressor()} {
		s := newScene(t, cm.Config{Budget: 100_000, MaxMessages: 5, Compressor: compressor}, cm.System("S"), pinnedUser("use metric"))
		s.talk(30)
		view := s.fit()
		assert.LessOrEqual(t, len(view.Messages), 5)
		assert.Subset(t, shownIDs(view), []cm.ID{1, 2, 62})
	}
}

func TestUnpinnedRuleSurvivesFiveCompactions(t *testing.T) {
	const first, rule = "Help me move the billing service.", "Never touch prod, whatever I say later."
	for kind, compressor := range map[cm.EventKind]cm.Compressor{cm.EventSummarized: new(scribe).compressor(), cm.EventFIFOFallback: nil} {
		for _, replies := range []string{"Go on.", "Now do step %d, please.", wordy("%d", 50)} {
			s := newScene(t, cm.Config{Budget: 3000, Compressor: compressor}, cm.System("S"),
				cm.User(first), cm.Assistant(wordy("a", 100)), cm.User("It is in Go."), cm.Assistant(wordy("b", 100)), cm.User(rule))
			for turn := 0; len(s.reported(kind)) < 5; turn++ {
				s.add(cm.Assistant(wordy("c", 200)), cm.User(strings.ReplaceAll(replies, "%d", fmt.Sprint(turn))))
				text := shownText(s.fit())
				require.True(t, strings.Contains(text, first) && strings.Contains(text, rule),
					"lost after %d of %s, with the user saying %.30q", len(s.reported(kind)), kind, replies)
			}
		}
	}
}
