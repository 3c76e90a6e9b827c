package recall

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	lineNumber   = regexp.MustCompile(`^ *(\d+)(?:→|\t|[:|] |[:|]?$)`)
	paddedNumber = regexp.MustCompile(`^(?: +\d+(?:\t|$)| *\d+→|0\d{4}\| ?)`)
)

// Unnumbered takes out the line numbers of a file as a tool shows it, and returns the
// first, or zero if it has none. They are a third of its tokens, and wrong after an
// edit. Unless numbers are expected, only forms that data does not have count.
func Unnumbered(text string, expected bool) (plain string, first int) {
	var rest strings.Builder
	lines, inOrder, last := 0, 0, -1
	for line := range strings.Lines(text) {
		lines++
		bare := strings.TrimRight(line, "\r\n")
		if match := lineNumber.FindStringSubmatch(bare); match != nil && (expected || paddedNumber.MatchString(bare)) {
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
	if first == 0 || inOrder < 2 || 2*inOrder < lines || strings.TrimSpace(rest.String()) == "" {
		return text, 0
	}
	return rest.String(), first
}
