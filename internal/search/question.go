package search

import (
	"strings"
	"unicode/utf8"
)

// Questions returns the sentences of text that ask something.
func Questions(text string) string {
	var asked strings.Builder
	start := 0
	for i, r := range text {
		end := i + utf8.RuneLen(r)
		spaced := end >= len(text) || strings.IndexByte(" \t\r\n\"')", text[end]) >= 0
		switch {
		case r == '?' && spaced || r == '？' || r == '؟':
			asked.WriteString(text[start:end])
			start = end
		case (r == '.' || r == '!') && spaced || r == '\n' || r == '。' || r == '！':
			start = end
		}
	}
	return asked.String()
}
