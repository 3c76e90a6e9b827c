package recall

import (
	"regexp"
	"strings"
)

var (
	diffHeading = regexp.MustCompile(`^diff --git \S+ b/(\S+)`)
	foundLine   = regexp.MustCompile(`^([^\s:+-][^\s:]*?\.\w+)(?:[:-]\d+[:-]|:)`)
)

// Section returns what a diff or a search of many files shows of the wanted ones.
func Section(output string, wanted func(file string) bool) string {
	var section strings.Builder
	inDiff, last := false, ""
	for line := range strings.Lines(output) {
		if heading := diffHeading.FindStringSubmatch(line); heading != nil {
			inDiff = wanted(heading[1])
		}
		if inDiff {
			section.WriteString(line)
		} else if found := foundLine.FindStringSubmatch(line); found != nil && wanted(found[1]) {
			if found[1] != last {
				last = found[1]
				section.WriteString(last + "\n")
			}
			section.WriteString(line[len(last)+1:])
		}
	}
	return section.String()
}
