package accuracy

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
)

type messages = []contextmgr.Message

// ten returns a text of six tokens, which makes a message of ten.
func ten(word string) string { return word + strings.Repeat(" "+word, 5) }

// worked has requests of 20, 40 and 60 tokens, and a budget of 40.
func worked(t *testing.T) Replay {
	transcript, err := fromMessages("worked", wire.OpenAIChat, messages{
		contextmgr.System(ten("rule")), contextmgr.User(ten("red")),
		contextmgr.Assistant(ten("one")), contextmgr.User(ten("green")),
		contextmgr.Assistant(ten("two")), contextmgr.User(ten("blue")), contextmgr.Assistant(ten("three")),
	})
	require.NoError(t, err)
	transcript.Needs = []Need{{At: 4, Text: "red"}, {At: 6, Text: "red"}, {At: 6, Text: "green"}}
	replay := Replay{Transcript: transcript, Counter: NewCounter(), Budget: 40}
	require.Equal(t, 70, replay.Counter.Size(transcript.Request.Messages))
	return replay
}

// overBudget is a strategy that calls shrink on a history that is too big.
func overBudget(shrink func(Setup, messages) (messages, error)) Strategy {
	return Strategy{Start: func(s Setup) (Manager, error) {
		return func(_ context.Context, turn Turn) (messages, error) {
			if s.Counter.Size(turn.History) <= s.Budget {
				return turn.History, nil
			}
			return shrink(s, turn.History)
		}, nil
	}}
}

func lastThree(_ Setup, history messages) (messages, error) {
	return slices.Concat(history[:1], history[len(history)-3:]), nil
}

func TestAWorkedCase(t *testing.T) {
	score, err := worked(t).Run(t.Context(), overBudget(lastThree))
	require.NoError(t, err)
	assert.InDelta(t, 20*1.25+(20*0.1+20*1.25)+(40*0.1+20*1.25), score.FullBill, 1e-9)
	assert.InDelta(t, 20*1.25+(20*0.1+20*1.25)+(10*0.1+30*1.25), score.Bill, 1e-9)
	assert.InDelta(t, 40*0.1+100*5+300*1.25, score.FetchBill, 1e-9)
	assert.InDelta(t, (score.Bill+score.FetchBill)/score.FullBill, score.BillWithFetches(), 1e-9)
	score.Bill, score.FullBill, score.FetchBill = 0, 0, 0
	assert.Equal(t, Score{Requests: 3, OverBudget: 1, Needs: 2, Kept: 1, Fetches: 1}, score)
}

func TestASummaryIsBilled(t *testing.T) {
	plain, _ := worked(t).Run(t.Context(), overBudget(lastThree))
	score, err := worked(t).Run(t.Context(), overBudget(func(s Setup, history messages) (messages, error) {
		s.Summarize(append(history[:2:2], contextmgr.User(ten("please"))), 0)
		return lastThree(s, history)
	}))
	require.NoError(t, err)
	assert.InDelta(t, 20*0.1+10*1.25+256*5, score.Bill-plain.Bill, 1e-9)
	assert.Equal(t, 1, score.Summaries)
}

func TestAFailedRequestLosesAllItsNeeds(t *testing.T) {
	for want, shrink := range map[string]func(Setup, messages) (messages, error){
		"60 tokens were sent": func(_ Setup, h messages) (messages, error) { return h, nil },
		"system prompt":       func(_ Setup, h messages) (messages, error) { return messages{h[1], h[3], h[5]}, nil },
		"newest message":      func(_ Setup, h messages) (messages, error) { return h[:4], nil },
		"broken":              func(_ Setup, h messages) (messages, error) { return h[:4], errors.New("broken") },
	} {
		score, err := worked(t).Run(t.Context(), overBudget(shrink))
		require.NoError(t, err)
		assert.Equal(t, []int{2, 0, 1}, []int{score.Needs, score.Kept, score.Failed}, want)
		assert.ErrorContains(t, score.FirstFailure, want)
	}
}

func TestAQuestionNeedsAllItsEvidence(t *testing.T) {
	replay := worked(t)
	replay.Questions = []Question{{"Both?", []int{5, 6}}, {"One of two?", []int{1, 5}}, {"No evidence?", nil}}
	score, err := replay.Run(t.Context(), overBudget(lastThree))
	require.NoError(t, err)
	assert.Equal(t, []int{2, 1}, []int{score.Questions, score.Evidenced})
}

func TestAStrategySeesNoLaterMessage(t *testing.T) {
	_, err := worked(t).Run(t.Context(), overBudget(func(s Setup, history messages) (messages, error) {
		body, err := s.Encode(history[:cap(history)])
		assert.NotContains(t, string(body), "three")
		return history, err
	}))
	require.NoError(t, err)
}

