package record

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/view/markup"
)

// mostMisses is how many facts may fail to fit before the list counts as full.
const mostMisses = 20

// place is where a fact is listed: on which line, in which object of a list of
// them, and under which key.
type place struct{ line, object, row, field string }

func (f *fact) place() place {
	at := " (" + markup.Name(f.message) + ")"
	switch {
	case f.isBare():
		return place{line: "- " + f.name + at + " listed:"}
	case f.phrase != "" && f.spoken:
		return place{line: "- " + f.name + at + " said:"}
	case f.phrase != "":
		return place{line: "- " + f.name + at + " printed:"}
	case f.kind == path && f.trust != inRecord:
		return place{line: markup.PathsLine}
	case f.asked && f.trust != inRecord:
		return place{line: "- in a change asked of " + shortPath(f.name) + ":"}
	case f.file && f.trust != inRecord:
		return place{line: "- in " + shortPath(f.name) + ":"}
	case f.trust == mentioned:
		return place{line: markup.NamesLine}
	}
	return place{"- " + f.name + at + ":", f.object, f.row, f.field}
}

// shortPath keeps a file's name and folder. The whole path is listed on its own merit.
func shortPath(file string) string {
	if parts := strings.Split(file, "/"); len(parts) > 2 && !strings.HasPrefix(file, `"`) {
		return "…/" + strings.Join(parts[len(parts)-2:], "/")
	}
	return file
}

// chooseValues returns the best facts that the view lacks, for about room tokens.
func (x *Index) chooseValues(v View, room int) (chosen []*fact) {
	present, opened, misses := newHaystack(v.Text), map[place]bool{}, 0
	for _, f := range x.ranked() {
		if f.isNoise() || f.kind <= symbol && present.has(f.value) || !v.Cut(f.message) {
			continue
		}
		p := f.place()
		var addition strings.Builder
		levels := []place{{line: p.line}, {line: p.line, object: p.object}, {p.line, p.object, p.row, ""}, p}
		for i, text := range []string{"\n" + p.line, "; " + p.object + ":", ", " + p.row, " {" + p.field + ":"} {
			if !opened[levels[i]] && (i == 0 || levels[i] != levels[i-1]) {
				addition.WriteString(text)
			}
		}
		if f.isListed() {
			addition.WriteString(f.separator() + f.shown())
		}
		cost := v.Count(addition.String())
		if cost > room {
			if misses++; misses == mostMisses {
				break
			}
			continue
		}
		for _, level := range levels {
			opened[level] = true
		}
		room, chosen = room-cost, append(chosen, f)
		present.add(addition.String() + "\n")
	}
	return withoutRepeats(chosen)
}

// isListed is false where the fact's place spells it out already.
func (f *fact) isListed() bool { return f.value != f.row }

func (f *fact) shown() string {
	if f.phrase == "" || f.isBare() {
		return plain(f.value)
	}
	return `"` + strings.ReplaceAll(f.phrase, `"`, "'") + `"`
}

// isBare reports whether it is one code of many that nobody has used, and so not
// worth the words around it.
func (f *fact) isBare() bool { return f.listing && !f.isUsed() }

func (f *fact) isUsed() bool { return f.seen[User].last+f.seen[Agent].last+f.seen[Call].last > 0 }

// isNoise reports whether it is an unused number in a file or a listing, or an argument
// that the call's name shows already.
func (f *fact) isNoise() bool {
	number := f.trust == inFile && isDigit(f.value[0]) || f.listing && !strings.ContainsFunc(f.value, unicode.IsLetter)
	return f.trust == unlisted || number && !f.isUsed() || f.trust == inArguments && strings.HasSuffix(f.name, f.field+" "+f.value+")")
}

// Names in code need no commas, which would cost a fifth of the room.
func (f *fact) separator() string {
	if f.place().field == "" {
		return " "
	}
	return ", "
}

// withoutRepeats leaves out the paths that a line or a longer path spells out.
func withoutRepeats(facts []*fact) []*fact {
	var longer []string
	for _, f := range facts {
		if longer = append(longer, f.place().line); f.kind == path {
			longer = append(longer, f.value)
		}
	}
	slices.Sort(longer)
	longer = slices.Compact(longer)
	return slices.DeleteFunc(facts, func(f *fact) bool {
		return f.place().line == markup.PathsLine && slices.ContainsFunc(longer, func(l string) bool { return len(l) > len(f.value) && holds(l, f.value) })
	})
}

// formatValues lists facts, one source a line, in the order that they came up:
//
//   - get_order(W100) (msg:012): status: sent; items: 7001 {price: 10.5}, 7002
//   - in auth/token.go: refreshToken ErrExpired
func formatValues(facts []*fact) (lines []string) {
	slices.SortFunc(facts, func(a, b *fact) int { return cmp.Compare(a.order, b.order) })
	for _, ofLine := range groupBy(facts, func(p place) string { return p.line }) {
		var objects []string
		for _, ofObject := range groupBy(ofLine, func(p place) string { return p.object }) {
			var rows []string
			for _, ofRow := range groupBy(ofObject, func(p place) string { return p.row }) {
				p, fields := ofRow[0].place(), formatFields(ofRow)
				if fields != "" && p.object+p.row != "" {
					fields = "{" + fields + "}"
				}
				rows = append(rows, strings.TrimSpace(p.row+" "+fields))
			}
			objects = append(objects, labelled(ofObject[0].place().object, strings.Join(rows, ", ")))
		}
		lines = append(lines, strings.TrimSpace(ofLine[0].place().line+" "+strings.Join(objects, "; ")))
	}
	return lines
}

func formatFields(facts []*fact) string {
	var fields []string
	for _, ofField := range groupBy(slices.DeleteFunc(slices.Clone(facts), func(f *fact) bool { return !f.isListed() }), func(p place) string { return p.field }) {
		values := make([]string, len(ofField))
		for i, f := range ofField {
			values[i] = f.shown()
		}
		fields = append(fields, labelled(ofField[0].place().field, strings.Join(values, ofField[0].separator())))
	}
	return strings.Join(fields, "; ")
}

func labelled(label, text string) string {
	if label == "" {
		return text
	}
	return label + ": " + text
}

// groupBy keeps the facts' order, within groups and between them.
func groupBy(facts []*fact, key func(place) string) (groups [][]*fact) {
	at := map[string]int{}
	for _, f := range facts {
		k := key(f.place())
		if at[k] = cmp.Or(at[k], len(groups)+1); at[k] > len(groups) {
			groups = append(groups, nil)
		}
		groups[at[k]-1] = append(groups[at[k]-1], f)
	}
	return groups
}
