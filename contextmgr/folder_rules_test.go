package contextmgr_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

func TestAFoldersRulesOutlastTheResultThatBroughtThem(t *testing.T) {
	const rule = "Files here are generated."
	file := wordy("generated", 900)
	wrapped, err := json.Marshal(map[string]string{"output": file + "\n--- Context from: /srv/sub/GEMINI.md ---\n" + rule})
	require.NoError(t, err)
	for _, result := range []string{
		file + "\n<system-reminder>\nInstructions from: /srv/sub/AGENTS.md\n" + rule + "\n</system-reminder>",
		file + "\n<system-reminder>\nContents of /srv/sub/CLAUDE.md:\n\n" + rule + "\n</system-reminder>",
		string(wrapped),
	} {
		s := newScene(t, cm.Config{Budget: 4000}, cm.User("Review the tree."))
		s.call("read", `{"path":"sub/a.go"}`, result)
		s.call("read", `{"path":"sub/a.go"}`, result)
		text := s.readOn()
		assert.Equal(t, 1, strings.Count(text, rule))
		assert.Less(t, strings.Count(text, "generated"), 10, "the file itself is masked")
		for _, m := range s.Peek().Messages {
			if strings.Contains(m.Text(), rule) {
				assert.Equal(t, cm.RoleTool, m.Role, "a result's text gains no authority")
			}
		}
	}
}

func TestFoldersRulesTakeNoMoreThanTheBriefMay(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000}, cm.User("Review the tree."))
	for i := range 20 {
		s.call("read", fmt.Sprintf(`{"path":"sub%d/a.go"}`, i), fmt.Sprintf("package a\nInstructions from: sub%d/AGENTS.md\n%s", i, wordy("rule", 300)))
	}
	text := s.readOn()
	assert.Contains(t, text, "Instructions from: sub19/AGENTS.md\nrule")
	assert.LessOrEqual(t, strings.Count(text, "AGENTS.md\nrule"), 4)
}

func TestAFullBriefLeavesRoomForAFoldersRules(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000}, cm.User(wordy("Review", 1300)))
	s.call("read", `{"path":"sub/a.go"}`, "package a\nInstructions from: sub/AGENTS.md\n"+wordy("rule", 200))
	assert.Contains(t, s.readOn(), "Instructions from: sub/AGENTS.md\nrule")
}
