package rawjson

import (
	"slices"
	"strings"
)

// Compact returns the value without the space between its tokens.
func (v Value) Compact() string {
	if v.Kind() < Array || !v.spaced() {
		return v.Raw()
	}
	return string(v.appendCompact(make([]byte, 0, len(v.Raw()))))
}

// spaced compares the length that the tokens need with the length written.
func (v Value) spaced() bool {
	nodes := v.doc.nodes[v.at:v.doc.nodes[v.at].next]
	need := len(nodes) - 1 // Each child is followed by a comma, a colon or a closing bracket.
	for i, n := range nodes {
		switch {
		case n.kind < Array:
			need += int(n.end - n.start)
		case n.next == v.at+int32(i)+1:
			need += len("[]")
		default:
			need += len("[")
		}
	}
	return need != len(v.Raw())
}

func (v Value) appendCompact(dst []byte) []byte {
	raw := v.Raw()
	if v.Kind() < Array {
		return append(dst, raw...)
	}
	dst = append(dst, raw[0])
	for i, at := 0, v.at+1; at < v.doc.nodes[v.at].next; i, at = i+1, v.doc.nodes[at].next {
		if v.Kind() == Object && i%2 == 1 {
			dst = append(dst, ':')
		} else if i > 0 {
			dst = append(dst, ',')
		}
		dst = Value{v.doc, at}.appendCompact(dst)
	}
	return append(dst, raw[len(raw)-1])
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
		if raw := v.Raw(); d.nodes[v.at].escaped && hasOptionalEscape(d.inner(v.at)) {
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
		slices.SortStableFunc(keys, func(a, b int32) int { return strings.Compare(d.keyAt(a), d.keyAt(b)) })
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
