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

// largest returns the greatest size in bytes, up to most, at which a text is within limit.
// It searches upwards, so that its cost follows the size of the answer and not that of
// the text, and stops within 3% of the best.
func largest(text func(size int) string, most, limit int, tok contextmgr.Tokenizer) int {
	if limit <= 0 {
		return 0
	}
	within, over := 0, min(limit, most)
	for tok.Count(text(over)) <= limit {
		if over == most {
			return most
		}
		within, over = over, min(2*over, most)
	}
	for over-within > 1+within/32 {
		if middle := (within + over) / 2; tok.Count(text(middle)) <= limit {
			within = middle
		} else {
			over = middle
		}
	}
	return within
}

// longest returns as much of one end of text as is within limit.
func longest(end func(text string, size int) string, text string, limit int, tok contextmgr.Tokenizer) string {
	return end(text, largest(func(size int) string { return end(text, size) }, len(text), limit, tok))
}

func fits(text string, limit int, tok contextmgr.Tokenizer) bool {
	return limit < 0 || longest(clip.Head, text, limit, tok) == text
}

// excerpt keeps the start of text, and half as much of its end.
func excerpt(text string, limit int, tok contextmgr.Tokenizer) string {
	if fits(text, limit, tok) {
		return text
	}
	head := longest(clip.Head, text, limit-limit/3, tok)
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
