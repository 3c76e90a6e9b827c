// Package rawjson reads and edits JSON without re-encoding it.
//
// [Parse] checks a text in one pass and notes where each value lies. A [Value]
// is such a place, and a [Patch] changes some of them and keeps all other bytes.
package rawjson

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxDepth is how deeply arrays and objects may nest.
const MaxDepth = 200

// SyntaxError says why a text is refused, and at which byte, counting from 0.
type SyntaxError struct {
	Offset  int
	Reason  string
	TooDeep bool
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s at byte %d", e.Reason, e.Offset) }

// node is a value or a key. Nodes are in document order, so the children of one
// lie between it and next.
type node struct {
	start, end, next int32

	// info holds the kind and, above it, a string's place in document.decoded,
	// counted from 1. That is zero for a string with no escape.
	info uint32
}

const kindBits = 3

func (n *node) kind() Kind    { return Kind(n.info & (1<<kindBits - 1)) }
func (n *node) escaped() bool { return n.info >= 1<<kindBits }

type document struct {
	text  string
	nodes []node
	err   *SyntaxError

	// Finding a string's escapes is most of the work of decoding it, so both are
	// done at once, in scratch.
	decoded []string
	scratch []byte

	// badUTF8 says that the text has an invalid byte. Escapes never add one.
	badUTF8 bool
}

// Parse reads a text that holds one JSON value. Its error is a [*SyntaxError].
func Parse(text string) (Value, error) {
	if len(text) > math.MaxInt32 {
		return Value{}, &SyntaxError{Offset: math.MaxInt32, Reason: "JSON is longer than 2 GiB"}
	}
	d := &document{text: text, nodes: make([]node, 0, min(len(text)/8+4, 64))}
	if end := d.value(d.skipSpace(0), 0); end != failed && d.skipSpace(end) < len(text) {
		d.unexpected(d.skipSpace(end), "nothing after the value")
	}
	if d.err != nil {
		return Value{}, d.err
	}
	d.scratch, d.badUTF8 = nil, !utf8.ValidString(text)
	return Value{doc: d}, nil
}

// Of is Parse for when the reason does not matter: what is not JSON is missing.
func Of(text string) Value {
	v, _ := Parse(text)
	return v
}

// The scanning methods return the offset after what they read, or failed.
const failed = -1

func (d *document) unexpected(i int, want string) int {
	found := "the end of the JSON"
	if i < len(d.text) {
		r, _ := utf8.DecodeRuneInString(d.text[i:])
		found = fmt.Sprintf("%q", r)
	}
	d.err = &SyntaxError{Offset: i, Reason: "expected " + want + ", found " + found}
	return failed
}

func (d *document) peek(i int) byte {
	if i < len(d.text) {
		return d.text[i]
	}
	return 0
}

func (d *document) skipSpace(i int) int {
	for s := d.text; i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\n' || s[i] == '\t' || s[i] == '\r'); {
		i++
	}
	return i
}

func (d *document) add(kind Kind, start, end int) int {
	if len(d.nodes) == cap(d.nodes) {
		d.grow(end)
	}
	d.nodes = append(d.nodes, node{int32(start), int32(end), int32(len(d.nodes) + 1), uint32(kind)})
	return end
}

// grow expects the rest of the text to be as dense as what has been read. Left
// to append, the copying would take longer than the scan.
func (d *document) grow(read int) {
	factor := min(max(1.1*float64(len(d.text))/float64(read+1), 1.5), 16)
	d.nodes = append(make([]node, 0, int(factor*float64(len(d.nodes)))), d.nodes...)
}

func (d *document) value(i, depth int) int {
	switch c := d.peek(i); {
	case c == '"':
		return d.str(i)
	case c == '{':
		return d.container(i, depth, Object, '}')
	case c == '[':
		return d.container(i, depth, Array, ']')
	case c == '-' || isDigit(c):
		return d.number(i)
	case strings.HasPrefix(d.text[i:], "true"):
		return d.add(Bool, i, i+len("true"))
	case strings.HasPrefix(d.text[i:], "false"):
		return d.add(Bool, i, i+len("false"))
	case strings.HasPrefix(d.text[i:], "null"):
		return d.add(Null, i, i+len("null"))
	}
	return d.unexpected(i, "a value")
}

