package summarize

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/gist"
)

// Here a limit is in tokens, is kept only roughly, and is none if negative.

func fits(text string, limit int, tok contextmgr.Tokenizer) bool {
	return limit < 0 || longestPrefix(text, limit, tok) == text
}

// excerpt keeps the start of text, and half as much of its end.
func excerpt(text string, limit int, tok contextmgr.Tokenizer) string {
	if fits(text, limit, tok) {
		return text
	}
	head := longestPrefix(text, limit-limit/3, tok)
	rest := text[len(head):]
	tail := longest(clip.Tail, rest, limit/3, tok)
	middle := rest[:len(rest)-len(tail)]
	note := fmt.Sprintf(" [%d characters omitted] ", utf8.RuneCountInString(middle))
	if len(middle) <= len(note) {
		return text
	}
	return head + note + tail
}

// skimResult keeps the telling lines of a tool's output. Prose and data, whose
// lines are too long to be chosen from, are excerpted.
func skimResult(output string, limit int, tok contextmgr.Tokenizer) string {
	const longLine, bytesPerToken = 200, 4
	if fits(output, limit, tok) {
		return output
	}
	printed := strings.TrimSpace(gist.Unwrap(output))
	lines := strings.Count(printed, "\n") + 1
	if lines == 1 || len(printed)/lines > longLine || fits(printed, limit, tok) {
		return excerpt(printed, limit, tok)
	}
	for size := limit * bytesPerToken; ; size = size * 3 / 4 {
		if telling := strings.Join(gist.Lines(printed, size), "\n"); size <= limit || fits(telling, limit, tok) {
			return fmt.Sprintf("[from %d lines, the rest omitted]\n%s", lines, telling)
		}
	}
}

// skimArguments shares the limit among a call's arguments, the shortest first, so
// that a file's text does not crowd out its path.
func skimArguments(arguments string, limit int, tok contextmgr.Tokenizer) string {
	const label, leastShare = "(shortened) ", 8
	whole := excerpt(arguments, limit, tok)
	if whole == arguments {
		return arguments
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &fields) != nil || len(fields) == 0 || len(fields)*leastShare > limit {
		return label + whole
	}
	names := slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(len(fields[a])-len(fields[b]), strings.Compare(a, b))
	})
	shown := make([]string, len(names))
	for i, name := range names {
		// No more than half of what is left, unless it is the last.
		shown[i] = excerpt(name+"="+string(fields[name]), max(leastShare, limit/min(2, len(names)-i)), tok)
		limit -= tok.Count(shown[i])
	}
	return label + strings.Join(shown, " ")
}
