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
		for i, element := range v.Elements() {
			switch id := identity(element); {
			case id != "":
				x.walk(element, x.enterRow(o, id))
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
		return join(o.object+"["+o.row+"]", o.field)
	}
	return join(o.object, o.field)
}

// enterRow returns the place of one of the objects at o.
func (x *extractor) enterRow(o origin, id string) origin {
	row := origin{source: o.source, object: o.path(), row: id}
	x.add(id, identifier, row)
	return row
}

// identity returns the field that tells an object from the others in its list.
func identity(object rawjson.Value) string {
	for key, v := range object.Members() {
		value := cmp.Or(v.Str(), v.Raw())
		lower := strings.ToLower(key)
		if (namesAnID(key) || strings.HasSuffix(lower, "number") || strings.HasSuffix(lower, "code") || lower == "sku") &&
			classify(value) == identifier && plain(value) == value {
			return value
		}
	}
	return ""
}

func (x *extractor) field(v rawjson.Value, o origin, inList bool) {
	value := cmp.Or(v.Str(), strings.Trim(v.Raw(), `"`))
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
