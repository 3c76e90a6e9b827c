package toolbox

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/search"
)

// BM25's constants, and what a synonym counts for beside the word itself.
const saturation, lengthBonus, synonymWeight = 3, 0.5, 0.7

// fields says what a term counts for in a tool's name, its description and its schema.
var fields = [...]float64{3, 1, 0.3}

// mostTerms of a query are read.
const mostTerms = 32

type match struct {
	name     string
	score    float64
	coverage float64 // the share of the query's own terms that the tool has
}

// rank returns the tools that match the query, best first, by BM25F. Each term scores
// once for a tool, as itself or as its best synonym.
func rank(tools []provider.Function, query string) []match {
	index, matches := indexOf(tools), make([]match, len(tools))
	asked := search.Terms(spelledOut(query))
	asked = slices.Compact(slices.Sorted(slices.Values(asked[:min(len(asked), mostTerms)])))
	for _, term := range asked {
		best := map[int]float64{}
		for _, other := range append([]string{term}, synonyms()[term]...) {
			held := float64(len(index[other]))
			weight := math.Log(1 + (float64(len(tools))-held+0.5)/(held+0.5))
			if other != term {
				weight *= synonymWeight
			}
			for tool, count := range index[other] {
				best[tool] = max(best[tool], weight*count/(count+saturation))
			}
		}
		for tool, score := range best {
			matches[tool].name = tools[tool].Name
			matches[tool].score += score
		}
		for tool := range index[term] {
			matches[tool].coverage += 1 / float64(len(asked))
		}
	}
	slices.SortStableFunc(matches, func(m, n match) int { return cmp.Compare(n.score, m.score) })
	return slices.DeleteFunc(matches, func(m match) bool { return m.score == 0 })
}

// indexOf returns, for each term, how much of it each tool has.
func indexOf(tools []provider.Function) map[string]map[int]float64 {
	terms, mean := make([][len(fields)][]string, len(tools)), [len(fields)]float64{}
	for i, f := range tools {
		for j, text := range [...]string{f.Name, f.Description, strings.Join(appendWords(nil, f.Schema), " ")} {
			terms[i][j] = search.Terms(text)
			mean[j] += float64(len(terms[i][j])) / float64(len(tools))
		}
	}
	index := map[string]map[int]float64{}
	for i := range tools {
		for j, field := range terms[i] {
			for _, term := range field {
				if index[term] == nil {
					index[term] = map[int]float64{}
				}
				index[term][i] += fields[j] / (1 - lengthBonus + lengthBonus*float64(len(field))/mean[j])
			}
		}
	}
	return index
}

// appendWords adds what a schema says of its own: the names of its properties, its
// descriptions and its choices.
func appendWords(words []string, v rawjson.Value) []string {
	for name := range v.Get("properties").Members() {
		words = append(words, name)
	}
	for key, member := range v.Members() {
		if key != "required" && (key != "type" || member.Kind() == rawjson.Object) {
			words = appendWords(words, member)
		}
	}
	for _, element := range v.Elements() {
		words = appendWords(words, element)
	}
	return append(words, v.Str())
}
