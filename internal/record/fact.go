package record

import (
	"cmp"
	"crypto/sha256"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/view/gist"
)

// source is a text that facts came from: a result, or a speaker's words.
type source struct {
	name    string
	message int
	author  author
	// call tells apart calls whose short names are the same.
	call [sha256.Size]byte
	// repeatable says that the agent can have it again from a file or a command,
	// or that it is about source code.
	repeatable bool
	// age is its place in the index, and size the number of its facts.
	age, size int
}

// form is what a fact holds.
type form int8

const (
	fields    form = iota // of an object, or an element of a list of plain values
	wholeLine             // a line of data, and so an item of its own
	phrase                // some words of running text
)

// fact is what the record shows, or leaves out, in one piece.
type fact struct {
	*source
	// object is the path to an object of JSON, or the heading of a line of text.
	// row is the ID that tells it from others of its list.
	object, row string
	text        string
	// codes are those of its values that cannot be guessed.
	codes []string
	form  form
	worth float32 // as it was last ranked
}

// oneField relies on plain, which quotes whatever holds a semicolon or a quote.
var oneField = regexp.MustCompile(`(?:"(?:\\.|[^"\\])*"|[^;"])+`)

func (f *fact) parts() []string {
	if f.form != fields || f.text == "" {
		return []string{f.text}
	}
	return oneField.FindAllString(f.text, -1)
}

// place is the same for the parts of two facts of one call if the later outdates the earlier.
func (f *fact) place(part string) [3]string {
	if f.form == fields {
		part, _, _ = strings.Cut(strings.TrimSpace(part), ": ")
	}
	return [3]string{f.object, f.row, part}
}

// outdate drops the parts that have been given again, and reports whether that was all of them.
func (f *fact) outdate(given map[[3]string]bool) bool {
	parts := f.parts()
	left := slices.DeleteFunc(parts, func(part string) bool { return given[f.place(part)] })
	if len(left) < len(parts) {
		f.text = strings.TrimSpace(strings.Join(left, ";"))
		f.codes = slices.DeleteFunc(f.codes, func(code string) bool { return code != f.row && !strings.Contains(f.text, code) })
	}
	return len(left) == 0
}

var created = regexp.MustCompile(`(?i)\bcreated(?: [a-z]|"$)`)

// collect takes in the facts of a text.
func (x *Index) collect(text string, from *source) {
	const fewLines = 3
	if from.author == byTool {
		text = gist.Unwrap(text)
	}
	// One fence may wrap data. Several are the samples of a report on source code.
	if fences := strings.Count(text, "```"); fences > 2 && from.author != byUser {
		from.repeatable = true
	} else if inner, wrapped := strings.CutPrefix(text, "```"); wrapped && fences == 2 {
		_, text, _ = strings.Cut(strings.Replace(inner, "```", "", 1), "\n")
	}
	r := reader{source: from}
	r.read(ends(text), "")
	// More lines than a few from a command are a listing, as of dates and hashes.
	// But what it created cannot be had by running it again.
	if from.repeatable && len(r.found) > fewLines {
		r.found = slices.DeleteFunc(r.found, func(f *fact) bool { return f.form != fields && !created.MatchString(f.text) })
	}
	if from.size = len(r.found); from.size == 0 {
		return
	}
	places := map[[3]string]bool{}
	for _, f := range r.found {
		for _, part := range f.parts() {
			places[f.place(part)] = true
		}
	}
	x.facts = slices.DeleteFunc(x.facts, func(f *fact) bool { return f.call == from.call && f.outdate(places) })
	if x.facts = append(x.facts, r.found...); len(x.facts) > x.Capacity {
		x.facts = only(x.facts, x.rank(x.facts)[:x.Capacity/2])
	}
}

// only returns some of the facts, in the order of all.
func only(all, some []*fact) []*fact {
	kept := map[*fact]bool{}
	for _, f := range some {
		kept[f] = true
	}
	return slices.DeleteFunc(all, func(f *fact) bool { return !kept[f] })
}

// ends returns a text, or the two ends of a very long one. The cuts fall between words,
// so that no part of a value passes for one.
func ends(text string) string {
	if len(text) <= longestText {
		return text
	}
	inWord := func(r rune) bool { return !unicode.IsSpace(r) && r != '"' && r != ',' }
	return strings.TrimRightFunc(text[:longestText/2], inWord) + "\n\n" + strings.TrimLeftFunc(text[len(text)-longestText/2:], inWord)
}

const (
	// crowd is how many facts a text can hold before each counts for less.
	crowd = 10
	// halfLife is how many messages it takes for a fact to count half.
	halfLife = 80
	// A fact with a code is worth so many without. Data says whose a code is better than the agent's words do.
	codeWeight, retoldWeight = 4, 2
)

// rank returns facts, the best first, by how likely each is to be wanted against the room that it takes.
func (x *Index) rank(facts []*fact) []*fact {
	for _, f := range facts {
		size := float64(8+len(f.row)+len(f.text)) * math.Sqrt(1+float64(f.size)/crowd)
		if f.worth = float32(1 / float64(x.messages-f.age+halfLife) / math.Sqrt(size)); f.author == byAgent {
			f.worth *= retoldWeight
		} else if len(f.codes) > 0 {
			f.worth *= codeWeight
		} else if f.row == "" && strings.HasSuffix(f.object, "]") {
			f.worth /= 2 // One point of a series says less than the fields around it.
		}
	}
	return slices.SortedStableFunc(slices.Values(facts), func(a, b *fact) int { return cmp.Compare(b.worth, a.worth) })
}
