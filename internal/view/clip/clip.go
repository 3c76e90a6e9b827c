// Package clip cuts the middle out of text that is too long.
package clip

import (
	"bytes"
	"encoding/json"
	"sort"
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
	head, tail := len(Head(s, keep-keep/3)), len(s)-keep/3
	for tail < len(s) && !utf8.RuneStart(s[tail]) {
		tail++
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
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// JSON is Text for a tool's arguments. Valid JSON stays valid, and an object
// stays an object: its longest strings are clipped or, where they are not what
// makes it long, all of it is clipped into one string.
func JSON(s string, keep int, marker Marker) string {
	if len(s) <= keep {
		return s
	}
	if !json.Valid([]byte(s)) {
		return Text(s, keep, marker)
	}
	short := clipStrings(s, keep, marker)
	// Names and markers are worth some room beyond what was asked for.
	if slack := 4 * len(marker(len(s))); len(short) > keep+keep/2+min(slack, 2*keep) {
		if whole := `{"clipped":` + quote(Text(s, keep, marker)) + `}`; len(whole) < len(short) {
			return whole
		}
	}
	return short
}

type span struct{ start, end int }

func clipStrings(s string, keep int, marker Marker) string {
	values := stringValues(s)
	// Every string gets the same allowance, so that short ones stay whole.
	allowance := sort.Search(keep+1, func(allowance int) bool {
		total := 0
		for _, v := range values {
			total += min(v.end-v.start, allowance+1)
		}
		return total > keep
	})
	var out strings.Builder
	at := 0
	for _, v := range values {
		var value string
		if v.end-v.start <= allowance || json.Unmarshal([]byte(s[v.start:v.end]), &value) != nil {
			continue
		}
		// The allowance is for the string as written, escapes included.
		if short := quote(Text(value, allowance*len(value)/(v.end-v.start), marker)); len(short) < v.end-v.start {
			out.WriteString(s[at:v.start])
			out.WriteString(short)
			at = v.end
		}
	}
	return out.String() + s[at:]
}

// stringValues returns the strings of valid JSON, quotes included, but no names.
func stringValues(s string) []span {
	var values []span
	for i := 0; i < len(s); i++ {
		if s[i] != '"' {
			continue
		}
		start := i
		for i++; s[i] != '"'; i++ {
			if s[i] == '\\' {
				i++
			}
		}
		if !strings.HasPrefix(strings.TrimLeft(s[i+1:], " \t\r\n"), ":") {
			values = append(values, span{start, i + 1})
		}
	}
	return values
}

func quote(s string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}
