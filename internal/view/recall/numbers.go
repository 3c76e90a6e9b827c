package recall

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	lineNumber   = regexp.MustCompile(`^ *(\d+)(?:→|\t|[:|] |[:|]?$)`)
	paddedNumber = regexp.MustCompile(`^ +(\d+)(?:\t|$)`)
)

// Unnumbered takes out the line numbers of a file as a tool shows it, and returns the
// first, or zero if it has none. They are a third of its tokens, and wrong after an
// edit. A command prints a file as it is, so there only padded numbers count.
func Unnumbered(text string, byCommand bool) (plain string, first int) {
	pattern := lineNumber
	if byCommand {
		pattern = paddedNumber
	}
	var rest strings.Builder
	lines, inOrder, last := 0, 0, -1
	for line := range strings.Lines(text) {
		lines++
		if match := pattern.FindStringSubmatch(strings.TrimRight(line, "\r\n")); match != nil {
			number, _ := strconv.Atoi(match[1])
			if last < 0 {
				first = number
			} else if number == last+1 {
				inOrder++
			} else {
				rest.WriteString("…\n")
			}
			line, last = line[len(match[0]):], number
		}
		rest.WriteString(line)
	}
	if first == 0 || inOrder < 2 || 2*inOrder < lines {
		return text, 0
	}
	return rest.String(), first
}
