package search

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/winnow/winnow/internal/view/clip"
)

// Source is a text that a search may quote from.
type Source struct {
	Text string

	// Subject holds words that count as part of every passage, such as a file's path.
	Subject string

	// Weight is how well it matches as a whole.
	Weight float64

	// Retrieved is its [Standing] in an order that does not go by words, or zero.
	Retrieved float64
}

// A passage is at most so many lines, and a line so many bytes.
const passageLines, longestLine = 6, 400

// subjectWeight puts what a call returned before texts that only mention its words.
const subjectWeight = 3

type passage struct {
	source, at int
	text       string
	score      float64
}

// Passages returns, for each source, its best lines for the query with those around
// them, or "". Together they take about room tokens. What is in shown, or has been
// quoted already, is left out.
func (x *Index) Passages(sources []Source, query, shown string, room int, count func(string) int) []string {
	const label, trivial = 30, 8 // tokens that name a source; bytes in a line that says nothing
	known := map[string]bool{"": true}
	learn := func(text string) {
		for line := range strings.Lines(text) {
			known[essence(line)] = true
		}
	}
	learn(shown)
	chosen := map[int][]passage{}
	for _, p := range x.rankPassages(sources, query, room) {
		// A run of closing brackets would be a hole in a file that is otherwise whole.
		fresh, filler := false, chosen[p.source] != nil
		for line := range strings.Lines(p.text) {
			fresh, filler = fresh || !known[essence(line)], filler && len(essence(line)) <= trivial
		}
		if !fresh && !filler {
			continue
		}
		if room -= count(p.text) + 1; chosen[p.source] == nil {
			room -= label
		}
		if room < 0 && len(chosen) > 0 {
			break
		}
		chosen[p.source] = append(chosen[p.source], p)
		learn(p.text)
	}
	quotes := make([]string, len(sources))
	for i, passages := range chosen {
		quotes[i] = join(passages, len(sources[i].Text))
	}
	return quotes
}

// join puts a text's passages in order, with a line that marks each gap.
func join(passages []passage, length int) string {
	slices.SortFunc(passages, func(a, b passage) int { return a.at - b.at })
	quote, next := "", 0
	for _, p := range append(passages, passage{at: length}) {
		if p.at > next {
			quote = strings.TrimPrefix(strings.TrimSuffix(quote, "\n")+"\n…\n", "\n")
		}
		quote, next = quote+p.text, p.at+len(p.text)
	}
	return strings.TrimSuffix(quote, "\n")
}

// A number with no such mark after it is data.
var lineLead = regexp.MustCompile(`^(?: *\d+(?:→|[\t:|-])|[+-])`)

// essence is a line without its number or its mark in a diff, and its indentation.
func essence(line string) string { return strings.TrimSpace(line[len(lineLead.FindString(line)):]) }

func (x *Index) rankPassages(sources []Source, query string, room int) []passage {
	weights, best := x.expand(query), 0.0
	passages := make([][]passage, len(sources))
	for i, s := range sources {
		passages[i] = split(s.Text, i, room)
		own, subject := make([]float64, len(passages[i])+2), wholeWords(query, s.Subject, weights)
		for j, p := range passages[i] {
			matched := slices.DeleteFunc(Terms(p.text), func(term string) bool { return weights[term] == 0 })
			for _, term := range slices.Compact(slices.Sorted(slices.Values(matched))) {
				own[j+1] += weights[term]
			}
		}
		for j := range passages[i] {
			// A match lends to its surroundings, and most to what follows it.
			passages[i][j].score = subject*subjectWeight + s.Weight*(own[j+1]+own[j]/2+own[j+2]/4)
			best = max(best, passages[i][j].score)
		}
	}
	var ranked []passage
	best = cmp.Or(best, 1)
	for i, s := range sources {
		for j, p := range passages[i] {
			// Nothing says where in a retrieved text to look, so its start gains the most.
			if p.score += best * s.Retrieved * Standing(j); p.score >= faint*best {
				ranked = append(ranked, p)
			}
		}
	}
	slices.SortStableFunc(ranked, func(a, b passage) int { return cmp.Compare(b.score, a.score) })
	return ranked
}

// wholeWords weighs the query's words that a text holds with all of their terms, so that
// sky.go does not ask for all of sea.go.
func wholeWords(query, text string, weights map[string]float64) (sum float64) {
	held := Terms(text)
	for word := range strings.FieldsSeq(strings.NewReplacer("/", " ", `\`, " ").Replace(clip.Head(query, 4*longestLine))) {
		if wanted := queryTerms(word); !slices.ContainsFunc(wanted, func(term string) bool { return !slices.Contains(held, term) }) {
			for _, term := range wanted {
				sum += weights[term]
			}
		}
	}
	return sum
}

// split ends a passage early at so many bytes, so that the best one fits a small room.
func split(text string, source, enough int) (passages []passage) {
	for start, at, lines := 0, 0, 0; at < len(text); {
		line := clip.Head(text[at:], max(utf8.UTFMax, min(longestLine, 2*enough)))
		if end := strings.IndexByte(line, '\n'); end >= 0 {
			line = line[:end+1]
		} else if end := strings.LastIndexByte(line, ' '); end > 0 && at+len(line) < len(text) {
			line = line[:end+1]
		}
		at, lines = at+len(line), lines+1
		if size := at - start; lines == passageLines || size >= enough || size >= longestLine/2 && !strings.HasSuffix(line, "\n") || at == len(text) {
			passages, start, lines = append(passages, passage{source: source, at: start, text: text[start:at]}), at, 0
		}
	}
	return passages
}
