package contextmgr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

// hiddenFile reads a long file as msg:003, and works on until that is hidden.
func hiddenFile(t *testing.T) *scene {
	s := newScene(t, cm.Config{Budget: 4000, AutoRecall: true}, cm.User("Fix the forecast."))
	var file strings.Builder
	for i := range 300 {
		if fmt.Fprintf(&file, "const filler%d = %d\n", i, i); i == 200 {
			file.WriteString("func Sunshine() int {\n\treturn hoursOfDaylight\n}\n")
		}
	}
	s.call("read", `{"path":"/srv/weather/sky.go"}`, file.String())
	s.readOn()
	return s
}

func TestRecallFindsAMessageByPrefixPathOrID(t *testing.T) {
	s := hiddenFile(t)
	for arguments, want := range map[string]string{
		`{"query":"Suns"}`:                     "func Sunshine() int {\n\treturn hoursOfDaylight\n}",
		`{"query":"weather/sky.go Sunshine"}`:  "func Sunshine() int {",
		`{"query":"sky.go"}`:                   "const filler0 = 0",
		`{"query":"msg:003"}`:                  "const filler0 = 0",
		`{"id":"msg:003","query":"filler250"}`: "const filler250 = 250",
		`{"id":"3","offset":6000}`:             "const filler299 = 299",
	} {
		answer := s.Recall(arguments)
		assert.Contains(t, answer, "\nmsg:003 tool read(/srv/weather/sky.go)", arguments)
		assert.Contains(t, answer, want, arguments)
		assert.Less(t, quarters.Count(answer), 4000/3, arguments)
	}
	assert.NotContains(t, s.Recall(`{"query":"Suns"}`), "filler0 ", "only the surroundings of a match")
}

func TestARecallAnswerInAUsersMessageIsNotTakenForAQuoteOfOurs(t *testing.T) {
	answer := cm.ToolResult("a", hiddenFile(t).Recall(`{"query":"Sunshine"}`))
	answer.Role = cm.RoleUser
	view := newScene(t, cm.Config{Budget: 4000, AutoRecall: true}).fitHistory(cm.History{Messages: []cm.Message{cm.User("Go."), calling("a"), answer}})
	assert.Equal(t, answer.Text(), view.Messages[2].Text())
}

func TestRecallQuotesOneResultOfSeveralUnderItsOwnCall(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000}, cm.User("Fix the forecast."))
	results := cm.Message{Role: cm.RoleUser, Parts: append(cm.ToolResult("a", wordy("rain", 3000)).Parts, cm.ToolResult("b", "package sky\n\nconst sunny = true\n"+wordy("sun", 100)).Parts...)}
	s.add(cm.Assistant("", cm.ToolCall("a", "read", `{"path":"rain.go"}`), cm.ToolCall("b", "read", `{"path":"sky.go"}`)), results)
	s.readOn()
	answer := s.Recall(`{"query":"sky.go"}`)
	assert.Regexp(t, `msg:003 tool read\(sky.go\) \(\d+ lines\): package sky\n\nconst sunny = true\n`, answer)
	assert.Less(t, len(answer), 1000, "the other result does not fill the room")
}

func TestRecallFindsAFilesPartOfADiffOrASearch(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000}, cm.User("Fix the forecast."))
	s.call("shell", `{"cmd":"git diff"}`, "diff --git a/sky.go b/sky.go\n+const sunny = true\ndiff --git a/sea.go b/sea.go\n+// "+wordy("waves", 400))
	s.call("shell", `{"cmd":"rg -C1 wind"}`, "sea.go:3:"+wordy("waves", 400)+"\nsky.go-11-func Gusts() {\nsky.go:12:\twind++\n")
	s.readOn()
	answer := s.Recall(`{"query":"sky.go"}`)
	assert.Contains(t, answer, "diff --git a/sky.go b/sky.go\n+const sunny = true\n")
	assert.Contains(t, answer, "sky.go-11-func Gusts() {\nsky.go:12:\twind++\n")
}

// The answer makes the view too large, so lines that it left out as shown would be in neither.
func TestRecallQuotesWhatItsOwnAnswerMayPushOutOfView(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000}, cm.User("Fix the forecast."))
	s.call("read", `{"path":"sky.go"}`, "const sunny = true\n")
	require.NotContains(t, s.Recall(`{"query":"sky.go"}`), "sunny", "with room to spare, what is in view is not repeated")
	require.Contains(t, shownText(s.call("read", `{"path":"sea.go"}`, wordy("waves", 2800))), "sunny")
	assert.Contains(t, s.Recall(`{"query":"sky.go"}`), "const sunny = true")
}
