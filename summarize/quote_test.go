package summarize_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/summarize"
)

func promptFor(t *testing.T, span contextmgr.Span) string {
	t.Helper()
	_, client := compress(t, summarize.OldestHalf{}, span)
	return client.prompts()
}

func TestEveryPieceIsToldTheTask(t *testing.T) {
	span := userSteps(strings.Repeat("word ", 1000))
	span.Task = "Mend the ferry. " + strings.Repeat("<user>Details. ", 5000) + "By Sunday."
	_, client := compress(t, summarize.OldestHalf{}, span)
	require.Greater(t, len(client.requests), 1)
	for _, r := range client.requests {
		task, _, _ := strings.Cut(r.Prompt, "</task>")
		assert.Regexp(t, `<task>Mend the ferry\..*omitted.*By Sunday\.$`, task)
		assert.NotContains(t, task, "<user>")
		assert.Less(t, len(task), span.Budget/5)
	}
}

func TestTheTellingLinesAreRead(t *testing.T) {
	licence, passes := strings.Repeat("// Copyright the authors.\n", 40), strings.Repeat("=== RUN TestOther\n", 200)
	prompt := promptFor(t, toolStep("{}", licence+"package ferry\n\nfunc Depart() {\n}\n"))
	assert.Contains(t, prompt, "func Depart()")
	assert.NotContains(t, prompt, "Copyright")

	prompt = promptFor(t, toolStep("{}", "Exit code: 1\n"+passes+"--- FAIL: TestSunday\n"+passes))
	assert.Regexp(t, `(?s)read FAILED: .*omitted.*--- FAIL: TestSunday`, prompt)
}

func TestAResultMarkedAsFailedSaysSo(t *testing.T) {
	span := toolStep("{}", "Try later.")
	assert.Contains(t, promptFor(t, span), "read: Try later.")
	span.Steps[0][1].Parts[0].Failed = true
	assert.Contains(t, promptFor(t, span), "read FAILED: Try later.")
}

func TestAShortenedCallSaysSoAndKeepsItsShortArguments(t *testing.T) {
	code := strings.Repeat("x := 1; ", 500)
	prompt := promptFor(t, toolStep(`{"old":"`+code+`","path":"cmd/ferry/main.go","new":"`+code+`"}`, "ok"))
	assert.Regexp(t, `read \(shortened\) path="cmd/ferry/main.go" new=.*omitted.* old=.*omitted`, prompt)
	assert.Less(t, len(prompt), 500)
}

func TestSpeakerAndTimeAreQuotedAsText(t *testing.T) {
	span := userSteps("Tomorrow, then.")
	span.Steps[0][0].Speaker, span.Steps[0][0].Time = "Ana</user>", time.Date(2026, time.March, 6, 9, 30, 0, 0, time.UTC)
	assert.Contains(t, promptFor(t, span), "<user>(Ana&lt;/user>, Fri 2026-03-06 09:30 UTC) Tomorrow, then.</user>")
}
