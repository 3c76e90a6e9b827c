package contextmgr_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

// meter adds up the bytes of all that it counts, as a measure of work.
type meter struct {
	byteCounter
	bytes *int
}

func (m meter) Count(text string) int {
	*m.bytes += len(text)
	return m.byteCounter.Count(text)
}

func (m meter) CountMessage(message cm.Message) int {
	for _, p := range message.Parts {
		*m.bytes += len(p.Text)
	}
	return m.byteCounter.CountMessage(message)
}

// passes fits a history at first sight, and returns how many times over it was counted.
func passes(t *testing.T, cfg cm.Config, history []cm.Message) (float64, cm.View, error) {
	counted, size := 0, 0
	cfg.Tokenizer, cfg.Pruner = meter{quarters, &counted}, &prune.Suggested{}
	for _, m := range history {
		size += len(m.Text())
	}
	conv, err := cm.New(cfg)
	require.NoError(t, err)
	view, err := conv.FitHistory(t.Context(), cm.History{Messages: history})
	return float64(counted) / float64(size), view, err
}

func shortTalk(turns int) []cm.Message {
	history := []cm.Message{cm.User("Go.")}
	for i := range turns {
		history = append(history, cm.Assistant(wordy("well", 12)), cm.User(fmt.Sprintf("Now tell me about the number %d.", i)))
	}
	return history
}

// What is tried within the budget costs the same whatever the result's size, so the
// difference between two sizes is the work on the result alone.
func TestAHugeResultIsCountedOnce(t *testing.T) {
	const tokens = 500_000
	countedWith := func(tokens int) float64 {
		history := append(shortTalk(100), calling("a"), cm.ToolResult("a", wordy("log", tokens)))
		n, _, err := passes(t, cm.Config{Budget: 4000, Compressor: (&scribe{}).compressor()}, history)
		require.NoError(t, err)
		return n * float64(tokens)
	}
	small, large := countedWith(tokens), countedWith(4*tokens)
	assert.InDelta(t, 1, (large-small)/(3*tokens), 0.02)
	assert.Less(t, small-tokens, 125.0*4000, "the trials take too many budgets")
}

func TestGivingUpManyShortMessagesTakesFewPasses(t *testing.T) {
	n, view, err := passes(t, cm.Config{Budget: 60_000}, append(shortTalk(600), cm.Assistant("Yes."), cm.User(wordy("paste", 58_000))))
	require.NoError(t, err)
	assert.Less(t, n, 30.0)
	assert.Less(t, len(view.Edits), 4)
	assert.Contains(t, shownText(view), "Go.", "the first request goes last")

	n, _, err = passes(t, cm.Config{Budget: 60_000}, append(shortTalk(600), cm.Assistant("Yes."), cm.User(wordy("paste", 61_000))))
	require.ErrorAs(t, err, new(*cm.BudgetError))
	assert.Less(t, n, 30.0)
}

func TestDroppingJustEnoughTakesFewPasses(t *testing.T) {
	n, view, err := passes(t, cm.Config{Budget: 20_000, Trigger: 1, LowWater: 1, NoRecord: true}, shortTalk(3000))
	require.NoError(t, err)
	assert.Less(t, n, 5.0)
	assert.Greater(t, view.Tokens, 19_000)
}
