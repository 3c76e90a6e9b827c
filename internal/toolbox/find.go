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
const mostMatches = 5

// Found is what a query asks for.
type Found struct {
	// Load is to be loaded. Ready matches too, but is whole already.
	Load, Ready []string

	// Others may be what was meant, and are only named.
	Others []string
}

// Find returns the tools that a query names, or else those that match it best. With
// doubtful, the query may be after a hidden message, so a loose match loads nothing.
func (b Box) Find(query string, deferred provider.Deferred, doubtful bool) (found Found) {
	add := func(name string) {
		if name = strings.Clone(name); deferred.Has(name) {
			found.Load = append(found.Load, name)
		} else {
			found.Ready = append(found.Ready, name)
		}
	}
	if names := b.named(query); names != nil {
		for _, name := range names {
			add(name)
		}
		return found
	}
	matches, room := b.rank(query), b.room(loadPart)
	for i, m := range matches[:min(len(matches), 2*mostMatches)] {
		size := len(deferred[m.name].Element.Raw())
		switch {
		case i < mostMatches && (i == 0 || size <= room) && (!doubtful || matches[0].coverage > 0.5):
			room -= size
			add(m.name)
		case deferred.Has(m.name):
			found.Others = append(found.Others, m.name)
		}
	}
	return found
}

// Answer tells the model what was found, or is empty if nothing was.
func (f Found) Answer() string {
	var lines []string
	say := func(label string, names []string) {
		if names != nil {
			lines = append(lines, label+strings.Join(names, ", ")+".")
		}
	}
	say("Tools now loaded, for you to call: ", f.Load)
	say("Tools that were loaded already: ", f.Ready)
	say("Tools that you could load by name: ", f.Others)
	return strings.Join(lines, "\n")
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

type match struct {
	name     string
	score    float64
	coverage float64 // the share of the query's terms that the tool has
}

// fields are a tool's name, its description and its schema: what a term counts for in each.
var fields = [...]float64{3, 1, 0.3}

// rank returns the tools that share a term with the query, best first, by BM25F.
func (b Box) rank(query string) (matches []match) {
	const saturation, lengthBonus = 1.2, 0.5
	asked := slices.Compact(slices.Sorted(slices.Values(search.Terms(query))))
	terms, mean := make([][len(fields)][]string, len(b.Tools)), [len(fields)]float64{}
	for i, f := range b.Tools {
		for j, text := range [...]string{f.Name, f.Description, strings.Join(appendWords(nil, f.Schema), " ")} {
			terms[i][j] = search.Terms(text)
			mean[j] += float64(len(terms[i][j])) / float64(len(b.Tools))
		}
	}
	counts, holders := make([]map[int]float64, len(b.Tools)), make([]float64, len(asked))
	for i := range b.Tools {
		counts[i] = map[int]float64{}
		for j, field := range terms[i] {
			for _, term := range field {
				if at, ok := slices.BinarySearch(asked, term); ok {
					counts[i][at] += fields[j] / (1 - lengthBonus + lengthBonus*float64(len(field))/mean[j])
				}
			}
		}
		for at := range counts[i] {
			holders[at]++
		}
	}
	for i, f := range b.Tools {
		m := match{name: f.Name, coverage: float64(len(counts[i])) / float64(len(asked))}
		for at, held := range holders {
			rarity := math.Log(1 + (float64(len(b.Tools))-held+0.5)/(held+0.5))
			m.score += rarity * counts[i][at] / (counts[i][at] + saturation)
		}
		if m.score > 0 {
			matches = append(matches, m)
		}
	}
	slices.SortStableFunc(matches, func(m, n match) int { return cmp.Compare(n.score, m.score) })
	return matches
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
