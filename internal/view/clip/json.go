package clip

import (
	"sort"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/markup"
)

// JSON is Text for what may be JSON, which then stays valid and keeps its structure.
// Long strings lose their middle, and long lists and objects their end. A list says
// how many of its elements are shown.
func JSON(s string, keep int, marker Marker) string {
	if len(s) <= keep {
		return s
	}
	root, err := rawjson.Parse(s)
	if err != nil || root.Kind() == rawjson.Number {
		return Text(s, keep, marker)
	}
	if short := value(root, keep, marker); len(short) < len(s) {
		return short
	}
	return s
}

// smallValue is a size in bytes below which a value is kept whole or not at all.
const smallValue = 160

const shortEnd = 48

func value(v rawjson.Value, keep int, marker Marker) string {
	switch raw := v.Raw(); {
	case len(raw) <= keep:
		return raw
	case v.Kind() == rawjson.String:
		// Keep is for the string as written, escapes included. It may hold JSON itself.
		text := v.Str()
		return rawjson.Quote(JSON(text, keep*len(text)/len(raw), marker))
	case v.Kind() == rawjson.Array:
		return "[" + members(v, keep, marker) + "]"
	case v.Kind() == rawjson.Object:
		return "{" + members(v, keep, marker) + "}"
	default:
		return raw
	}
}

// members shares keep out between an object's members, so that short ones stay
// whole. A list keeps its first elements whole, since half a row is of little use:
// only one that could never fit is cut within.
func members(v rawjson.Value, keep int, marker Marker) string {
	var values []rawjson.Value
	for _, member := range v.Members() {
		values = append(values, member)
	}
	for _, element := range v.Elements() {
		values = append(values, element)
	}
	// A label is all that stands before a value: its comma, its key and any spaces.
	labels := make([]string, len(values))
	offset, end := v.Span()
	for i, at := 0, 1; i < len(values); i++ {
		start, next := values[i].Span()
		labels[i], at = v.Raw()[at:start-offset], next-offset
	}
	share := keep
	if v.Kind() == rawjson.Object {
		share = max(min(smallValue, keep), sort.Search(keep, func(share int) bool {
			total := 0
			for i, member := range values {
				total += len(labels[i]) + min(len(member.Raw()), share+1) + 1
			}
			return total > keep
		}))
	}
	var written []string
	for i, member := range values {
		size := min(len(member.Raw()), share)
		divisible := v.Kind() == rawjson.Object && member.Kind() == rawjson.String
		// The end of an object often says how things went, and may be shorter than a marker.
		if start, _ := member.Span(); v.Kind() == rawjson.Object && len(labels[i])+end-start <= shortEnd {
			written = append(written, labels[i]+member.Raw())
			continue
		}
		row := v.Kind() == rawjson.Array && len(member.Raw()) <= share
		if i > 0 && len(labels[i])+size > keep && (row || keep < smallValue && !divisible) || keep <= 0 || len(labels[i]) > keep+smallValue {
			start, _ := member.Span()
			rest := `"…":` + rawjson.Quote(marker(end-start))
			if v.Kind() == rawjson.Array {
				rest = rawjson.Quote(markup.RowsShown(i, len(values)) + marker(end-start))
			}
			if i > 0 {
				rest = "," + rest
			}
			written = append(written, rest)
			break
		}
		size = min(size, keep)
		written, keep = append(written, labels[i]+value(member, size, marker)), keep-len(labels[i])-size-1
	}
	return strings.Join(written, "")
}
