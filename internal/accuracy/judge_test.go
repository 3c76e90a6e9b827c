package accuracy

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/view/markup"
)

// always is a strategy that edits every request, whatever the budget.
func always(edit func(messages) messages) Strategy {
	return Strategy{Start: func(Setup) (Manager, error) {
		return func(_ context.Context, turn Turn) (messages, error) { return edit(slices.Clone(turn.History)), nil }, nil
	}}
}

func TestAnAnswerIsTheWholeReplyThatTheUserRespondsTo(t *testing.T) {
	for _, c := range []struct{ tokens, shown, answers, kept int }{
		{49, 49, 0, 0}, {50, 50, 2, 2}, {50, 49, 2, 0}, {1500, 1500, 2, 2}, {1501, 1501, 0, 0},
	} {
		reply := func(tokens int) contextmgr.Message {
			return contextmgr.Assistant("red" + strings.Repeat(" red", tokens-1))
		}
		transcript, err := fromMessages("answer", wire.Anthropic, messages{
			contextmgr.User(strings.Repeat("Review it. ", 1000)), reply(c.tokens), contextmgr.User("Fix 2 and 5."),
			calling("read", "{}"), contextmgr.ToolResult("1", "Read."),
		})
		require.NoError(t, err)
		score, err := Replay{Transcript: transcript, Counter: NewCounter(), Budget: 2000}.Run(t.Context(), always(func(h messages) messages {
			if len(h) == 1 {
				return messages{contextmgr.User(h[0].Text()[:100])}
			}
			return append(messages{reply(c.shown)}, h[2:]...)
		}))
		require.NoError(t, err)
		require.NoError(t, score.FirstFailure)
		assert.Equal(t, []int{c.answers, c.kept, 0}, []int{score.Answers, score.AnswersKept, score.Fetches}, c)
	}
}

func TestOneRoundFetchesAllThatARequestLacks(t *testing.T) {
	lost := func(m measure) finding { return finding{m, []string{"text"}} }
	assert.Zero(t, tokensToFetch([]finding{lost(planMeasure), lost(answerMeasure), {measure: passageMeasure}}))
	assert.Equal(t, 300, tokensToFetch([]finding{lost(needMeasure), lost(needMeasure)}))
	assert.Equal(t, 2000, tokensToFetch([]finding{lost(needMeasure), lost(passageMeasure), lost(passageMeasure), lost(needMeasure)}))
}

func TestForgettingWithinTheBudgetCostsAFetchToo(t *testing.T) {
	replay := worked(t)
	replay.Budget = 100
	score, err := replay.Run(t.Context(), always(func(h messages) messages { return messages{h[0], h[len(h)-1]} }))
	require.NoError(t, err)
	assert.Zero(t, score.OverBudget)
	assert.InDelta(t, 2*(20*0.1+100*5+300*1.25), score.FetchBill, 1e-9)
}

func TestSuggestionsAreChargedOnlyWhereTheNewestMessageAsks(t *testing.T) {
	replay := worked(t)
	replay.Budget = 100
	adding := func(line string) Score {
		score, err := replay.Run(t.Context(), always(func(h messages) messages {
			if len(h) > 3 {
				h[3] = contextmgr.User(h[3].Text() + "\n" + line)
			}
			return h
		}))
		require.NoError(t, err)
		return score
	}
	asked, plain := adding(markup.Ask), adding(strings.Replace(markup.Ask, "short", "long", 1))
	assert.Equal(t, []int{1, 0}, []int{asked.Asks, plain.Asks})
	assert.InDelta(t, 200*5, asked.Bill-plain.Bill, 1e-9)
}

func TestTheHalvesShareNoTask(t *testing.T) {
	support, halfOf := Works()[1], map[string]string{}
	for _, half := range halves {
		transcripts := support.recorded(t, half)
		assert.Len(t, transcripts, 90)
		for _, transcript := range transcripts {
			task := transcript.ID[:strings.LastIndex(transcript.ID, "-")]
			assert.Equal(t, half, cmp.Or(halfOf[task], half), task)
			halfOf[task] = half
		}
	}
}
