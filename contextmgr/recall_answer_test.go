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
		assert.Less(t, quarters.Count(answer), 1200, arguments)
	}
	assert.NotContains(t, s.Recall(`{"query":"Suns"}`), "filler0 ", "only the surroundings of a match")
}

func TestRecallSaysThatAFileHasChangedSince(t *testing.T) {
	s := hiddenFile(t)
	s.call("edit", `{"path":"weather/sky.go","old":"a","new":"b"}`, "Error: no match")
	require.NotContains(t, s.Recall(`{"query":"Sunshine"}`), "was changed")
	view := s.call("edit", `{"path":"weather/sky.go","old":"a","new":"b"}`, "Done.")
	assert.Contains(t, s.Recall(`{"query":"Sunshine"}`), ", before sky.go was changed in "+view.Messages[len(view.Messages)-2].ID.String())
}

func TestARecallAnswerInAUsersMessageIsNotTakenForAQuoteOfOurs(t *testing.T) {
	answer := cm.ToolResult("a", hiddenFile(t).Recall(`{"query":"Sunshine"}`))
	answer.Role = cm.RoleUser
	view := newScene(t, cm.Config{Budget: 4000, AutoRecall: true}).fitHistory(cm.History{Messages: []cm.Message{cm.User("Go."), calling("a"), answer}})
	assert.Equal(t, answer.Text(), view.Messages[2].Text())
}
