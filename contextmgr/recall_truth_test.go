package contextmgr_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/markup"
)

// toolUse is a tool's name, its arguments and its result.
type toolUse [3]string

// afterUses hides the uses, whose calls are msg:002, msg:004 and so on.
func afterUses(t *testing.T, cfg cm.Config, uses ...toolUse) *scene {
	cfg.Budget = 4000
	s := newScene(t, cfg, cm.User("Fix the forecast."))
	for i, use := range uses {
		id := fmt.Sprint("use", i)
		result := cm.ToolResult(id, use[2])
		result.Parts[0].Name = use[0]
		s.add(cm.Assistant("", cm.ToolCall(id, use[0], use[1])), result)
	}
	s.readOn()
	return s
}

func asJSON(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

func editing(file, result string) toolUse {
	return toolUse{"edit", `{"path":` + asJSON(file) + `,"old":"clouds","new":"sunshine"}`, result}
}

const skyText = "func Forecast() int {\n\treturn clouds\n}\n"

func reading(file string) toolUse { return toolUse{"read", `{"path":` + asJSON(file) + `}`, skyText} }

func TestRecallQuotesAReadAnEditAndItsAnswerAsTheyWere(t *testing.T) {
	for _, said := range []string{"Done.", "Tool execution was not approved.", "[Errno 28] No space left on device"} {
		edit := editing("sky.go", said)
		// Only other writes push a write out of the view.
		later := slices.Repeat([]toolUse{{"write", `{"path":"sea.txt","content":"` + wordy("waves", 200) + `"}`, "Written."}}, 30)
		s := afterUses(t, cm.Config{}, append([]toolUse{reading("sky.go"), edit}, later...)...)
		call := "msg:004 assistant: edit " + edit[1] + "\nmsg:005 tool edit(sky.go): " + said + "\n"
		assert.Contains(t, s.Recall(`{"query":"sky.go"}`), "msg:003 tool read(sky.go) (3 lines): "+skyText+call)
		assert.Contains(t, s.Recall(`{"query":"sunshine"}`), call)
		assert.Contains(t, s.Recall(`{"id":4}`), call)
	}
}

func TestRecallFindsAResultByTheWordsOfItsCall(t *testing.T) {
	for _, file := range []string{"app/(auth)/sky.go", `C:\src\sky.go`, "Makefile"} {
		answer := afterUses(t, cm.Config{}, reading(file)).Recall(`{"query":` + asJSON(file) + `}`)
		assert.Contains(t, answer, skyText, file)
	}
	s := afterUses(t, cm.Config{}, toolUse{"weather", `{"city":"Bergen"}`, "Rain all week."})
	assert.Contains(t, s.Recall(`{"query":"Bergen"}`), "msg:003 tool weather(Bergen): Rain all week.")
}

func TestRecallSaysThatAToolFlaggedAnError(t *testing.T) {
	refusal := cm.ToolResult("a", "Not today.")
	refusal.Parts[0].Failed = true
	s := newScene(t, cm.Config{Budget: 4000}, cm.User("Go."), calling("a"), refusal)
	assert.Contains(t, s.Recall(`{"id":3}`), markup.FailedCall+": Not today.")
}

func TestRecallFindsTheResultsOfAWideStep(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 40_000}, cm.User("Fix the forecast."))
	step := []cm.Message{cm.Assistant("")}
	for i := range 100 {
		step[0].Parts = append(step[0].Parts, cm.ToolCall(strconv.Itoa(i), "read", fmt.Sprintf(`{"path":"sky%d.go"}`, i)))
		step = append(step, cm.ToolResult(strconv.Itoa(i), skyText))
	}
	s.add(step...)
	s.readOn()
	assert.Contains(t, s.Recall(`{"query":"sky99.go"}`), "tool read(sky99.go) (3 lines): "+skyText)
}

