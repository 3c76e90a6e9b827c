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

func TestLargeStepsUnderALongPromptAreNotEditedEveryOtherTurn(t *testing.T) {
	const turns = 40
	s := newScene(t, cm.Config{Budget: 15_000}, cm.System(wordy("manual", 6500)), cm.User("Go."))
	read := func() {
		s.turns++
		var file strings.Builder
		for i := range 130 {
			fmt.Fprintf(&file, "func parseField%03dOf%02d() error { return }\n", i, s.turns)
		}
		id := fmt.Sprint("c", s.turns)
		s.add(cm.Assistant("", cm.ToolCall(id, "read", fmt.Sprintf(`{"path":"src/f%d.go"}`, s.turns))), cm.ToolResult(id, file.String()))
	}
	assert.LessOrEqual(t, s.editedTurns(turns, read), turns/3)
}

func TestAPruneOfStubsDoesNotBreakTheCacheAlone(t *testing.T) {
	r := startToolRun(t, cm.Config{Budget: 6000, LowWater: 0.7, Pruner: &prune.Suggested{}})
	result := r.use("read", `{}`, "stale")
	for len(r.Archive()) == 0 {
		r.fill(1)
	}
	require.True(t, r.Archive()[0].Shortened)
	_, err := r.AddReply(cm.Assistant("Fine." + suggesting((result-1).String(), result.String())))
	require.NoError(t, err)
	r.say(cm.User("Go on."))
	view, _ := r.sent()
	assert.Empty(t, view.Edits)
	for len(view.Edits) == 0 {
		r.use("work", `{}`, "done")
		view, _ = r.sent()
	}
	assert.Equal(t, cm.EditPrune, view.Edits[0].Kind)
}
