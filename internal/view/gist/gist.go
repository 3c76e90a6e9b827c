// Package gist reads a tool's output as a colleague would skim it: did it fail,
// and which lines tell the most.
package gist

import (
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
)

const (
	// longestLine is how many bytes of a line are read and kept.
	longestLine = 200

	// endLines is how many lines are read at each end of a long output. Between them,
	// only so many that may tell of a fault are.
	endLines = 40
)

// How much a line tells.
const (
	nothing = iota
	plain
	outline
	verdict
	fault
)

var (
	lineNumber = regexp.MustCompile(`^\d+(?:→|\t|\| |[:-](?:\s|$))\s*`)
	faultLine  = regexp.MustCompile(`^(?:<tool_use_error>|(?:--- )?FAIL|(?i:error|fatal|panic)(?:\[\w+\])?:|[\w.]*(?:Error|Exception)\b.*:|E   |npm ERR|✗|✕|●)` +
		`|^\S+(?::\d+:\d+:|_test\.\w+:\d+:|\(\d+,\d+\):) \S|^(?i:expected|actual|got|want)\s*:|: (?:command not found|No such file|Permission denied)`)
	verdictLine = regexp.MustCompile(`^(?:ok\s|PASS$|(?i:success|done|tests?:))|\b\d+ (?:passed|failed|issues?|errors?|files? changed)\b`)
	outlineLine = regexp.MustCompile(`^(?:(?:export|pub|public|async|default) )*(?:package|func|function|def|fn|class|type|interface|struct) \S|^#{1,3} \w`)
	emptyLine   = regexp.MustCompile(`^(?://|/\*|\*|#|--\s|import\b|=== RUN|\?\s|(?:Wall time|Total output lines):|Finished in )` +
		`|(?i:copyright|licen[sc]e)|^[^\pL]*$|^</?[\w-]+>$`)
)

type line struct {
	text     string
	at, rank int
}

// Lines returns the lines of an output that tell the most, in their order and
// within about size bytes: errors and verdicts, or else an outline, or else how it
// starts and ends. A line that was cut ends in an ellipsis.
func Lines(output string, size int) []string {
	lines := rank(Unwrap(output))
	slices.SortStableFunc(lines, func(a, b line) int { return b.rank - a.rank })
	var chosen []line
	for _, l := range lines {
		if l.rank == nothing && len(chosen) > 0 || len(l.text) > size && len(chosen) > 0 {
			break
		}
		if !slices.ContainsFunc(chosen, func(other line) bool { return other.text == l.text }) {
			l.text = clip.Start(l.text, size)
			chosen, size = append(chosen, l), size-len(l.text)-1
		}
	}
	slices.SortFunc(chosen, func(a, b line) int { return a.at - b.at })
	texts := make([]string, len(chosen))
	for i, l := range chosen {
		texts[i] = l.text
	}
	return texts
}

func rank(output string) []line {
	all := strings.Split(output, "\n")
	var lines []line
	suspects := 0
	for at, text := range all {
		if at >= endLines && at < len(all)-endLines {
			if suspects == 2*endLines || !mayBeFault(clip.Head(text, longestLine)) {
				continue
			}
			suspects++
		}
		text = clip.Start(strings.TrimSpace(text), longestLine)
		// A numbered line is of a file that was read, whose errors are not events.
		number := lineNumber.FindString(text)
		l := line{clip.OneLine(text[len(number):]), at, plain}
		switch {
		case l.text == "":
			continue
		case number == "" && (faultLine.MatchString(text) || exitedBadly(text)):
			l.rank = fault
		case number == "" && verdictLine.MatchString(text):
			l.rank = verdict
		case outlineLine.MatchString(l.text):
			l.rank = outline
		case emptyLine.MatchString(l.text):
			l.rank = nothing
		}
		lines = append(lines, l)
	}
	// Among equals the first comes first, and then the last.
	if len(lines) > 2 {
		lines = slices.Insert(lines[:len(lines)-1], 1, lines[len(lines)-1])
	}
	return lines
}

func mayBeFault(line string) bool {
	return slices.ContainsFunc([]string{"FAIL", "rror", "panic", "fatal", "_test.", "E   "}, func(hint string) bool { return strings.Contains(line, hint) })
}
