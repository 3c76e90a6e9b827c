package search

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
)

// Excerpt returns the stretch of text, of about size bytes, that holds the most
// different terms of the query.
func Excerpt(text, query string, size int) string {
	if len(text) <= size {
		return text
	}
	wanted, start, best := queryTerms(query), 0, 0
	recent := map[string]int{} // where each term last stood, if that was near
	terms(text, func(term string, at int) {
		if slices.Contains(wanted, term) {
			recent[term] = at
			if maps.DeleteFunc(recent, func(_ string, last int) bool { return at-last > size/2 }); len(recent) > best {
				start, best = slices.Min(slices.Collect(maps.Values(recent))), len(recent)
			}
		}
	})
	if start = len(clip.Head(text, max(0, min(start-size/4, len(text)-size)))); start > 0 {
		return "…" + clip.Start(text[start:], size)
	}
	return clip.Start(text, size)
}

// A sentence ends at a stop with no letter after it, so that v1.2 is within one.
var sentence = regexp.MustCompile(`(?:[^.!?\n。！？؟]|[.!?]+[^\s"').!?])*(?:[.!?]+|[\n。！？؟]|$)`)

// Questions returns the sentences of text that ask something.
func Questions(text string) string {
	var asked strings.Builder
	for line := range strings.Lines(text) {
		if !strings.ContainsAny(line, "?？؟") {
			continue
		}
		for _, s := range sentence.FindAllString(line, -1) {
			if strings.TrimRight(s, "?？؟") != s {
				asked.WriteString(s)
			}
		}
	}
	return asked.String()
}
