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

// mostMatches are loaded for one query. Each load breaks the cache, so a spare tool
// costs less than a second try.
const mostMatches = 8

// Find returns the deferred tools that a query names, or else those that match it best,
// and tells the model of them, unless nothing matches. With doubtful, the query may be
// after a hidden message, so a loose match loads nothing.
func (b Box) Find(query string, deferred provider.Deferred, doubtful bool) (load []string, answer string) {
	chosen, others := b.named(query), []string(nil)
	if chosen == nil {
		matches, room := rank(b.Tools, query), b.room(loadPart)
		for i, m := range matches[:min(len(matches), mostMatches+mostMatches/2)] {
			size := len(deferred[m.name].Element.Raw())
			if i < mostMatches && (i == 0 || size <= room) && (!doubtful || matches[0].coverage > 0.5) {
				chosen, room = append(chosen, m.name), room-size
			} else if deferred.Has(m.name) {
				others = append(others, m.name)
			}
		}
	}
	load = slices.DeleteFunc(slices.Clone(chosen), func(name string) bool { return !deferred.Has(name) })
	say := func(label string, names []string) {
		if len(names) > 0 {
			answer += label + strings.Join(names, ", ") + ".\n"
		}
	}
	say("Tools now loaded, for you to call: ", load)
	say("Tools that were loaded already: ", slices.DeleteFunc(chosen, deferred.Has))
	say("Tools that you could load by name: ", others)
	return load, strings.TrimSpace(answer)
}

// named returns the tools whose names are in the query. A name that is an ordinary word,
// such as "search", counts only in a query of nothing but names.
func (b Box) named(query string) []string {
	words := map[string]bool{}
	for _, word := range strings.FieldsFunc(query, func(r rune) bool { return strings.ContainsRune(" \t\n,;\"'`()[]", r) }) {
		words[strings.TrimRight(word, ".:?")] = true
	}
	var names []string
	for _, f := range b.Tools {
		if words[f.Name] {
			names = append(names, f.Name)
		}
	}
	distinctive := func(name string) bool {
		return strings.ContainsAny(name, "_-.") || name[1:] != strings.ToLower(name[1:])
	}
	if len(names) == len(words) || slices.ContainsFunc(names, distinctive) {
		return names
	}
	return nil
}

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
