package record

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// longestField is the most bytes in a field that is taken whole, and longestPath in
// the path to one.
const longestField, longestPath = 40, 160

// fewRows is how many objects with no ID a list may hold before it is a table.
const fewRows = 5

// walk visits the scalars under v, which stands at o.
func (x *extractor) walk(v rawjson.Value, o origin) {
	switch v.Kind() {
	case rawjson.Object:
		for key, member := range v.Members() {
			inner := o
			switch {
			case classify(key) == identifier && member.Kind() == rawjson.Object:
				inner = x.enterRow(o, key)
			case o.field != "" && o.row == "":
				inner.object, inner.field = join(o.object, o.field), plain(key)
			default:
				inner.field = join(o.field, plain(key))
			}
			x.walk(member, inner)
		}
	case rawjson.Array:
		table := o.listing || v.Index(fewRows).Present()
		key, rows := rowKey(v, o.field), o
		rows.field += " by " + plain(key)
		for i, element := range v.Elements() {
			switch id := scalar(element.Get(key)); {
			case key != "":
				x.walk(element, x.enterRow(rows, id))
			case element.Kind() == rawjson.String || element.Kind() == rawjson.Number:
				x.field(element, o, true)
			default:
				x.walk(element, origin{source: o.source, object: o.path() + "[" + strconv.Itoa(i) + "]", listing: table})
			}
		}
	case rawjson.String, rawjson.Number:
		x.field(v, o, false)
	}
}

func join(path, key string) string {
	if path == "" || key == "" {
		return path + key
	}
	return path + "." + key
}

func (o origin) path() string {
	if o.row != "" {
		list, _, _ := strings.Cut(o.object, " by ")
		return join(list+"["+o.row+"]", o.field)
	}
	return join(o.object, o.field)
}

// enterRow returns the place of one of the objects at o.
func (x *extractor) enterRow(o origin, id string) origin {
	row := origin{source: o.source, object: strings.TrimSpace(o.path()), row: id}
	x.add(id, identifier, row)
	return row
}

func scalar(v rawjson.Value) string { return cmp.Or(v.Str(), strings.Trim(v.Raw(), `"`)) }

// rowKey returns the field that tells the objects of a list apart, if one does. It
// prefers one named for the list, as item_id is for items.
func rowKey(list rawjson.Value, name string) (best string) {
	const mostTried = 4
	tried := 0
	for key := range list.Index(0).Members() {
		lower := strings.ToLower(key)
		if tried == mostTried || !namesAnID(key) && !strings.HasSuffix(lower, "number") && !strings.HasSuffix(lower, "code") && lower != "sku" {
			continue
		}
		tried++
		seen, distinct := map[string]bool{}, true
		for _, row := range list.Elements() {
			id := scalar(row.Get(key))
			distinct, seen[id] = distinct && !seen[id] && classify(id) == identifier && plain(id) == id, true
		}
		if distinct && (best == "" || name != "" && strings.HasPrefix(key, strings.TrimSuffix(name, "s"))) {
			best = key
		}
	}
	return best
}

func (x *extractor) field(v rawjson.Value, o origin, inList bool) {
	value := scalar(v)
	k := none
	if !strings.ContainsFunc(value, unicode.IsSpace) && !strings.ContainsAny(value, "|*(){}<>\"") {
		k = classify(value)
	}
	switch {
	case value == o.row || x.author == Call && v.Kind() == rawjson.Number && !namesAnID(o.field):
	case k == none && (len(value) > longestField || x.source.file || strings.ContainsAny(value, "\r\n;|(){}<>")):
		x.prose(value)
	case k == name && len(value) >= shortestValue:
		x.add(value, identifier, o) // capitals only, as in a booking's code
	case k == path || k == identifier || k == symbol:
		x.add(value, k, o)
	// A column of figures or words means nothing without its rows.
	case !inList && !o.listing && value != "" && x.author == Tool:
		x.add(value, classifyField(value), o)
	}
}

func (x *extractor) add(value string, k kind, o origin) {
	if o.trust, o.listing = inRecord, false; x.author == Call && k == symbol {
		o.trust = unlisted // an option's name, or a search
	} else if x.author == Call {
		o.trust = inArguments
	}
	if len(o.object)+len(o.field) <= longestPath {
		x.found = append(x.found, mention{value, k, o})
	}
}

// classifyField returns the kind of a short field that is not a code.
func classifyField(value string) kind {
	switch {
	case strings.Trim(value, "0123456789.-") == "":
		return figure
	case len(value) > 2 && !isLower(value[0]) && !isDigit(value[0]):
		return name
	}
	return word
}
