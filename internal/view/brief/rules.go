package brief

import (
	"regexp"
	"strings"
)

var rulesHeading = regexp.MustCompile(`^\W*(?:Instructions from|Context from|Contents of):? .*\b(?:AGENTS|CLAUDE|GEMINI|QWEN|CONTEXT)(?:\.\w+)?\.md\b`)

// MayHoldRules is a quick test of a tool's result, which may still be escaped as JSON.
func MayHoldRules(result string) bool {
	return strings.Contains(result, ".md") && (strings.Contains(result, " from: ") || strings.Contains(result, "Contents of "))
}

// Rules returns the end of a tool's output, if a harness has added there the rules of
// the folder that the tool touched.
func Rules(output string) string {
	at := 0
	for line := range strings.Lines(output) {
		if strings.Contains(line, ".md") && rulesHeading.MatchString(line) {
			return strings.TrimSuffix(strings.TrimSpace(output[at:]), "</system-reminder>")
		}
		at += len(line)
	}
	return ""
}
