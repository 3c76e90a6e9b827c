package rawjson

import (
	"iter"
	"math"
	"strconv"
)

// Kind is a JSON type.
type Kind uint8

// The kinds. Missing is that of the zero Value.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// String names the kind as an error message would, such as "an array".
func (k Kind) String() string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// Value is a place in a parsed text. Asking for what it is not, or does not
// have, gives a zero result, so that lookups can be chained.
type Value struct {
	doc *document
	at  int32
}

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Missing
	}
	return v.doc.nodes[v.at].kind()
}

// Present reports whether the value is neither missing nor null.
func (v Value) Present() bool { return v.Kind() > Null }

// Span returns the value's offsets in the parsed text.
func (v Value) Span() (start, end int) {
	if v.doc == nil {
		return 0, 0
	}
	n := &v.doc.nodes[v.at]
	return int(n.start), int(n.end)
}

// Raw returns the value as it is written.
func (v Value) Raw() string {
	if v.doc == nil {
		return ""
	}
	n := &v.doc.nodes[v.at]
	return v.doc.text[n.start:n.end]
}

// Str returns a string's text, with U+FFFD for each invalid byte or lone
// surrogate. It may share memory with the parsed text.
func (v Value) Str() string {
	if v.Kind() != String {
		return ""
	}
	if !v.doc.badUTF8 {
		return v.doc.textAt(v.at)
	}
	return validUTF8(v.doc.textAt(v.at))
}

// Int returns a number's whole part, held within 32 bits.
func (v Value) Int() int {
	if v.Kind() != Number {
		return 0
	}
	f, _ := strconv.ParseFloat(v.Raw(), 64) // Out of range gives an infinity.
	return int(max(math.MinInt32, min(f, math.MaxInt32)))
}

// Bool reports whether the value is true.
func (v Value) Bool() bool { return v.Raw() == "true" }

// Get follows a path of keys. Of a repeated key it takes the last.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		if v.Kind() != Object {
			return Value{}
		}
		d, found, quoted := v.doc, Value{}, int32(len(key)+2)
		for nodes, k := d.nodes[:d.nodes[v.at].next], int(v.at+1); k+1 < len(nodes); k = int(nodes[k+1].next) {
			if n := &nodes[k]; (n.end-n.start == quoted || n.escaped()) && d.textAt(int32(k)) == key {
				found = Value{d, int32(k + 1)}
			}
		}
		v = found
	}
	return v
}

// First returns the first of the object's members with these keys that is present.
func (v Value) First(keys ...string) Value {
	for _, key := range keys {
		if member := v.Get(key); member.Present() {
			return member
		}
	}
	return Value{}
}

// Has reports whether a member with any of the keys is present.
func (v Value) Has(keys ...string) bool { return v.First(keys...).Present() }

// OneOrMany yields an array's elements, or a lone object that stands for one.
func OneOrMany(v Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() == Object {
			yield(v)
			return
		}
		for _, element := range v.Elements() {
			if !yield(element) {
				return
			}
		}
	}
}

// Members yields an object's keys and values in order.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != Object {
			return
		}
		d := v.doc
		for k := v.at + 1; k < d.nodes[v.at].next; k = d.nodes[k+1].next {
			if !yield(d.textAt(k), Value{d, k + 1}) {
				return
			}
		}
	}
}

// Elements yields an array's indexes and values in order.
func (v Value) Elements() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.Kind() != Array {
			return
		}
		d := v.doc
		for i, at := 0, v.at+1; at < d.nodes[v.at].next; i, at = i+1, d.nodes[at].next {
			if !yield(i, Value{d, at}) {
				return
			}
		}
	}
}

// Index returns an array's element. It takes time in proportion to i.
func (v Value) Index(i int) Value {
	for j, element := range v.Elements() {
		if j == i {
			return element
		}
	}
	return Value{}
}

// Len counts an array's elements or an object's members.
func (v Value) Len() int {
	if v.doc == nil {
		return 0
	}
	n, nodes := 0, v.doc.nodes
	for at := v.at + 1; at < nodes[v.at].next; at = nodes[at].next {
		n++
	}
	if v.Kind() == Object {
		return n / 2
	}
	return n
}

func (d *document) inner(at int32) string { return d.text[d.nodes[at].start+1 : d.nodes[at].end-1] }

// textAt returns the text of a key or a string.
func (d *document) textAt(at int32) string {
	if n := &d.nodes[at]; n.escaped() {
		return d.decoded[n.info>>kindBits-1]
	}
	return d.inner(at)
}

// Raws returns an array's elements as they are written.
func (v Value) Raws() (raws []string) {
	for _, element := range v.Elements() {
		raws = append(raws, element.Raw())
	}
	return raws
}
