package contextmgr_test

import (
	"encoding/json"
	"fmt"
	"regexp"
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

func patching(lines string) toolUse {
	return toolUse{"apply_patch", `{"input":` + asJSON("*** Begin Patch\n"+lines+"*** End Patch\n") + `}`, "Done."}
}

func editing(file, result string) toolUse {
	return toolUse{"edit", `{"path":` + asJSON(file) + `,"old":"clouds","new":"sunshine"}`, result}
}

const skyText = "func Forecast() int {\n\treturn clouds\n}\n"

func reading(file string) toolUse { return toolUse{"read", `{"path":` + asJSON(file) + `}`, skyText} }

func TestRecallMakesNoEditThatMayNotHaveBeenMadeThere(t *testing.T) {
	changed, doubted := markup.ChangedSince("sky.go", 4), markup.MayHaveChanged(4)
	for name, c := range map[string]struct {
		uses    []toolUse
		warning string
	}{
		"rejected":         {[]toolUse{reading("sky.go"), editing("sky.go", "The user rejected this edit.")}, ""},
		"not found":        {[]toolUse{reading("sky.go"), editing("sky.go", "Could not find the exact text in sky.go.")}, ""},
		"dry run":          {[]toolUse{reading("sky.go"), {"edit", `{"path":"sky.go","old":"clouds","new":"sunshine","dryRun":true}`, "A diff."}}, changed},
		"another folder":   {[]toolUse{reading("cmd/sky.go"), editing("sky.go", "Done.")}, doubted},
		"the folder above": {[]toolUse{reading("sky.go"), editing("../sky.go", "Done.")}, doubted},
		"one of two":       {[]toolUse{reading("/a/cmd/sky.go"), editing("sky.go", "Done."), {"read", `{"path":"/a/sky.go"}`, "package a"}}, doubted},
		"a diff":           {[]toolUse{{"shell", `{"cmd":"git diff"}`, "diff --git a/sky.go b/sky.go\n@@ -1 +1 @@\n-\treturn clouds\n"}, editing("sky.go", "Done.")}, changed},
		"a test's output":  {[]toolUse{{"shell", `{"cmd":"make"}`, "sky.go:3: cannot return clouds\n"}, editing("sky.go", "Done.")}, changed},
		"two files":        {[]toolUse{{"shell", `{"cmd":"head a/sky.go a/sea.go"}`, skyText}, editing("a/sky.go", "Done.")}, markup.ChangedSince("a file of these", 4)},
		"part of a line":   {[]toolUse{reading("sky.go"), patching("*** Update File: sky.go\n@@\n-clouds\n+sunshine\n")}, changed},
		"another function": {[]toolUse{reading("sky.go"), patching("*** Update File: sky.go\n@@ func Other\n-\treturn clouds\n+\treturn sunshine\n")}, changed},
		"deleted":          {[]toolUse{reading("sky.go"), patching("*** Delete File: sky.go\n*** Add File: sea.go\n+package sea\n")}, changed},
		"moved":            {[]toolUse{reading("sky.go"), patching("*** Update File: sky.go\n*** Move to: sea.go\n@@\n-a\n+b\n")}, changed},
		"a command":        {[]toolUse{reading("sky.go"), {"shell", `{"cmd":"sed -i s/a/b/ sky.go; make"}`, ""}}, doubted},
	} {
		t.Run(name, func(t *testing.T) {
			_, quote, _ := strings.Cut(afterUses(t, cm.Config{}, c.uses...).Recall(`{"query":"sky.go"}`), "\nmsg:003 ")
			label, _, _ := strings.Cut(quote, "\n")
			assert.Contains(t, quote, "return clouds")
			assert.Contains(t, label, c.warning)
			assert.Equal(t, c.warning != "", strings.Contains(label, "msg:004"), label)
		})
	}
}

func TestRecallMakesAnEditHoweverTheFileIsSpelt(t *testing.T) {
	for _, file := range []string{"app/(auth)/sky.go", `C:\src\sky.go`, "./sky.go"} {
		s := afterUses(t, cm.Config{}, reading(file), editing(file, "Done."))
		assert.Contains(t, s.Recall(`{"query":`+asJSON(file)+`}`), "\treturn sunshine\n", file)
	}
	s := afterUses(t, cm.Config{}, toolUse{"read", `{"path":"sky.go"}`, "before\r\nclouds\r\nafter\r\n"}, patching("*** Update File: sky.go\n@@\n before\n-clouds\n+sun\n+shine\n"))
	assert.Contains(t, s.Recall(`{"query":"sky.go"}`), "before\r\nsun\r\nshine\r\nafter")
}

func TestRecallSaysThatACallFailed(t *testing.T) {
	s := afterUses(t, cm.Config{}, toolUse{"write", `{"path":"sky.go","content":"sunshine"}`, "Permission denied."}, editing("sea.go", "Done."))
	assert.Contains(t, s.Recall(`{"id":2}`), markup.FailedCall)
	assert.NotContains(t, s.Recall(`{"id":4}`), markup.FailedCall)
}

func TestRecallKeepsNumbersThatAreData(t *testing.T) {
	const table = "1\tAda Lovelace\n2\tBen Franklin\n3\tCy Twombly\n4\tDee Dee"
	guests := toolUse{"read", `{"path":"guests.tsv"}`, table}
	assert.Contains(t, afterUses(t, cm.Config{}, guests).Recall(`{"query":"guests.tsv"}`), table)
	numbered := toolUse{"read", `{"path":"sky.go"}`, "1\tpackage sky\n2\t\n3\tvar a int\n4\tvar b int\n"}
	assert.Contains(t, afterUses(t, cm.Config{}, guests, numbered).Recall(`{"query":"sky.go"}`), "package sky\n\nvar a int\n", "this tool numbers every file")

	for _, text := range []string{"1.2.3", "4096\n8192"} {
		s := afterUses(t, cm.Config{}, toolUse{"read", `{"path":"sizes.txt"}`, text})
		assert.Contains(t, s.Recall(`{"query":"sizes.txt"}`), text)
	}
}

func TestRecallFindsTheResultsOfAWideStep(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 40_000}, cm.User("Fix the forecast."))
	step := []cm.Message{cm.Assistant("")}
	for i := range 100 {
		step[0].Parts = append(step[0].Parts, cm.ToolCall(strconv.Itoa(i), "read", fmt.Sprintf(`{"path":"sky%d.go"}`, i)))
		step = append(step, cm.ToolResult(strconv.Itoa(i), skyText))
	}
	s.add(step...)
	s.call("edit", editing("sky99.go", "")[1], "Done.")
	assert.Contains(t, s.Recall(`{"query":"sky99.go"}`), "\treturn sunshine\n")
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
	assert.Contains(t, s.Recall(`{"query":"sky.go"}`), "v600;")
}

func TestEditsThatMultiplyATextDoNotExhaustMemory(t *testing.T) {
	uses := []toolUse{reading("sky.go")}
	for range 5 {
		uses = append(uses, toolUse{"edit", `{"path":"sky.go","old":"clouds","new":"` + strings.Repeat("clouds", 1000) + `","replace_all":true}`, "Done."})
	}
	assert.Contains(t, afterUses(t, cm.Config{}, uses...).Recall(`{"query":"sky.go"}`), "clouds")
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
	require.Contains(t, shownText(s.call("recall", `{"query":"sky.go"}`, s.Recall(`{"query":"sky.go"}`))), "sunshine")
	require.NoError(t, s.Erase(4))
	assert.NotContains(t, shownText(s.fit()), "sunshine")
}

func TestAnEditWhoseOutcomeWasErasedIsNotMade(t *testing.T) {
	s := afterUses(t, cm.Config{}, reading("sky.go"), editing("sky.go", "Error: the file is locked"))
	require.NoError(t, s.Erase(5))
	assert.Contains(t, s.Recall(`{"query":"sky.go"}`), markup.MayHaveChanged(4)+" (3 lines): "+skyText)
}
