package record

import (
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// mostNamed is how many files are listed of those that a search or a report named.
const mostNamed = 12

// lookLine says what was read, or where a search led. It is empty if that is not news.
func (w *writer) lookLine(d *deed) string {
	var files []string
	for _, file := range d.namedFiles() {
		if len(files) < mostNamed && !w.says(file) {
			files = append(files, file)
		}
	}
	line := "- " + d.name + " (" + markup.Name(d.answer) + ")"
	switch {
	case files != nil && len(files) == len(d.named):
		return line + " named: " + strings.Join(files, ", ")
	case files != nil:
		return line + " named, among others: " + strings.Join(files, ", ")
	case d.search || !w.Hidden(d.answer) || w.says(d.name):
		return ""
	case d.files == nil && len(d.output) <= answerStart:
		return d.line(0) // it may have changed something after all
	}
	return line
}

var matchPlace = regexp.MustCompile(`^(\S+?\.[a-z]+)(?::|-\d+-)`)

// namedFiles returns the files that a search or a report named, the most often first.
func (d *deed) namedFiles() []string {
	if d.named != nil || d.files != nil {
		return d.named
	}
	var files []string
	times := map[string]int{}
	for line := range strings.Lines(gist.Unwrap(clip.Head(d.output, longestText))) {
		// What follows the place of a match is source code.
		if match := matchPlace.FindStringSubmatch(clip.Head(line, longestAddress)); match != nil {
			line = match[1]
		}
		for _, token := range tokens(line) {
			if times[token]++; times[token] == 1 && isAddress(token) && !strings.Contains(token, "://") {
				files = append(files, token)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return times[b] - times[a] })
	d.named = []string{}
	for _, file := range files[:min(len(files), 4*mostNamed)] {
		// One search may give a file by its whole path and by a part of it.
		if !slices.ContainsFunc(files, func(other string) bool { return strings.HasSuffix(other, "/"+file) }) {
			d.named = append(d.named, file)
		}
	}
	return d.named
}
