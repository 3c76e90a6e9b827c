package toolbox

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider"
)

// mostMatches are loaded for one query. Each load breaks the cache, so a spare tool
// costs less than a second try.
const mostMatches = 8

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
	matches, room := rank(b.Tools, query), b.room(loadPart)
	for i, m := range matches[:min(len(matches), mostMatches+mostMatches/2)] {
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
