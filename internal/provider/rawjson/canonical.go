package rawjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Compact returns the value without the space between its tokens.
func (v Value) Compact() string {
	var out bytes.Buffer
	_ = json.Compact(&out, []byte(v.Raw())) // Only a missing value fails, and it is empty.
	return out.String()
}

// Canonical returns the value compact, with its keys sorted and its strings
// escaped as by [Quote], so that it reads the same whichever library wrote it.
// Numbers stay as written.
func (v Value) Canonical() string {
	if v.doc == nil {
		return ""
	}
	var out strings.Builder
	out.Grow(len(v.Raw()))
	v.writeCanonical(&out)
	return out.String()
}

func (v Value) writeCanonical(out *strings.Builder) {
	d := v.doc
	switch v.Kind() {
	case String:
		if raw := v.Raw(); d.nodes[v.at].escaped() && hasOptionalEscape(d.inner(v.at)) {
			out.WriteString(Quote(v.Str()))
		} else {
			out.WriteString(validUTF8(raw))
		}
	case Array:
		out.WriteByte('[')
		for i, element := range v.Elements() {
			if i > 0 {
				out.WriteByte(',')
			}
			element.writeCanonical(out)
		}
		out.WriteByte(']')
	case Object:
		keys := make([]int32, 0, 8)
		for k := v.at + 1; k < d.nodes[v.at].next; k = d.nodes[k+1].next {
			keys = append(keys, k)
		}
		slices.SortStableFunc(keys, func(a, b int32) int { return strings.Compare(d.textAt(a), d.textAt(b)) })
		out.WriteByte('{')
		for i, k := range keys {
			if i > 0 {
				out.WriteByte(',')
			}
			Value{d, k}.writeCanonical(out)
			out.WriteByte(':')
			Value{d, k + 1}.writeCanonical(out)
		}
		out.WriteByte('}')
	default:
		out.WriteString(v.Raw())
	}
}

// hasOptionalEscape reports whether Quote might spell a string's inside another way.
func hasOptionalEscape(raw string) bool {
	for i := 0; ; i += 2 {
		if i = nextSpecial(raw, i); i+1 >= len(raw) {
			return false
		}
		if c := raw[i+1]; c == 'u' || c == '/' || c == 'b' || c == 'f' {
			return true
		}
	}
}
