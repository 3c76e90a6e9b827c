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
const mostNamed = 6

// lookLine says what was read, or where a search led. It is empty if that is not news.
func (w *writer) lookLine(d *deed) string {
	isKnown := func(file string) bool { return strings.Contains(w.listed, file) || strings.Contains(w.Text, file) }
	line := "- " + d.name + " (" + markup.Name(d.answer) + ")"
	switch files := slices.DeleteFunc(slices.Clone(d.namedFiles()), isKnown); {
	case len(files) > 0 && len(files) == len(d.named) && len(files) <= mostNamed:
		line += " named: " + strings.Join(files, ", ")
	case len(files) > 0:
		line += " named, among others: " + strings.Join(files[:min(len(files), mostNamed)], ", ")
	case d.search || !w.Hidden(d.answer) || isKnown(d.name):
		return ""
	case !d.file && len(d.output) <= answerStart:
		line = d.line(0) // it may have changed something after all
	}
	w.listed += line
	return line
}

// namedFiles returns the files that a search or a report named, the most often first.
func (d *deed) namedFiles() []string {
	if d.named != nil || d.file {
		return d.named
	}
	d.named = []string{}
	times := map[string]int{}
	for line := range strings.Lines(gist.Unwrap(clip.Head(d.output, longestText))) {
		// What follows the place of a match is source code.
		if match := matchPlace.FindStringSubmatch(clip.Head(line, longestAddress)); match != nil {
			line = match[1]
		}
		for _, token := range tokens(line) {
			if isAddress(token) && !strings.Contains(token, "://") {
				if times[token]++; times[token] == 1 {
					d.named = append(d.named, token)
				}
			}
		}
	}
	slices.SortStableFunc(d.named, func(a, b string) int { return times[b] - times[a] })
	d.named = slices.Clone(d.named[:min(len(d.named), 4*mostNamed)])
	return d.named
}

var matchPlace = regexp.MustCompile(`^(\S+?\.[a-z]+)(?::|-\d+-)`)
