package search

import (
	"slices"

	"github.com/winnow/winnow/internal/view/clip"
)

// Excerpt returns the stretch of text, of about size bytes, that holds the most
// different terms of the query.
func Excerpt(text, query string, size int) string {
	if len(text) <= size {
		return text
	}
	type match struct{ term, at int }
	var matches []match
	wanted := queryTerms(query)
	terms(text, func(term string, at int) {
		if i := slices.Index(wanted, term); i >= 0 {
			matches = append(matches, match{i, at})
		}
	})
	start, best := 0, 0
	inWindow := map[int]int{}
	for first, last := 0, 0; last < len(matches); last++ {
		inWindow[matches[last].term]++
		for ; matches[last].at-matches[first].at > size/2; first++ {
			inWindow[matches[first].term]--
			if inWindow[matches[first].term] == 0 {
				delete(inWindow, matches[first].term)
			}
		}
		if len(inWindow) > best {
			start, best = matches[first].at, len(inWindow)
		}
	}
	start = len(clip.Head(text, max(0, min(start-size/4, len(text)-size))))
	excerpt := clip.Head(text[start:], size)
	if start+len(excerpt) < len(text) {
		excerpt += "…"
	}
	if start > 0 {
		excerpt = "…" + excerpt
	}
	return excerpt
}