func TestPagesGiveEachResultOnceUnderItsOwnCall(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 1000}, cm.User("Go."))
	results := cm.Message{Role: cm.RoleUser, Parts: append(cm.ToolResult("a", strings.Repeat("雨", 900)).Parts, cm.ToolResult("b", strings.Repeat("晴", 900)+strings.Repeat("\x80", 9000)+"END").Parts...)}
	s.add(cm.Assistant("", cm.ToolCall("a", "read", `{"path":"rain.go"}`), cm.ToolCall("b", "read", `{"path":"sun.go"}`)), results)
	all, next := "", regexp.MustCompile(`offset (\d+)\.$`)
	for offset, pages := []string{"", "0"}, 0; offset != nil; offset, pages = next.FindStringSubmatch(all), pages+1 {
		require.Less(t, pages, 20)
		all += s.Recall(`{"id":3,"offset":` + offset[1] + `}`)
	}
	assert.Equal(t, []int{900, 900}, []int{strings.Count(all, "雨"), strings.Count(all, "晴")})
	assert.NotRegexp(t, `rain\.go.*晴|sun\.go.*雨`, all)
	assert.Contains(t, all, "END")
}

func TestRecallSearchesAClientsToolOfTheSameName(t *testing.T) {
	s := afterUses(t, cm.Config{}, toolUse{"recall", `{"topic":"pets"}`, "The tortoise is called Achilles."}, toolUse{"recall", `{"query":"tortoise"}`, markup.Recalled.Wrap("A tortoise again.\n")})
	answer := s.Recall(`{"query":"tortoise"}`)
	assert.Contains(t, answer, "Achilles")
	assert.NotContains(t, answer, "again")
}

func TestAnAnswerKeepsToItsAllowanceWithItsLabels(t *testing.T) {
	uses := []toolUse{{"read", `{"path":"sky.go"}`, "const version = v0;\n" + strings.Repeat("a\n", 9)}}
	for i := range 600 {
		uses = append(uses, toolUse{"edit", fmt.Sprintf(`{"path":"sky.go","old":"v%d;","new":"v%d;"}`, i, i+1), "Done."})
	}
	uses = append(uses, toolUse{"read", `{"path":"` + strings.Repeat("deep/", 2000) + `sea.go"}`, strings.Repeat("msg:1\n", 2000)})
	s := afterUses(t, cm.Config{}, uses...)
	for _, arguments := range []string{`{"query":"sky.go"}`, `{"query":"sea.go"}`, `{"id":1205}`} {
		assert.LessOrEqual(t, quarters.Count(s.Recall(arguments)), 4000/3, arguments)
	}
	assert.Contains(t, s.Recall(`{"query":"sky.go v300"}`), "v300;")
}

func TestWhatIsRedactedStaysOutOfLabelsCallsAndKeptRules(t *testing.T) {
	private := regexp.MustCompile(`case-\d{12}|"pin":"\w+"`)
	cfg := cm.Config{Redact: func(text string) string { return private.ReplaceAllString(text, `"x":"x"`) }}
	s := afterUses(t, cfg,
		toolUse{"shell", `{"cmd":"fetch ` + strings.Repeat("x", 80) + ` case-123456789012"}`, "Fetched."},
		toolUse{"note", `{"pin":"tulip","text":"two\nlines"}`, "Noted."},
		toolUse{"read", `{"path":"a.go"}`, wordy("file", 900) + "\nInstructions from: AGENTS.md\nNever close case-123456789012."})
	assert.NotContains(t, s.Recall(`{"id":3}`), "case-1")
	assert.NotContains(t, s.Recall(`{"id":4}`), "tulip")
	assert.Regexp(t, `Never close "x"`, shownText(s.fit()))
}

func TestRedactingNumbersDoesNotHideAQuoteFromErase(t *testing.T) {
	digits := regexp.MustCompile(`\d{3}`)
	s := afterUses(t, cm.Config{Redact: func(text string) string { return digits.ReplaceAllString(text, "#") }}, reading("sky.go"), editing("sky.go", "Done."))
	require.Contains(t, shownText(s.call("recall", `{"id":4}`, s.Recall(`{"id":4}`))), "msg:004 assistant: edit")
	require.NoError(t, s.Erase(4))
	assert.NotContains(t, shownText(s.fit()), "sunshine")
}

func TestErasureFindsAnEditThatAStoredAnswerShowsApplied(t *testing.T) {
	s := afterUses(t, cm.Config{}, reading("sky.go"), editing("sky.go", "Done."))
	stored := markup.Recalled.Wrap("msg:003 tool read(sky.go), with the edits +msg:004 applied: return sunshine\n")
	require.Contains(t, shownText(s.call("recall", `{"query":"sky.go"}`, stored)), "return sunshine")
	require.NoError(t, s.Erase(4))
	assert.NotContains(t, shownText(s.fit()), "sunshine")
}
