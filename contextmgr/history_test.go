package contextmgr_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

func TestLoadGivesTheSameViewAndNewIDs(t *testing.T) {
	s := pruningScene(t)
	s.hiddenAfter("Done." + suggesting("3"))
	view := s.talkUntil(cm.EventSummarized, 1)
	saved, err := s.Save()
	require.NoError(t, err)
	s.Conversation, err = cm.Load(s.cfg, saved)
	require.NoError(t, err)
	assert.Equal(t, view.Messages, s.fit().Messages)
	assert.Greater(t, s.add(cm.Assistant("More.")), slices.Max(shownIDs(view)))
}

func TestRewindIntoASummaryBringsTheMessagesBack(t *testing.T) {
	s := pruningScene(t)
	newest := slices.Max(shownIDs(s.talkUntil(cm.EventSummarized, 1)))
	require.Subset(t, s.reportedIDs(cm.EventSummarized), []cm.ID{5, 9})
	require.NoError(t, s.Rewind(6))
	view := s.fit()
	assert.Equal(t, []cm.ID{1, 2, 3, 4, 5, 6}, shownIDs(view))
	assert.NotContains(t, shownText(view), summaryLabel)
	assert.Greater(t, s.add(cm.Assistant("More.")), newest, "IDs are never reused")
}

func TestHistoryWithinBudgetComesBackAsItWas(t *testing.T) {
	history := []cm.Message{cm.System("Be brief."), cm.User("Look."), calling("a"), cm.ToolResult("a", "")}
	view := newScene(t, cm.Config{Budget: 1000}, history...).fit()
	for i := range history {
		history[i].ID = cm.ID(i + 1)
	}
	assert.Equal(t, history, view.Messages)
}

func TestViewOnlyGrowsAtItsEnd(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 3000, Pruner: &prune.Suggested{}}, cm.System("S"), cm.User("Go."))
	before := s.fit()
	for before.Tokens < 2000 {
		s.talk(1)
		after := s.fit()
		require.Equal(t, before.Messages, after.Messages[:len(before.Messages)])
		before = after
	}
	for _, id := range shownIDs(before)[1:] {
		assert.Equal(t, 1, strings.Count(shownText(before), "["+id.String()+"]"))
	}
}

func TestRewritingTheLatestMessageEachTurnKeepsEdits(t *testing.T) {
	summaries := 0
	r := startToolRun(t, cm.Config{Budget: 3000,
		Compressor: cm.CompressorFunc(func(context.Context, cm.Span) (cm.Summary, error) {
			summaries++
			return cm.Summary{Text: "They talked."}, nil
		})})
	var history []cm.Message
	edited := 0
	const turns = 60
	for i := range turns {
		question := fmt.Sprint("Question ", i)
		view, err := r.FitHistory(t.Context(), cm.History{
			Messages: append(history[:len(history):len(history)], cm.User(question+" [retrieved for this turn only]"))})
		require.NoError(t, err)
		edited += min(1, len(view.Edits))
		history = append(history, cm.User(question), cm.Assistant(strings.Repeat("and so on ", 50)))
	}
	assert.Positive(t, summaries)
	assert.Less(t, summaries, turns/6)
	assert.Less(t, edited, turns/3)
}

func TestLastEditCoversAReplyWrittenUnderTheOldSystemPrompt(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000})
	_, err := s.FitHistory(t.Context(), cm.History{Messages: []cm.Message{cm.System("Monday."), cm.User("Go.")}})
	require.NoError(t, err)
	view, err := s.FitHistory(t.Context(), cm.History{Messages: []cm.Message{cm.System("Tuesday."), cm.User("Go."), cm.Assistant("Yes."), cm.User("More.")}})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, view.LastEdit, view.Messages[2].ID)
}
