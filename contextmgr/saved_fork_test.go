package contextmgr_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

// playWithPrunes returns the view that was sent for each question.
func playWithPrunes(t *testing.T, c *contextmgr.Conversation, exchanges int) (sent map[contextmgr.ID][]contextmgr.Message) {
	sent = map[contextmgr.ID][]contextmgr.Message{}
	for n := range exchanges {
		id, err := c.Add(nthQuestion(n))
		require.NoError(t, err)
		view, err := c.Fit(t.Context())
		require.NoError(t, err)
		sent[id] = view.Messages
		reply := nthAnswer(n)
		if n%7 == 6 {
			reply = withSuggestion(reply, id-3)
		}
		_, err = c.AddReply(reply)
		require.NoError(t, err)
	}
	return sent
}

func TestAForkSendsWhatWasSentAtThatPoint(t *testing.T) {
	summaries := 0
	cfg := lastingConfig("")
	cfg.NoRecord = true // Only the last few records are kept.
	cfg.OnEvent = func(e contextmgr.Event) {
		if e.Kind == contextmgr.EventSummarized {
			summaries++
		}
	}
	c, err := contextmgr.New(cfg)
	require.NoError(t, err)
	sent := playWithPrunes(t, c, 40)
	before, paid := outwardStateOf(c), summaries
	require.Greater(t, paid, 2)

	for last, want := range sent {
		fork, err := c.Fork(last)
		require.NoError(t, err)
		view, err := fork.Fit(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, view.Messages, last)

		require.NoError(t, fork.Pin(1))
		_, err = fork.Add(contextmgr.Assistant("Only in the fork."))
		require.NoError(t, err)
	}
	assert.Equal(t, paid, summaries)
	assert.Equal(t, before, outwardStateOf(c))
}

func TestARewindUndoesLaterEditsAndIsStored(t *testing.T) {
	const last, exchanges = 9, 40
	shared := &memstore.Store{}
	s := replicaOn(t, shared)
	var want []contextmgr.Message
	require.NoError(t, s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error {
		want = playWithPrunes(t, c, exchanges)[last]
		require.ErrorIs(t, c.Rewind(1000), contextmgr.ErrNotFound)
		return nil
	}))
	require.NoError(t, s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error { return c.Rewind(last) }))

	require.NoError(t, replicaOn(t, shared).Update(t.Context(), "a", func(c *contextmgr.Conversation) error {
		assert.Equal(t, want, c.Peek().Messages)
		assert.Empty(t, c.Edits())
		assert.Empty(t, c.Search(markOf(20), 10))
		id, err := c.Add(nthAnswer(99))
		assert.EqualValues(t, 2*exchanges+1, id, "no ID is given twice")
		return err
	}))
}

func TestAForkKnowsNothingOfWhatCameAfterIt(t *testing.T) {
	c, err := contextmgr.New(lastingConfig(""))
	require.NoError(t, err)
	const exchanges = 40
	playWithPrunes(t, c, exchanges)
	for kept := range exchanges {
		fork, err := c.Fork(contextmgr.ID(2 * kept))
		require.NoError(t, err)
		saved, err := fork.Save()
		require.NoError(t, err)
		for n := kept; n < exchanges; n++ {
			require.NotContains(t, string(saved), markOf(n), fmt.Sprint("the fork after exchange ", kept))
		}
	}
}