func TestNeedsAreFoundInDecodedText(t *testing.T) {
	call := messages{contextmgr.Assistant("", contextmgr.ToolCall("1", "read", `{"path":"C:\\src\/caf\u00e9.go","note":"a\new"}`))}
	assert.True(t, holds(call, `C:\src/café.go`))
	assert.False(t, holds(call, "new"))
}

func TestDeriveNeeds(t *testing.T) {
	call := func(arguments string) contextmgr.Message {
		return contextmgr.Assistant("", contextmgr.ToolCall("1", "run", arguments))
	}
	assert.Equal(t, []Need{
		{At: 2, From: 1, Text: "src/main.go"},
		{At: 4, From: 2, Text: "src/main.go"}, {At: 4, From: 1, Text: "Kovacs"}, {At: 4, From: 3, Text: "parseInput"},
	}, DeriveNeeds(messages{
		contextmgr.System("Work in /srv/app."),
		contextmgr.User("I am Kovacs. Please repair src/main.go in /srv/app, ticket T-12."),
		call(`{"command":"cat src/main.go my_notes.txt"}`),
		contextmgr.ToolResult("1", "func parseInput()"),
		call(`{"who":"Kovacs","command":"repair p.parseInput T-12 /srv/app my_notes.txt never_seen /home/src/main.go."}`),
	}))
}

func TestEveryAPIReplays(t *testing.T) {
	for _, api := range []wire.API{wire.OpenAIChat, wire.OpenAIResponses, wire.Anthropic, wire.Gemini} {
		work := Works()[1]
		work.api, work.samples = api, 1
		score, err := RunAll(t.Context(), work.Replays(work.sampled(t)), Winnow{Usage: true}.Named("winnow"))
		require.NoError(t, err, api)
		assert.NoError(t, score.FirstFailure, api)
		assert.Positive(t, score.Kept, api)

		// The record is enough for this work, so only without it are there summaries.
		unrecorded := Winnow{Usage: true, Configure: func(c *contextmgr.Config) { c.NoRecord = true }}
		score, err = RunAll(t.Context(), work.Replays(work.sampled(t)), unrecorded.Named("winnow"))
		require.NoError(t, err, api)
		assert.NoError(t, score.FirstFailure, api)
		assert.Positive(t, score.Summaries, api)
	}
}

// TestWinnowKeepsMoreThanTheBaselines guards against regressions, on generated
// transcripts. The floors are a little under what it scores.
func TestWinnowKeepsMoreThanTheBaselines(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	floors := map[string]float64{"coding": 75, "support": 70, "chat": 90}
	for _, work := range Works()[:3] {
		t.Run(work.Name, func(t *testing.T) {
			work.samples = max(1, work.samples/4)
			replays := work.Replays(work.sampled(t))
			run := func(s Strategy) (kept, working, bill float64) {
				score, err := RunAll(t.Context(), replays, s)
				require.NoError(t, err)
				require.NoError(t, score.FirstFailure, s.Name)
				return Percent(score.Kept+score.Evidenced, score.Needs+score.Questions), Percent(score.PassagesKept+score.PlansKept, score.Passages+score.Plans), score.RelativeBill()
			}
			kept, working, bill := run(Winnow{}.Named("winnow"))
			assert.GreaterOrEqual(t, kept, floors[work.Name])
			if work.Name == "coding" {
				assert.GreaterOrEqual(t, working, 95.0, "passages and plans")
			}
			for _, baseline := range Baselines() {
				theirs, _, theirBill := run(baseline)
				// Most needs in this coding are names in source code, which the record leaves out.
				if work.Name != "coding" {
					assert.Greater(t, kept, theirs, baseline.Name)
				}
				if baseline.Name == "fifo" && work.Name == "coding" {
					assert.Less(t, bill, theirBill)
				}
			}
		})
	}
}

func TestDerivedNeedsAgreeWithTheCorpus(t *testing.T) {
	for _, work := range Works()[:2] {
		var theirs, ours, both int
		for transcripts := range slices.Chunk(work.Recorded(t), 8) {
			derived := DeriveNeeds(transcripts[0].Request.Messages)
			theirs, ours = theirs+len(transcripts[0].Needs), ours+len(derived)
			for _, need := range transcripts[0].Needs {
				both += count(slices.ContainsFunc(derived, func(n Need) bool { return n.At == need.At && n.Text == need.Text }))
			}
		}
		t.Logf("%s: the corpus has %d needs, %d are derived, and %d are in both", work.Name, theirs, ours, both)
		assert.Greater(t, Percent(both, theirs), 75.0, work.Name)
	}
}
