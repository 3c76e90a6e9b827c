package contextmgr_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

func TestParallelCallsStayOrGoWithTheirResults(t *testing.T) {
	history := []cm.Message{
		cm.User("Look."), calling("a", "b"), cm.ToolResult("a", wordy("one", 60)), cm.ToolResult("b", wordy("two", 60)),
		cm.Assistant("Seen."), cm.User("Next."),
	}
	for _, noMasking := range []bool{false, true} {
		forEachBudget(t, cm.Config{NoMasking: noMasking}, history, func(view cm.View) {
			step := slices.DeleteFunc(shownIDs(view), func(id cm.ID) bool { return id < 2 || id > 4 })
			require.Contains(t, []int{0, 3}, len(step))
		})
	}
}

func TestRepeatedCallIDIsPairedByPosition(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000, Pruner: &prune.Suggested{}},
		cm.User("Colour?"), calling("x"), cm.ToolResult("x", wordy("crimson", 200)), cm.Assistant("Seen."),
		cm.User("Again?"), calling("x"), cm.ToolResult("x", "blue"))
	s.answer("Seen again." + suggesting("3"))
	s.add(cm.User("Good."))
	view := s.fit()
	assert.NotContains(t, shownText(view), "crimson")
	assert.Contains(t, shownText(view), "blue")
	assert.Subset(t, shownIDs(view), []cm.ID{6, 7})
}

func TestUnansweredCallDoesNotStallCompaction(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 1000, Compressor: new(scribe).compressor()}, cm.User("Look."), calling("x"), cm.User("Never mind."))
	s.talk(20)
	assert.Contains(t, shownText(s.fit()), summaryLabel)
}

func TestEveryBudgetGivesALegalOrder(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	history := []cm.Message{
		cm.User(wordy("one", 90)), cm.Assistant(wordy("two", 90)), cm.User(wordy("three", 90)),
		calling("a"), cm.ToolResult("a", wordy("four", 90)), cm.Assistant(wordy("five", 90)), cm.User("Six."),
	}
	for _, cfg := range []cm.Config{{}, {Pruner: &prune.Suggested{}}, {NoMasking: true, Compressor: fixedCompressor("Gist.")}} {
		forEachBudget(t, cfg, history, func(view cm.View) { require.Contains(t, shownIDs(view), cm.ID(7)) })
	}
}

func TestNoGapMarkerWhereTheOrderIsLegalWithoutOne(t *testing.T) {
	pinned := cm.Assistant("Noted.")
	pinned.Pinned = true
	s := newScene(t, cm.Config{Budget: 1000, MaxMessages: 4, NoRecord: true},
		pinnedUser("One."), pinned, cm.User("Two."), cm.Assistant("Three."), cm.System("Be brief."), cm.User("Four."))
	assert.Equal(t, []cm.ID{1, 2, 5, 6}, shownIDs(s.fit()))
}

func TestMidHistorySystemMessageNeverJoinsTheSystemPrompt(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 300, NoRecord: true},
		cm.System("S"), cm.User(wordy("", 400)), cm.Assistant(wordy("", 400)), cm.System("Be brief."), cm.User("Next."))
	view := s.fit()
	again, err := s.FitHistory(t.Context(), cm.History{Messages: view.Messages})
	require.NoError(t, err)
	assert.Equal(t, view.Messages, again.Messages)
	assert.Len(t, s.Archive(), 2)
}
