// Package rows finds the lists of records in a JSON text, at any depth.
package rows

import (
	"strconv"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// An array of under shortestList bytes is a field of a record. One whose elements
// average over longestRow holds groups or documents, not records.
const shortestList, longestRow = 1000, 8000

// Row is one record.
type Row struct {
	rawjson.Value

	// Path leads to its list, as .data.pages[2].items does.
	Path string
}

// Table is a JSON text taken apart.
type Table struct {
	Rows  []Row
	Lists int

	// Around is the text with an ellipsis in place of each list's rows.
	Around string
}

// Of returns a Table with no rows for a text that is not JSON or has no long list.
func Of(text string) Table {
	var t Table
	t.Around = t.take(text, "")
	return t
}

// Line returns a row on one line, after its path if there are several lists.
func (t Table) Line(row int) string {
	if t.Lists > 1 {
		return t.Rows[row].Path + " " + t.Rows[row].Compact()
	}
	return t.Rows[row].Compact()
}

// take returns text without its rows.
func (t *Table) take(text, path string) string {
	if len(text) < shortestList {
		return text
	}
	root, err := rawjson.Parse(text)
	if err != nil {
		return text
	}
	var patch rawjson.Patch
	t.walk(root, path, &patch)
	return patch.Apply(root)
}

func (t *Table) walk(v rawjson.Value, path string, patch *rawjson.Patch) {
	switch size, n := len(v.Raw()), v.Len(); {
	case size < shortestList:
	case v.Kind() == rawjson.String:
		// Tools often wrap their JSON in a string.
		before := t.Lists
		if around := t.take(v.Str(), path); t.Lists > before {
			patch.Replace(v, rawjson.Quote(around))
		}
	case v.Kind() == rawjson.Array && n > 1 && size/n <= longestRow:
		for _, element := range v.Elements() {
			t.Rows = append(t.Rows, Row{element, path})
		}
		t.Lists++
		patch.Replace(v, "[…]")
	default:
		for i, element := range v.Elements() {
			t.walk(element, path+"["+strconv.Itoa(i)+"]", patch)
		}
		for key, member := range v.Members() {
			t.walk(member, path+"."+key, patch)
		}
	}
}
