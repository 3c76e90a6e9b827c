package contextmgr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

// These tests are about how often Fit edits, and how much it takes when it does.

// work adds a step of about 100 tokens that is full of values for the record.
func (s *scene) work() {
	s.turns++
	var output strings.Builder
	for i := range 7 {
		fmt.Fprintf(&output, "found services/billing/export%03d/invoice%02d.go\n", s.turns, i)
	}
	s.add(calling(fmt.Sprint("c", s.turns)), cm.ToolResult(fmt.Sprint("c", s.turns), output.String()))
}

// editedTurns returns on how many of n turns Fit changed the start of the view.
func (s *scene) editedTurns(n int, turn func()) int {
	edited := 0
	for range n {
		if turn(); len(s.fit().Edits) > 0 {
			edited++
		}
	}
	return edited
}

func TestMuchThatCannotBeHiddenMakesNoSlidingWindow(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	const turns = 150
	pinned := cm.User(wordy("manual", 6000))
	pinned.Pinned = true
	for name, start := range map[string][]cm.Message{
		"system prompt":   {cm.System(wordy("manual", 6000)), cm.User("Go.")},
		"pinned message":  {pinned, cm.Assistant("Read."), cm.User("Go.")},
		"current request": {cm.User(wordy("manual", 6000))},
		"clipped request": {cm.User(wordy("manual", 20_000))},
	} {
		for _, summarizer := range []*scribe{nil, {}} {
			t.Run(fmt.Sprintf("%s/summaries=%t", name, summarizer != nil), func(t *testing.T) {
				cfg := cm.Config{Budget: 8000, ClipRequest: true}
				if summarizer != nil {
					cfg.Compressor = summarizer.compressor()
				}
				s := newScene(t, cfg, start...)
				s.fit()
				// A step is a twentieth of the room that is left, so an edit should last several turns.
				assert.LessOrEqual(t, s.editedTurns(turns, s.work), turns/6)
				assert.Contains(t, shownText(s.fit()), fmt.Sprintf("found services/billing/export%03d/invoice03.go", turns), "the newest step is whole")
			})
		}
	}
}

func TestASmallCapDoesNotSummarizeOnEveryTurn(t *testing.T) {
	const turns = 40
	for _, limit := range []int{8, 10, 12} {
		summarizer := &scribe{}
		s := newScene(t, cm.Config{Budget: 100_000, MaxMessages: limit, Compressor: summarizer.compressor()}, cm.System("Help."), cm.User("Go."))
		s.editedTurns(turns, func() { s.talk(1) })
		assert.LessOrEqual(t, len(summarizer.requests), turns*6/10, "cap %d", limit)
		assert.Empty(t, s.reported(cm.EventFIFOFallback), "cap %d", limit)
	}
}

func TestNoRoomIsClearedForARecordThatCannotFillIt(t *testing.T) {
	t.Run("no values to keep", func(t *testing.T) {
		s := newScene(t, cm.Config{Budget: 8000}, cm.User("Go."))
		for s.Peek().Tokens <= 8000 {
			s.add(cm.Assistant(wordy("well", 100)), cm.User(wordy("then", 110)))
		}
		assert.InDelta(t, 0.27*8000, s.fit().Tokens, 300)
	})
	t.Run("little to hide", func(t *testing.T) {
		s := newScene(t, cm.Config{Budget: 8000, Trigger: 1, LowWater: 1}, cm.User("Go."))
		for s.Peek().Tokens <= 8000 {
			s.work()
		}
		assert.Greater(t, s.fit().Tokens, 7700)
	})
}

func TestTagsDoNotComeAndGoAtTheEdgeOfTheBudget(t *testing.T) {
	cfg := cm.Config{Budget: 4000, Pruner: &prune.Suggested{}}
	withInstructions := newScene(t, cfg, cm.System(wordy("manual", 3000))).Peek().Tokens
	cfg.Budget = withInstructions + 100
	s := newScene(t, cfg, cm.System(wordy("manual", 3000)), cm.User("Go."))
	changes, tagged := 0, true
	for i := range 20 {
		s.add(cm.Assistant("Yes."), cm.User(wordy("and", 10+i%2*150)))
		if now := tagID.MatchString(s.fit().Messages[len(s.Peek().Messages)-1].Text()); now != tagged {
			changes, tagged = changes+1, now
		}
	}
	assert.Equal(t, 1, changes)

	require.NoError(t, s.SetSettings(cm.Settings{Budget: 8000}))
	s.cfg.Budget = 8000
	s.talk(1)
	assert.Contains(t, shownText(s.fit()), "[tally:", "they return once there is room")
}

func TestTheBudgetIsRestatedOnlyAtAnEdit(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 1_000_000_000, Pruner: &prune.Suggested{}})
	history := []cm.Message{cm.System("Help."), cm.User("Go.")}
	fit := func(limit int) cm.View {
		history = append(history, cm.Assistant("Yes."), cm.User("More."))
		view, err := s.FitHistory(t.Context(), cm.History{Messages: history, Limit: limit})
		require.NoError(t, err)
		return view
	}
	first := fit(120_000)
	for _, limit := range []int{119_000, 123_456, 112_000, 30_000} {
		view := fit(limit)
		assert.Equal(t, first.Messages, view.Messages[:len(first.Messages)])
		assert.Zero(t, view.LastEdit)
	}
	history = append(history, cm.Assistant(wordy("long", 3000)), cm.User("More."))
	view := fit(2000)
	require.NotEmpty(t, view.Edits)
	assert.Contains(t, view.Messages[0].Text(), "budget is 2000 tokens")
	assert.NotZero(t, view.LastEdit)
}

func TestLastEditMovesWhenSettingsChangeTheInstructions(t *testing.T) {
	for _, settings := range []cm.Settings{{Budget: 9000}, {Budget: 8000, PausePruning: true}} {
		s := newScene(t, cm.Config{Budget: 8000, Pruner: &prune.Suggested{}}, cm.User("Go."))
		s.fit()
		last := s.add(cm.Assistant("Yes."))
		require.NoError(t, s.SetSettings(cm.Settings{Budget: 8000, ManualApproval: true}))
		assert.Zero(t, s.fit().LastEdit)
		require.NoError(t, s.SetSettings(settings))
		assert.Equal(t, last, s.fit().LastEdit)
	}
}
