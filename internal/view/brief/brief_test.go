package brief

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHarnessIsToldFromTheUser(t *testing.T) {
	for text, own := range map[string]bool{
		"<system-reminder>Your list is empty.</system-reminder>\n":        false,
		"<skill name=\"tidy\">Tidy up.</skill>":                           false,
		"<environment_context><cwd>/srv</cwd></environment_context>":      false,
		"[Request interrupted by user]":                                   false,
		"# AGENTS.md instructions for /srv\nUse tabs.":                    false,
		"<issue>Fix the rounding.</issue>":                                true,
		"[System design] Draw it.":                                        true,
		"<task>Fix the rounding.</task>":                                  true,
		"<system-reminder>Plan first.</system-reminder>Fix the rounding.": true,
		"[9:00] Ada: fix the rounding":                                    true,
	} {
		assert.Equal(t, own, IsOwn(text), text)
	}
}

func TestAnAnswerNeedsItsQuestion(t *testing.T) {
	assert.True(t, IsAnswer("Yes, go ahead", "I could drop the table."))
	assert.True(t, IsAnswer("The blue one", "Which shall I order?"))
	assert.False(t, IsAnswer("And waves?", "The moon pulls the sea."))
	assert.False(t, IsAnswer("No, never touch the migrations.", "Shall I?"))
	assert.False(t, IsAnswer("Note the time of each run.", ""))
}