func (d *document) container(i, depth int, kind Kind, closer byte) int {
	if depth == MaxDepth {
		d.err = &SyntaxError{Offset: i, Reason: fmt.Sprintf("JSON is nested more than %d deep", MaxDepth), TooDeep: true}
		return failed
	}
	self := len(d.nodes)
	d.add(kind, i, i)
	i = d.skipSpace(i + 1)
	for more := d.peek(i) != closer; more; {
		if kind == Object {
			if i = d.key(i); i == failed {
				return failed
			}
		}
		if i = d.value(i, depth+1); i == failed {
			return failed
		}
		switch i = d.skipSpace(i); d.peek(i) {
		case ',':
			i = d.skipSpace(i + 1)
		case closer:
			more = false
		default:
			return d.unexpected(i, fmt.Sprintf("',' or '%c'", closer))
		}
	}
	d.nodes[self].end, d.nodes[self].next = int32(i+1), int32(len(d.nodes))
	return i + 1
}

func (d *document) key(i int) int {
	if d.peek(i) != '"' {
		return d.unexpected(i, "a key in double quotes")
	}
	if i = d.str(i); i == failed {
		return failed
	}
	if i = d.skipSpace(i); d.peek(i) != ':' {
		return d.unexpected(i, "':'")
	}
	return d.skipSpace(i + 1)
}

func (d *document) str(start int) int {
	i := nextSpecial(d.text, start+1)
	if d.peek(i) == '"' {
		return d.add(String, start, i+1)
	}
	end := d.decode(start+1, i)
	if end != failed {
		d.add(String, start, end)
		d.nodes[len(d.nodes)-1].info |= uint32(len(d.decoded)) << kindBits
	}
	return end
}

// decode reads on from i in a string whose text begins at start, and adds the text
// to d.decoded.
func (d *document) decode(start, i int) int {
	// A huge text is put together from pieces, which takes less memory than doubling.
	const mostScratch = 64 << 10
	s, out := d.text, d.scratch[:0]
	pieces := append(make([]string, 0, 2), s[start:i])
	for {
		if full := cap(out)-len(out) < 2*wordBytes; full && len(out) >= mostScratch {
			pieces, out = append(pieces, string(out)), out[:0]
		} else if full {
			out = slices.Grow(out, len(out)+8*wordBytes)
		}
		read, written := decodeRun(out[len(out):cap(out)], s[i:])
		i, out = i+read, out[:len(out)+written]
		switch {
		case i == len(s):
			return d.unexpected(i, "a closing quote")
		case s[i] == '"':
			text := join(pieces, out)
			d.decoded, d.scratch = append(d.decoded, text), out
			return i + 1
		case s[i] < ' ':
			return d.unexpected(i, "a closing quote or an escape")
		case s[i] != '\\':
			out, i = append(out, s[i]), i+1
		case unescaped[d.peek(i+1)] != 0:
			out, i = append(out, unescaped[s[i+1]]), i+2
		case d.peek(i+1) != 'u':
			return d.unexpected(i+1, "an escape after the backslash")
		case hex4(s[i+2:]) < 0:
			return d.unexpected(i+2, "four hexadecimal digits")
		default:
			r, size := unicodeEscape(s[i:])
			out, i = utf8.AppendRune(out, r), i+size
		}
	}
}

func join(pieces []string, last []byte) string {
	size := len(last)
	for _, piece := range pieces {
		size += len(piece)
	}
	var text strings.Builder
	text.Grow(size)
	for _, piece := range pieces {
		text.WriteString(piece)
	}
	text.Write(last)
	return text.String()
}

// Strings are most of a request, so they are searched eight bytes at a time.
const wordBytes, ones, highs = 8, 0x0101010101010101, 0x8080808080808080

func word(b string) uint64 {
	_ = b[7]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// specials sets the high bit of the first quote, backslash or control character
// in w, and of no byte before it.
func specials(w uint64) uint64 {
	return ((w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) &^ w & highs
}

// nextSpecial finds the next quote, backslash or control character, or the end.
func nextSpecial(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		if hits := specials(word(s[i : i+8])); hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

func (d *document) number(start int) int {
	i := start
	if d.peek(i) == '-' {
		i++
	}
	if d.peek(i) == '0' {
		i++
	} else if i = d.digits(i); i == failed {
		return failed
	}
	if d.peek(i) == '.' {
		if i = d.digits(i + 1); i == failed {
			return failed
		}
	}
	if c := d.peek(i); c == 'e' || c == 'E' {
		if i++; d.peek(i) == '+' || d.peek(i) == '-' {
			i++
		}
		if i = d.digits(i); i == failed {
			return failed
		}
	}
	return d.add(Number, start, i)
}

func (d *document) digits(i int) int {
	if !isDigit(d.peek(i)) {
		return d.unexpected(i, "a digit")
	}
	for isDigit(d.peek(i)) {
		i++
	}
	return i
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
