// Package clip cuts the middle out of text that is too long.
package clip

import (
	"strings"
	"unicode/utf8"
)

// Marker returns the text that stands for so many bytes cut.
type Marker func(cut int) string

// Text keeps at most keep bytes of s, from its two ends, with the marker between
// them. It splits no rune, and returns s if the result would be no shorter.
func Text(s string, keep int, marker Marker) string {
	if len(s) <= keep {
		return s
	}
	head, tail := len(Head(s, keep-keep/3)), len(s)-len(Tail(s, keep/3))
	// Where it costs little, whole lines are kept: half of one may mean the opposite.
	if i := strings.LastIndexByte(s[:head], '\n'); i >= 0 && head-i <= keep/8 {
		head = i + 1
	}
	if i := strings.IndexByte(s[tail:], '\n'); i >= 0 && i <= keep/8 {
		tail += i
	}
	if short := s[:head] + marker(tail-head) + s[tail:]; len(short) < len(s) {
		return short
	}
	return s
}

// Head returns at most the first n bytes of s, and splits no rune.
func Head(s string, n int) string {
	if n >= len(s) {
		return s
	}
	for end := n; end >= 0 && end > n-utf8.UTFMax; end-- {
		if utf8.RuneStart(s[end]) {
			return s[:end]
		}
	}
	return s[:n] // It is not UTF-8 here.
}

// Tail returns at most the last n bytes of s, and splits no rune.
func Tail(s string, n int) string {
	s = s[max(0, len(s)-n):]
	for skipped := 1; skipped < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); skipped++ {
		s = s[1:]
	}
	return s
}

// Start is Head, with an ellipsis if anything was cut.
func Start(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return Head(s, max(0, n)) + "…"
}

// OneLine returns the words of s with single spaces between them.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
