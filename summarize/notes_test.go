package summarize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/summarize"
)

func TestNotesGrowWithTheBudget(t *testing.T) {
	for budget, want := range map[int]int{2000: 256, 16_000: 640, 32_000: 1280, 1_000_000: 2000} {
		span, client := userSteps("s1", "s2", "s3", "s4"), &recorder{}
		span.Budget, span.Needed, span.Earlier = budget, 1, "Goal: ship."
		notes, err := (&summarize.WorkingNotes{Client: client}).Compress(t.Context(), span)
		require.NoError(t, err)
		assert.Equal(t, 1, notes.Steps, "only what must go")
		request := client.requests[0]
		assert.Equal(t, want, request.MaxTokens)
		assert.Regexp(t, `Goal.*Work done, Findings, Decisions, Left to do.*`+fmt.Sprintf("at most %d words", want*2/5), request.System)
		assert.Contains(t, request.Prompt, "<earlier_summary>Goal: ship.<")
	}
}

func TestNotesDoNotGrowWithoutEnd(t *testing.T) {
	span := userSteps("more")
	span.Budget, span.Tokenizer, span.Earlier = 8000, perFourBytes, "Goal: ship."
	for range 30 {
		heedless := answering(span.Earlier + strings.Repeat(" And more.", 50) + " Left to do: test.")
		notes, err := (&summarize.WorkingNotes{Client: heedless}).Compress(t.Context(), span)
		require.NoError(t, err)
		span.Earlier = notes.Text
	}
	assert.Less(t, perFourBytes.Count(span.Earlier), 500)
	assert.Regexp(t, `^Goal: ship\..* Left to do: test\.$`, span.Earlier)
}

func TestNotesTakeTheirSettings(t *testing.T) {
	client := &recorder{}
	_, err := (&summarize.WorkingNotes{Client: client, Prompt: "Be brief.", MaxTokens: 100}).Compress(t.Context(), userSteps("a"))
	require.NoError(t, err)
	assert.Equal(t, "Be brief. Use at most 40 words.", client.requests[0].System)

	_, err = (&summarize.WorkingNotes{}).Compress(t.Context(), userSteps("a"))
	assert.ErrorContains(t, err, "WorkingNotes has no Client")
}
