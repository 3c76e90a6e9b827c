package record

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// longestField is the most bytes in a field of words that is taken whole, and
// longestPath in the path to one.
const longestField, longestPath = 40, 160

// walk visits the scalars under v, which is the given field of an owner.
func (r *reader) walk(v rawjson.Value, at owner, field string) {
	if len(at.object)+len(field) > longestPath {
		return
	}
	inner := owner{source: at.source, object: join(at.path(), field)}
	switch v.Kind() {
	case rawjson.Object:
		if at.row == "" {
			at, field = inner, ""
		}
		for key, member := range v.Members() {
			if isCode(key) && plain(key) == key && member.Kind() == rawjson.Object {
				r.walk(member, r.enterRow(inner, key), "")
			} else {
				r.walk(member, at, join(field, plain(key)))
			}
		}
	case rawjson.Array:
		key, rows := rowKey(v, field), inner
		rows.object = strings.TrimSpace(rows.object + " by " + plain(key))
		for i, element := range v.Elements() {
			switch {
			case key != "":
				r.walk(element, r.enterRow(rows, scalar(element.Get(key))), "")
			case element.Kind() == rawjson.Object || element.Kind() == rawjson.Array:
				r.item(element, inner.element(i))
			case field == "" || element.Kind() == rawjson.String || isCode(element.Raw()) && !isAmount(element.Raw()):
				r.field(element, at, field) // a part of a series of figures would mislead
			}
		}
	default:
		r.field(v, at, field)
	}
}

// item visits an element of a list that has no IDs.
func (r *reader) item(v rawjson.Value, at owner) {
	before := len(r.found)
	if r.walk(v, at, ""); len(r.found) > before && r.found[before].owner == at {
		r.found[before].first = true
	}
}

func join(path, key string) string {
	if path == "" || key == "" {
		return path + key
	}
	return path + "." + key
}

func (o owner) path() string {
	if o.row == "" {
		return o.object
	}
	list, _, _ := strings.Cut(" "+o.object, " by ")
	return strings.TrimSpace(list) + "[" + o.row + "]"
}

func (o owner) element(i int) owner {
	return owner{source: o.source, object: o.path() + "[" + strconv.Itoa(i) + "]"}
}

// enterRow returns the owner for one of the objects of a list.
func (r *reader) enterRow(list owner, id string) owner {
	list.row = id
	r.found = append(r.found, &fact{owner: list, value: id, kind: key})
	return list
}

func scalar(v rawjson.Value) string { return cmp.Or(v.Str(), strings.Trim(v.Raw(), `"`)) }

// rowKey returns the field whose codes tell the objects of a list apart, if one does.
// It prefers one named for the list, as item_id is for items, and then any ID.
func rowKey(list rawjson.Value, name string) (best string) {
	const mostTried = 8
	tried, bestRank := 0, 0
	for key, first := range list.Index(0).Members() {
		if tried == mostTried || !isCode(scalar(first)) {
			continue
		}
		tried++
		seen, distinct, rank := map[string]bool{}, true, 0
		for _, row := range list.Elements() {
			id := scalar(row.Get(key))
			distinct, seen[id] = distinct && !seen[id] && isCode(id) && !isAmount(id) && plain(id) == id, true
		}
		if idLabel.MatchString(key) {
			rank += 2
		} else if strings.ContainsFunc(first.Str(), unicode.IsLetter) && !strings.Contains(first.Str(), ":") {
			rank++ // a date or a count names no row
		}
		if rank > 0 && name != "" && strings.HasPrefix(key, strings.TrimSuffix(name, "s")) {
			rank += 2
		}
		if distinct && rank > bestRank {
			best, bestRank = key, rank
		}
	}
	return best
}

func (r *reader) field(v rawjson.Value, at owner, field string) {
	f := &fact{owner: at, field: field, value: scalar(v), kind: detail}
	switch {
	case f.value == "" || f.value == at.row || v.Raw() == "null":
		return
	case idLabel.MatchString(field) && len(f.value) <= longestCode:
		f.kind = key
	case isAmount(f.value):
		f.kind = amount
	case isCode(f.value) || isCapitals(f.value):
		f.kind = code
	case isAddress(f.value):
	case len(f.value) > longestField || strings.ContainsAny(f.value, "\r\n"):
		r.read(f.value, owner{source: at.source, object: join(at.path(), field)})
		return
	case unicode.IsUpper([]rune(f.value)[0]) || strings.Contains(f.value, ":"):
		f.kind = name
	}
	r.found = append(r.found, f)
}
