package contextmgr_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

func thinking(tokens int, m cm.Message) cm.Message {
	m.Parts = slices.Insert(m.Parts, 0, cm.Part{Kind: cm.PartReasoning, Text: wordy("pondering", tokens), Sealed: true})
	return m
}

func TestTagsLeaveSignedReasoningFirstAndUnchanged(t *testing.T) {
	reply := thinking(20, cm.Assistant("Yes."))
	view := newScene(t, cm.Config{Budget: 4000, Pruner: &prune.Suggested{}}, cm.System("S"), cm.User("Well?"), reply, cm.User("Good.")).fit()
	assert.Equal(t, reply.Parts[0], view.Messages[2].Parts[0])
	assert.Equal(t, 1, strings.Count(shownText(view), "[msg:003]"))
}

func TestReasoningIsNotClippedEvenIfThatWouldFit(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 500}, cm.User("Go."), thinking(600, calling("a")), cm.ToolResult("a", "ok"))
	_, err := s.Fit(t.Context())
	assert.ErrorAs(t, err, new(*cm.BudgetError))
}

func TestReasoningGoesWithItsHiddenCall(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000, Pruner: &prune.Suggested{}}, cm.User("Go."), thinking(200, calling("a")), cm.ToolResult("a", "ok"))
	s.answer("Done." + suggesting("2-3"))
	s.add(cm.User("Good."))
	view := s.fit()
	assert.Equal(t, []cm.ID{1, 4, 5}, shownIDs(view))
	assert.NotContains(t, shownText(view), "pondering")
}

func TestAToolLoopKeepsTheReasoningThatOpensIt(t *testing.T) {
	opener := calling("a")
	opener.Parts = slices.Insert(opener.Parts, 0, cm.Part{Kind: cm.PartReasoning, Text: "A plan.", Sealed: true})
	s := newScene(t, cm.Config{Budget: 600, NoMasking: true}, cm.User("Go."), opener, cm.ToolResult("a", "Done."))
	for range 12 {
		s.add(calling("a"), cm.ToolResult("a", wordy("row", 100)))
		assert.Contains(t, shownIDs(s.fit()), cm.ID(2))
	}
	assert.NotContains(t, shownIDs(s.fit()), cm.ID(4))

	s.add(calling("a"), cm.ToolResult("a", wordy("row", 2000)))
	assert.Contains(t, shownIDs(s.fit()), cm.ID(2), "a huge result is clipped first")
}
