package contextmgr_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

func TestTheBriefKeepsWhatWasAgreed(t *testing.T) {
	findings := wordy("1. The first fault. 2. The second", 900)
	r := startToolRun(t, cm.Config{Budget: 4000})
	for _, tool := range []string{"AskUserQuestion", "clarify", "mcp__chat__ask_user", "request_user_input"} {
		r.use(tool, `{}`, "the answer to "+tool)
	}
	r.fill(3)
	r.say(cm.Assistant(findings))
	r.say(cm.User("Fix 2, and leave the other alone."))
	for turn := range 40 {
		if r.fill(1); turn == 20 {
			r.say(cm.Assistant("Halfway there."))
			r.say(cm.User("Go on."))
		}
		_, text := r.sent()
		require.Contains(t, text, findings, "turn %d", turn)
		require.Contains(t, text, "the answer to request_user_input and so on", "turn %d", turn)
		require.Contains(t, text, "the answer to AskUserQuestion", "turn %d", turn)
	}
	assert.Greater(t, len(r.Edits()), 3)
}

func TestAnAttachmentJustBeforeItsQuestionIsSentOrRefused(t *testing.T) {
	for _, attached := range []cm.Part{
		{Kind: cm.PartMedia, Media: &cm.Media{Type: "application/pdf", Pages: 20}},
		{Kind: cm.PartMedia, Media: &cm.Media{Type: "image/png", Width: 1500, Height: 1500}},
	} {
		s := newScene(t, cm.Config{Budget: 100, ClipRequest: true}, cm.User("Go."), cm.Assistant("Ready."),
			cm.Message{Role: cm.RoleUser, Parts: []cm.Part{attached}}, cm.User("What does it say?"))
		_, err := s.Fit(t.Context())
		assert.ErrorAs(t, err, new(*cm.BudgetError), attached.Media.Type)
	}
}

func TestARestoreIsInTheNextViewOrRefused(t *testing.T) {
	for steps := 12; steps < 30; steps++ {
		r := startToolRun(t, cm.Config{Budget: 3000})
		old := r.use("read", `{}`, "the spare key")
		r.fill(steps)
		require.NoError(t, r.Restore(old))
		r.say(cm.Assistant(wordy("Noted", 1500)))
		r.say(cm.User("Go on."))
		_, text := r.sent()
		require.Contains(t, text, "the spare key"+strings.Repeat(" and so on", 50), "after %d steps", steps)

		var hidden []cm.ID
		for _, archived := range r.Archive() {
			hidden = append(hidden, archived.Message.ID)
		}
		edits := r.Edits()
		require.ErrorIs(t, r.Restore(hidden...), cm.ErrNoRoom)
		require.Equal(t, edits, r.Edits())
	}
}

func TestACompressorRunsInAToolLoopOnASpanThatFits(t *testing.T) {
	const budget = 3000
	for _, hold := range []bool{false, true} {
		calls := 0
		s := newScene(t, cm.Config{Budget: budget, HoldSummaries: hold, Compressor: cm.CompressorFunc(func(_ context.Context, span cm.Span) (cm.Summary, error) {
			size := span.Tokenizer.Count(span.Task) + span.Tokenizer.Count(span.Earlier)
			for _, step := range span.Steps {
				for _, m := range step {
					for _, p := range m.Parts {
						size += span.Tokenizer.Count(p.Text)
					}
				}
			}
			assert.LessOrEqual(t, size, budget)
			assert.LessOrEqual(t, span.Needed, len(span.Steps))
			calls++
			return cm.Summary{Text: "Pages were read."}, nil
		})}, cm.User("Go."))
		for i := range 60 {
			s.add(calling(fmt.Sprint(i)), cm.ToolResult(fmt.Sprint(i), wordy("page", 2000*(1+i%7))))
			if i%10 == 9 {
				s.fit()
			}
		}
		assert.Equal(t, hold, calls == 0, "%d calls", calls)
	}
}

func TestARepeatedSuggestionIsRejectedOnce(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 5000, Pruner: &prune.Suggested{}}, cm.User("Never touch the migrations."))
	for turn := range 5 {
		s.fit()
		_, err := s.AddReply(cm.Assistant(fmt.Sprint("Reply ", turn, suggesting("1", "999"))))
		require.NoError(t, err)
		s.add(cm.User("Go on."))
		s.reload()
	}
	assert.ElementsMatch(t, []cm.ID{1, 999}, s.reportedIDs(cm.EventPruneRejected))
}

func TestASecondRestoreCannotPushOutTheFirst(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 3000}, cm.User("Go."))
	for i := range 8 {
		s.call("read", fmt.Sprintf(`{"page":%d}`, i), wordy("page", 1600/(1+i/2*9)))
		s.call("read", "{}", wordy("more", 750))
	}
	require.NoError(t, s.Restore(3))
	require.ErrorIs(t, s.Restore(7), cm.ErrNoRoom)
	assert.Contains(t, shownText(s.fit()), wordy("page", 1600))
}

func TestAListThatEndsInAQuestionStaysWhole(t *testing.T) {
	list := wordy("1. The first fault", 1600) + " Which should I fix?"
	r := startToolRun(t, cm.Config{Budget: 4000})
	r.fill(2)
	r.say(cm.Assistant(list))
	r.say(cm.User("fix 2 and 5"))
	r.fill(20)
	_, text := r.sent()
	assert.Contains(t, text, list)
}
