package rawjson

import (
	"cmp"
	"slices"
	"strings"
)

// Patch collects changes to the values of one parsed text. The zero Patch is
// ready. Changes to a missing value, or inside one that is replaced or removed,
// do nothing. JSON passed as raw is trusted to be valid.
type Patch struct {
	changes []change
}

// An action's rank orders the changes that start at one place.
type action uint8

const (
	prepend action = iota
	insert
	add
	remove
	prefix
	suffix
	replace
)

// change puts text in place of some bytes, which may be none.
type change struct {
	start, end int32
	action     action
	text       string
}

const space = " \t\r\n"

func (p *Patch) record(v Value, a action, text string) {
	start, end := v.Span()
	if v.doc == nil {
		return
	}
	switch a {
	case prepend, prefix:
		start, end = start+1, start+1
	case suffix:
		start, end = end-1, end-1
	case add:
		start = len(strings.TrimRight(v.doc.text[:end-1], space))
		end = start
	case insert:
		start, end = v.lead(), v.lead()
	case remove:
		start = v.lead()
	case replace:
	}
	p.changes = append(p.changes, change{int32(start), int32(end), a, text})
}

// lead returns the offset of the comma, the space and the key that come before v.
func (v Value) lead() int {
	before := strings.TrimRight(v.doc.text[:v.doc.nodes[v.at].start], space)
	if strings.HasSuffix(before, ":") {
		return Value{v.doc, v.at - 1}.lead()
	}
	return len(strings.TrimRight(before, space+","))
}

// Empty reports whether the patch holds no change.
func (p *Patch) Empty() bool { return len(p.changes) == 0 }

// Take returns the changes so far as a patch of their own, and leaves p empty.
// The two share memory, which spares an allocation for each of many patches.
func (p *Patch) Take() Patch {
	taken := Patch{slices.Clip(p.changes)}
	if p.changes = p.changes[len(p.changes):]; cap(p.changes) == 0 && !taken.Empty() {
		p.changes = make([]change, 0, 64)
	}
	return taken
}

// Replace puts raw in place of v. Of two replacements the later wins.
func (p *Patch) Replace(v Value, raw string) { p.record(v, replace, raw) }

// Remove takes an element out of its array, or a member out of its object.
func (p *Patch) Remove(v Value) { p.record(v, remove, "") }

// Delete removes each member of object that has the key.
func (p *Patch) Delete(object Value, key string) {
	for k, v := range object.Members() {
		if k == key {
			p.Remove(v)
		}
	}
}

// Set replaces a member of object, or adds it at the end.
func (p *Patch) Set(object Value, key, raw string) {
	if v := object.Get(key); v.Kind() != Missing {
		p.Replace(v, raw)
	} else if object.Kind() == Object {
		p.record(object, add, Quote(key)+":"+raw)
	}
}

// Append adds an element at the end of array.
func (p *Patch) Append(array Value, raw string) {
	if array.Kind() == Array {
		p.record(array, add, raw)
	}
}

// Prepend puts raw, which is a key, a colon and a value, at the start of object.
func (p *Patch) Prepend(object Value, raw string) {
	if object.Kind() == Object {
		p.record(object, prepend, raw)
	}
}

// InsertBefore puts raw before v, even if v is removed. In an array raw is an
// element, and in an object it is a key, a colon and a value.
func (p *Patch) InsertBefore(v Value, raw string) { p.record(v, insert, raw) }

// Prefix puts text at the start of the string v, whose own bytes are kept.
func (p *Patch) Prefix(v Value, text string) {
	if v.Kind() == String {
		p.record(v, prefix, text)
	}
}

// Suffix puts text at the end of the string v, whose own bytes are kept.
func (p *Patch) Suffix(v Value, text string) {
	if v.Kind() == String {
		p.record(v, suffix, text)
	}
}

// Apply returns v with the changes that lie within it.
func (p *Patch) Apply(v Value) string {
	if p.Empty() {
		return v.Raw()
	}
	return string(p.AppendTo(make([]byte, 0, min(len(v.Raw())+64, 4096)), v)) // A patch may take out nearly all.
}

// AppendTo appends what [Patch.Apply] returns.
func (p *Patch) AppendTo(dst []byte, v Value) []byte {
	if v.doc == nil {
		return dst
	}
	slices.SortStableFunc(p.changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.action, b.action)) })
	n, unmended := v.doc.nodes[v.at], false
	write := func(piece string) {
		if unmended && piece != "" {
			dst, unmended = appendListed(dst, piece), false
		} else {
			dst = append(dst, piece...)
		}
	}
	copied := n.start
	for i, c := range p.changes {
		within := n.start < c.start && c.end < n.end || c.action == replace && c.start == n.start
		overruled := c.action == replace && i+1 < len(p.changes) && p.changes[i+1].start == c.start
		if !within || overruled || c.start < copied {
			continue
		}
		write(v.doc.text[copied:c.start])
		switch copied = c.end; c.action {
		case prefix, suffix:
			dst = appendEscaped(dst, c.text)
		case replace:
			write(c.text)
		case remove:
			unmended = true
		case prepend, insert, add:
			dst, unmended = appendListed(dst, c.text), true
		}
	}
	write(v.doc.text[copied:n.end])
	return dst
}

// appendListed goes on from an opening bracket, or from the end of an element or a
// member. It adds the comma that the piece lacks, or leaves out one that it must not have.
func appendListed(dst []byte, piece string) []byte {
	opened, next := strings.IndexByte("[{", dst[len(dst)-1]) >= 0, strings.TrimLeft(piece, space)
	if rest, parted := strings.CutPrefix(next, ","); opened && parted {
		piece = rest
	} else if !opened && (next == "" || strings.IndexByte(",]}", next[0]) < 0) {
		dst = append(dst, ',')
	}
	return append(dst, piece...)
}
