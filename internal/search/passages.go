package search

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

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
	lines      []string
	score      float64
}

// Passages returns, for each source, its best lines for the query with those around
// them, or "". Together they take about room tokens. What is in shown, or has been
// quoted already, is left out.
func (x *Index) Passages(sources []Source, query, shown string, room int, count func(string) int) []string {
	known := map[string]bool{"": true}
	for line := range strings.Lines(shown) {
		known[essence(line)] = true
	}
	chosen := make([][]passage, len(sources))
	for _, p := range x.rankPassages(sources, query, room) {
		const label, trivial = 30, 8 // tokens that name a source; bytes in a line that says nothing
		fresh := slices.ContainsFunc(p.lines, func(line string) bool { return !known[essence(line)] })
		// A run of closing brackets would be a hole in a file that is otherwise whole.
		filler := chosen[p.source] != nil && !slices.ContainsFunc(p.lines, func(line string) bool { return len(essence(line)) > trivial })
		if !fresh && !filler {
			continue
		}
		cost := count(strings.Join(p.lines, "")) + 1
		if chosen[p.source] == nil {
			cost += label
		}
		if room -= cost; room < 0 && slices.ContainsFunc(chosen, func(some []passage) bool { return some != nil }) {
			break
		}
		chosen[p.source] = append(chosen[p.source], p)
		for _, line := range p.lines {
			known[essence(line)] = true
		}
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
	var quote strings.Builder
	next := 0
	markGap := func(at int) {
		if at > next && quote.Len() > 0 && !strings.HasSuffix(quote.String(), "\n") {
			quote.WriteByte('\n')
		}
		if at > next {
			quote.WriteString("…\n")
		}
	}
	for _, p := range passages {
		markGap(p.at)
		text := strings.Join(p.lines, "")
		quote.WriteString(text)
		next = p.at + len(text)
	}
	if passages != nil {
		markGap(length)
	}
	return strings.TrimSuffix(quote.String(), "\n")
}

// A number with no such mark after it is data.
var lineLead = regexp.MustCompile(`^(?: *\d+(?:→|[\t:|-])|[+-])`)

// essence is a line without its number or its mark in a diff, and its indentation.
func essence(line string) string { return strings.TrimSpace(line[len(lineLead.FindString(line)):]) }

func (x *Index) rankPassages(sources []Source, query string, room int) []passage {
	weights := x.expand(query)
	var all []passage
	best := 0.0
	for i, s := range sources {
		passages := split(s.Text, i, room)
		own := make([]float64, len(passages)+2)
		for j, p := range passages {
			seen := map[string]bool{}
			terms(strings.Join(p.lines, ""), func(term string, _ int) {
				if !seen[term] {
					seen[term], own[j+1] = true, own[j+1]+weights[term]
				}
			})
		}
		subject := wholeWords(query, s.Subject, weights)
		for j, p := range passages {
			// A match lends to its surroundings, and most to what follows it.
			if p.score = subject*subjectWeight + s.Weight*(own[j+1]+own[j]/2+own[j+2]/4); p.score > 0 || s.Retrieved > 0 {
				all, best = append(all, p), max(best, p.score)
			}
		}
	}
	// Nothing says where in a retrieved text to look, so its start gains the most.
	best = cmp.Or(best, 1)
	for i, nth := 0, 0; i < len(all); i, nth = i+1, nth+1 {
		if all[i].at == 0 {
			nth = 0
		}
		all[i].score += best * sources[all[i].source].Retrieved * Standing(nth)
	}
	all = slices.DeleteFunc(all, func(p passage) bool { return p.score < faint*best })
	slices.SortStableFunc(all, func(a, b passage) int { return cmp.Compare(b.score, a.score) })
	return all
}

// wholeWords weighs the query's words that a text holds with all of their terms, so that
// sky.go does not ask for all of sea.go.
func wholeWords(query, text string, weights map[string]float64) (sum float64) {
	held := map[string]float64{}
	terms(text, func(term string, _ int) { held[term] = weights[term] })
	for word := range strings.FieldsSeq(strings.NewReplacer("/", " ", `\`, " ").Replace(clip.Head(query, 4*longestLine))) {
		if wanted := queryTerms(word); !slices.ContainsFunc(wanted, func(term string) bool { return held[term] == 0 }) {
			for _, term := range wanted {
				sum += held[term]
			}
		}
	}
	return sum
}

// split ends a passage early at so many bytes, so that the best one fits a small room.
func split(text string, source, enough int) (passages []passage) {
	p, size := passage{source: source}, 0
	for at := 0; at < len(text); {
		line := clip.Head(text[at:], min(longestLine, 2*enough))
		if end := strings.IndexByte(line, '\n'); end >= 0 {
			line = line[:end+1]
		} else if end := strings.LastIndexByte(line, ' '); end > 0 && at+len(line) < len(text) {
			line = line[:end+1]
		} else if line == "" {
			line = text[at : at+1] // not UTF-8
		}
		p.lines, at, size = append(p.lines, line), at+len(line), size+len(line)
		if len(p.lines) == passageLines || size >= enough || size >= longestLine/2 && !strings.HasSuffix(line, "\n") || at == len(text) {
			passages, p, size = append(passages, p), passage{source: source, at: at}, 0
		}
	}
	return passages
}
