package ledger

import (
	"cmp"
	"slices"
	"strings"
)

// mostMisses is how many facts may fail to fit before the list counts as full.
const mostMisses = 20

// Select returns the best facts that shown lacks, best first, for about as
// many tokens as the allowance.
func (x *Index) Select(shown string, allowance int, count func(string) int) []*Fact {
	var chosen []*Fact
	present := newHaystack(shown)
	sources, labels := map[string]bool{}, map[origin]bool{}
	misses := 0
	for _, f := range x.ranked() {
		if present.has(f.value) {
			continue
		}
		place := f.place()
		addition := " " + f.value
		if !labels[place] && place.label != "" {
			addition = "; " + place.label + ":" + addition
		}
		if !sources[place.source] {
			addition = "\n" + place.source + ":" + addition
		}
		cost := count(addition)
		if f.takesComma() {
			cost++
		}
		if cost > allowance {
			misses++
			if misses == mostMisses {
				break
			}
			continue
		}
		allowance -= cost
		chosen, sources[place.source], labels[place] = append(chosen, f), true, true
		present.add(addition)
	}
	return chosen
}

// place is the line, and the label within it, that the fact is listed under.
func (f *Fact) place() origin {
	if f.kind == path && f.trust != inRecord {
		return origin{source: "paths"}
	}
	return origin{source: f.source, label: f.label}
}

// takesComma reports whether a space alone would not part it from the one before.
func (f *Fact) takesComma() bool { return f.kind > symbol || f.place().label != "" }

// Format lists facts, one source a line, in the order that they came up:
//
//	get_user(mia_7): reservation_id: ZFA04Y, K1NW8N; dob: 1990-04-05
//	internal/auth/token.go: refreshToken ErrExpired
func Format(facts []*Fact) string {
	facts = withoutRepeats(facts)
	firstOfSource, firstOfLabel := map[string]int{}, map[origin]int{}
	slices.SortFunc(facts, func(a, b *Fact) int { return a.order - b.order })
	for _, f := range slices.Backward(facts) {
		place := f.place()
		firstOfSource[place.source] = f.order
		if place.label != "" {
			firstOfLabel[place] = f.order
		}
	}
	slices.SortStableFunc(facts, func(a, b *Fact) int {
		p, q := a.place(), b.place()
		return cmp.Or(firstOfSource[p.source]-firstOfSource[q.source], firstOfLabel[p]-firstOfLabel[q])
	})
	var out strings.Builder
	for i, f := range facts {
		place := f.place()
		switch {
		case i == 0 || place.source != facts[i-1].place().source:
			out.WriteString("\n" + place.source + ":")
			if place.label != "" {
				out.WriteString(" " + place.label + ":")
			}
		case place.label != facts[i-1].place().label:
			out.WriteString("; " + place.label + ":")
		case f.takesComma():
			out.WriteByte(',')
		}
		out.WriteString(" " + f.value)
	}
	return strings.TrimPrefix(out.String(), "\n")
}

// withoutRepeats leaves out the paths that a source or a longer path spells out.
func withoutRepeats(facts []*Fact) []*Fact {
	var longer []string
	for _, f := range facts {
		longer = append(longer, f.place().source)
		if f.kind == path {
			longer = append(longer, f.value)
		}
	}
	slices.Sort(longer)
	longer = slices.Compact(longer)
	sources := map[string]bool{}
	for _, f := range facts {
		sources[f.place().source] = true
	}
	return slices.DeleteFunc(slices.Clone(facts), func(f *Fact) bool {
		return f.kind == path && f.place().source == "paths" && (sources[f.value] || slices.ContainsFunc(longer, func(l string) bool {
			return len(l) > len(f.value) && holds(l, f.value)
		}))
	})
}
