package record

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/view/gist"
)

// source is a text that facts came from: a result, a call's arguments or a speaker's words.
type source struct {
	name    string
	message int
	author  Author

	// call tells apart calls whose short names are the same.
	call digest

	// repeatable says that the agent can have it again from a file or a command,
	// or that it is about source code.
	repeatable bool

	// age is its place in the index, and size the number of its facts.
	age, size int
}

// owner is what a value belongs to: the path to an object of JSON and the ID that
// tells it from others of its list, or the heading of a line of text.
type owner struct {
	*source
	object, row string
}

// kind says how hard a value is to do without.
type kind int8

const (
	detail kind = iota // a word, a small number or an address
	name
	amount
	code
	key // an ID
)

var kindWeight = [...]float64{detail: 0.07, name: 0.3, amount: 0.5, code: 2, key: 6}

// fact is a value in its place: a field of an object, or a phrase of running text.
type fact struct {
	owner
	field, phrase, value string
	kind                 kind
	order                int

	// first marks the first field of an item that has no ID, which says what it is.
	first bool

	// whole says that the phrase is a whole line of data, and so an item of its own.
	whole bool
}

// identity is the same for two facts if the later one outdates the earlier.
type identity struct {
	call                      digest
	object, row, field, value string
}

type digest = [sha256.Size]byte

// identity tells the values of a list apart, where listed says that f is one of them.
func (f *fact) identity(listed bool) identity {
	id := identity{f.call, f.object, f.row, f.field, ""}
	if listed || f.field == "" {
		id.value = f.phrase + f.value
	}
	return id
}

// collect takes in the facts of a text.
func (x *Index) collect(text string, from *source) {
	r := reader{source: from}
	if from.author == Tool {
		text = gist.Unwrap(text)
	}
	// One fence may wrap data. Several are the samples of a report on source code.
	if fences := strings.Count(text, "```"); fences > 2 && from.author != User {
		from.repeatable = true
	} else if inner, wrapped := strings.CutPrefix(text, "```"); wrapped && fences == 2 {
		_, text, _ = strings.Cut(strings.Replace(inner, "```", "", 1), "\n")
	}
	for _, part := range ends(text) {
		r.read(part, owner{source: from})
	}
	from.age, from.size = x.messages, len(r.found)
	for _, f := range r.found {
		if f.object == "" && strings.Contains(from.name, "("+f.value+")") {
			continue // the call's name says it
		}
		earlier := x.facts[f.identity(false)]
		x.read++
		f.order, x.facts[f.identity(earlier != nil && earlier.source == from)] = x.read, f
		if _, known := x.used[f.value]; !known {
			x.used[f.value] = 0
		}
	}
}

// ends returns a text, or the two ends of a very long one. The cuts fall between words,
// so that no part of a value passes for one, and copies let the rest be freed.
func ends(text string) []string {
	if len(text) <= longestText {
		return []string{text}
	}
	inWord := func(r rune) bool { return !unicode.IsSpace(r) && r != '"' && r != ',' }
	return []string{
		strings.TrimRightFunc(strings.Clone(text[:longestText/2]), inWord),
		strings.TrimLeftFunc(strings.Clone(text[len(text)-longestText/2:]), inWord),
	}
}

// noteUses marks the known values that the user or the agent has written.
func (x *Index) noteUses(text string) {
	for _, part := range ends(text) {
		for _, token := range tokens(part) {
			if _, known := x.used[token]; known && len(token) > 2 {
				x.used[token] = x.messages
			}
		}
	}
}

const (
	// crowd is how many values a text can hold before each counts for less.
	crowd = 30

	// halfLife is how many messages it takes for a value to count half.
	halfLife = 20

	// useWeight is what a use by the user or the agent adds to a code.
	useWeight = 10

	// repeatWeight is left to a code that is in view, or that an earlier owner has too.
	repeatWeight = 0.02
)

// worth weighs how likely a fact is to be wanted against the room that it takes.
func (x *Index) worth(f *fact) float64 {
	fresh := func(at int) float64 { return 1 / float64(x.messages-at+halfLife) }
	interest := fresh(f.age) / math.Sqrt(math.Sqrt(1+float64(f.size)/crowd))
	if used := x.used[f.value]; used > 0 && f.kind > name {
		interest += useWeight * fresh(used)
	} else if used = max(used, x.used[f.row]); used > 0 {
		interest += fresh(used)
	}
	return interest * kindWeight[f.kind] / math.Sqrt(float64(8+max(len(f.field)/2+len(f.value), len(f.phrase))))
}

// rank sorts facts, the best first. It adds their codes to those that are known.
func (x *Index) rank(facts []*fact, known map[string]bool) {
	slices.SortFunc(facts, func(a, b *fact) int { return a.order - b.order })
	type rated struct {
		*fact
		worth float64
	}
	all := make([]rated, len(facts))
	for i, f := range facts {
		if all[i] = (rated{f, x.worth(f)}); f.kind > name && known[f.value] {
			all[i].worth *= repeatWeight
		}
		known[f.value] = known[f.value] || f.phrase == ""
	}
	slices.SortFunc(all, func(a, b rated) int { return cmp.Or(cmp.Compare(b.worth, a.worth), a.order-b.order) })
	for i, r := range all {
		facts[i] = r.fact
	}
}

// forget keeps the better half of the facts.
func (x *Index) forget() {
	facts, used := slices.Collect(maps.Values(x.facts)), map[string]int{}
	x.rank(facts, map[string]bool{})
	kept := min(len(facts), x.Capacity/2)
	for _, f := range facts[kept:] {
		f.order = 0
	}
	for _, f := range facts[:kept] {
		used[f.value] = x.used[f.value]
	}
	maps.DeleteFunc(x.facts, func(_ identity, f *fact) bool { return f.order == 0 })
	x.used = used
}
