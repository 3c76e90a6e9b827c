package search

import (
	"cmp"
	"slices"
)

// Standing is what a place in an order is worth, from 1 for the first down. It falls
// slowly, so that a document which two orders hold passes one that only leads in one.
func Standing(place int) float64 { return 1 / (1 + float64(place)/4) }

// Merge joins the hits, best first, with another order of documents.
func Merge(hits []Hit, other []int) []Hit {
	if len(other) == 0 {
		return hits
	}
	merged := slices.Clone(hits)
	for place := range merged {
		merged[place].Score = Standing(place)
	}
	for place, document := range other {
		i := slices.IndexFunc(merged, func(h Hit) bool { return h.Document == document })
		if i < 0 {
			i, merged = len(merged), append(merged, Hit{Document: document})
		}
		merged[i].Score += Standing(place)
	}
	slices.SortStableFunc(merged, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return merged
}
