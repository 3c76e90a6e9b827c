// Package search ranks the messages of a conversation against a query, with
// BM25 and some weight for neighbouring turns.
package search

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
)

// BM25's constants.
const (
	saturation  = 1.2
	lengthBonus = 0.5
)

// faint is the share of the best score below which a document is not related.
const faint = 0.15

// lent is the share of a match's score that goes to each document around it. An answer often
// shares no word with the question that it follows, and talk stays on a topic for some turns.
var lent = [...]float64{0.07, 0.07, 0.07, 0.07, 0.25, 0.35, 1, 0.55, 0.35, 0.07, 0.07, 0.07, 0.07}

// Index holds documents in the order that they were written.
type Index struct {
	postings map[string]*postings
	lengths  []int32
	total    int
}

// postings lists a term's occurrences, each as a varint of the distance from the
// document of the one before. That takes about a byte, where a struct takes eight.
type postings struct {
	gaps            []byte
	last, documents int32
}

func (p *postings) add(document int32) {
	if document != p.last || p.documents == 0 {
		p.documents++
	}
	p.gaps, p.last = binary.AppendUvarint(p.gaps, uint64(document-p.last)), document
}

// each calls visit with each document and how often it has the term.
func (p *postings) each(visit func(document, count int)) {
	document, count := 0, 0
	for gaps := p.gaps; len(gaps) > 0; count++ {
		gap, n := binary.Uvarint(gaps)
		gaps = gaps[n:]
		if gap > 0 && count > 0 {
			visit(document, count)
			count = 0
		}
		document += int(gap)
	}
	visit(document, count)
}

// Hit is a document that matches.
type Hit struct {
	Document int

	// Score includes what the neighbours lend, and Own does not.
	Score, Own float64
}

// NewIndex returns an empty Index.
func NewIndex() *Index { return &Index{postings: map[string]*postings{}} }

// Len returns the number of documents.
func (x *Index) Len() int { return len(x.lengths) }

// Add appends a document.
func (x *Index) Add(text string) {
	document, length := int32(len(x.lengths)), int32(0)
	terms(text, func(term string, _ int) {
		length++
		list := x.postings[term]
		if list == nil {
			list = &postings{}
			x.postings[strings.Clone(term)] = list
		}
		list.add(document)
	})
	x.lengths, x.total = append(x.lengths, length), x.total+int(length)
}

// Search returns the documents that match, best first. A word of the query also finds
// the words that start with it.
func (x *Index) Search(query string) []Hit {
	own := x.score(x.expand(query))
	return ranked(own, own)
}

func ranked(scores, own map[int]float64) (hits []Hit) {
	for document, score := range scores {
		hits = append(hits, Hit{document, score, own[document]})
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), b.Document-a.Document) })
	return hits
}

// weigh returns the query's terms that the index holds, each with its rarity.
func (x *Index) weigh(query string) map[string]float64 {
	weights := map[string]float64{}
	for _, term := range queryTerms(query) {
		if list := x.postings[term]; list != nil {
			weights[term] = x.rarity(float64(list.documents))
		}
	}
	return weights
}

// expand adds to those, for half their rarity, the terms that a short query's words start.
func (x *Index) expand(query string) map[string]float64 {
	const shortestPrefix, mostPrefixes = 3, 4
	weights, words := x.weigh(query), strings.Fields(strings.ToLower(query))
	for _, word := range words {
		if word = strings.TrimRight(word, "*.,?"); len(word) < shortestPrefix || len(words) > mostPrefixes {
			continue
		}
		for term, list := range x.postings {
			if strings.HasPrefix(term, word) {
				weights[term] = max(weights[term], x.rarity(float64(list.documents))/2)
			}
		}
	}
	return weights
}

// Related is Search for a query taken from the last document. It adds the neighbours of a
// match, and leaves out that document and those that match only faintly. Coverage is about
// the share of the query, by rarity, that the best document holds.
func (x *Index) Related(query string) (hits []Hit, coverage float64) {
	weights, whole := x.weigh(query), 0.0
	for _, term := range queryTerms(query) {
		whole += weights[term]
	}
	own, scores := x.score(weights), map[int]float64{}
	delete(own, x.Len()-1)
	for _, matched := range slices.Sorted(maps.Keys(own)) {
		coverage = max(coverage, own[matched]/whole)
		for i, share := range lent {
			if document := matched - len(lent)/2 + i; document >= 0 && document < x.Len()-1 {
				scores[document] += share * own[matched]
			}
		}
	}
	hits = ranked(scores, own)
	return slices.DeleteFunc(hits, func(h Hit) bool { return h.Score < faint*hits[0].Score }), coverage
}

// mostTerms bounds the work for a query that is a whole pasted file.
const mostTerms = 256

func queryTerms(query string) []string {
	var distinct []string
	terms(query, func(term string, _ int) {
		if len(distinct) < mostTerms && !slices.Contains(distinct, term) {
			distinct = append(distinct, term)
		}
	})
	return distinct
}

func (x *Index) rarity(matches float64) float64 {
	return math.Log(1 + (float64(x.Len())-matches+0.5)/(matches+0.5))
}

// score returns the BM25 score of each document that holds any of the terms.
func (x *Index) score(weights map[string]float64) map[int]float64 {
	scores, average := map[int]float64{}, float64(x.total)/float64(max(1, x.Len()))
	// Sums of floats depend on their order.
	for _, term := range slices.Sorted(maps.Keys(weights)) {
		x.postings[term].each(func(document, occurrences int) {
			count, length := float64(occurrences), float64(x.lengths[document])/average
			scores[document] += weights[term] * count * (saturation + 1) / (count + saturation*(1-lengthBonus+lengthBonus*length))
		})
	}
	return scores
}
