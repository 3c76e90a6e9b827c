package search

import (
	"cmp"
	"math"
	"slices"
)

// RowHit is a row that holds so many of a query's terms.
type RowHit struct {
	Row, Terms int
	rarity     float64
}

// Rows returns the rows that match: first those with the most of the query's terms, then
// those with the rarest, and else in their order. A term that every row has, such as
// a field's name, makes a match only if the query has no other kind.
func Rows(rows []string, query string) (hits []RowHit) {
	holders := map[string][]int{}
	wanted := queryTerms(query)
	for _, term := range wanted {
		holders[term] = nil
	}
	for i, row := range rows {
		terms(row, func(term string, _ int) {
			if list, ok := holders[term]; ok && (list == nil || list[len(list)-1] != i) {
				holders[term] = append(list, i)
			}
		})
	}
	hits = make([]RowHit, len(rows))
	for _, term := range wanted {
		rarity := math.Log(float64(len(rows)) / float64(len(holders[term])))
		for _, i := range holders[term] {
			hits[i] = RowHit{i, hits[i].Terms + 1, hits[i].rarity + rarity}
		}
	}
	telling := slices.ContainsFunc(wanted, func(term string) bool { return len(holders[term]) < len(rows) })
	hits = slices.DeleteFunc(hits, func(h RowHit) bool { return h.Terms == 0 || telling && h.rarity == 0 })
	slices.SortFunc(hits, func(a, b RowHit) int { return cmp.Or(b.Terms-a.Terms, cmp.Compare(b.rarity, a.rarity), a.Row-b.Row) })
	return hits
}
