package record

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// longestField is the most bytes in a field of words that is taken whole, and longestPath
// in the path to one. Fields after longestFact go into another fact.
const longestField, longestPath, longestFact = 40, 160, 200

func isContainer(v rawjson.Value) bool {
	return v.Kind() == rawjson.Object || v.Kind() == rawjson.Array
}

func scalar(v rawjson.Value) string { return cmp.Or(v.Str(), strings.Trim(v.Raw(), `"`)) }

func join(path, key string) string { return strings.Trim(path+"."+key, ".") }

// walk finds the facts in the object or the list at a path.
func (r *reader) walk(v rawjson.Value, path string) {
	if len(path) > longestPath {
		return
	}
	if v.Kind() == rawjson.Object {
		r.object(v, path, path, "")
		return
	}
	key := rowKey(v, path[strings.LastIndexByte(path, '.')+1:])
	// A few plain values are one fact, or those that are shown would pass for all.
	var few *fact
	for i, element := range v.Elements() {
		switch value := scalar(element); {
		case key != "":
			id := scalar(element.Get(key))
			r.object(element, path+"["+id+"]", strings.TrimSpace(path+" by "+plain(key)), id)
		case isContainer(element):
			r.walk(element, fmt.Sprintf("%s[%d]", path, i))
		case len(value) > longestField && !isCode(value):
			r.read(value, path)
		// A part of a series of figures would mislead.
		case value != "" && (path == "" || element.Str() != "" || isCode(value) && !isAmount(value)):
			if few == nil || len(v.Raw()) > longestFact/2 {
				few = &fact{source: r.source, object: path}
				r.found = append(r.found, few)
			}
			if few.row = strings.TrimPrefix(few.row+", "+plain(value), ", "); isKey(path, value) {
				few.codes = append(few.codes, value)
			}
		}
	}
}

// object makes two facts of an object: its codes with its name and its state, and the rest. It is
// shown as a row of its list if it has an ID. A nested one that has none is a single fact, since a
// part of it would say little.
func (r *reader) object(v rawjson.Value, path, shownAs, row string) {
	var names, rest *fact
	start := func(codes ...string) *fact {
		r.found = append(r.found, &fact{source: r.source, object: shownAs, row: row, codes: codes})
		return r.found[len(r.found)-1]
	}
	if row != "" {
		names = start(row)
	}
	add := func(f *fact, field, value string) *fact {
		if f == nil || len(f.text) > longestFact {
			f = start()
		}
		if f.text = strings.TrimPrefix(f.text+"; "+field+": "+plain(value), "; "); isKey(field, value) {
			f.codes = append(f.codes, value)
		}
		return f
	}
	var visit func(v rawjson.Value, prefix string)
	visit = func(v rawjson.Value, prefix string) {
		for key, member := range v.Members() {
			field, value := join(prefix, plain(key)), scalar(member)
			switch {
			case len(field) > longestPath || value == "" || value == row || !member.Present():
			case member.Kind() == rawjson.Object && isCode(key) && plain(key) == key:
				r.object(member, join(path, prefix)+"["+key+"]", join(path, prefix), key)
			case member.Kind() == rawjson.Object && row != "":
				visit(member, field)
			case isContainer(member):
				r.walk(member, join(path, field))
			case path == "" && strings.Contains(r.name, "("+value+")"): // the call's name says it
			case !isKey(field, value) && (len(value) > longestField && !isAddress(value) || strings.ContainsAny(value, "\r\n")):
				r.read(value, join(path, field))
			case isKey(field, value), nameLabel.MatchString(field), row == "" && path != "":
				names = add(names, field, value)
			default:
				rest = add(rest, field, value)
			}
		}
	}
	visit(v, "")
}

var nameLabel = regexp.MustCompile(`(?i)(?:name|title|subject|status|state)$`)

// rowKey returns the field whose codes tell the objects of a list apart, if one does.
// It prefers one named for the list, as item_id is for items, and then any ID.
func rowKey(list rawjson.Value, name string) (best string) {
	const mostTried = 8
	tried, bestRank := 0, 0
	for key, first := range list.Index(0).Members() {
		rank := 0
		if idLabel.MatchString(key) {
			rank = 2
		} else if strings.ContainsFunc(first.Str(), unicode.IsLetter) && !strings.Contains(first.Str(), ":") {
			rank = 1 // a date or a count names no row
		}
		if rank > 0 && name != "" && strings.HasPrefix(key, strings.TrimSuffix(name, "s")) {
			rank += 2
		}
		if rank <= bestRank || tried == mostTried || !isCode(scalar(first)) {
			continue
		}
		seen, distinct := map[string]bool{}, true
		for _, row := range list.Elements() {
			id := scalar(row.Get(key))
			distinct, seen[id] = distinct && !seen[id] && isCode(id) && !isAmount(id) && plain(id) == id, true
		}
		if tried++; distinct {
			best, bestRank = key, rank
		}
	}
	return best
}
