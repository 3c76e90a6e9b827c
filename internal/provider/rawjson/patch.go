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

type action uint8

const (
	replace action = iota
	remove
	insert
	add
	prepend
	prefix
	suffix
)

type change struct {
	at     int32
	action action
	text   string
}

func (p *Patch) record(v Value, a action, text string) {
	if v.doc != nil {
		p.changes = append(p.changes, change{v.at, a, text})
	}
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
	slices.SortStableFunc(p.changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	_, changes := split(p.changes, v.at)
	changes, _ = split(changes, v.doc.nodes[v.at].next)
	return v.doc.render(dst, v.at, changes)
}

// split divides sorted changes into those before a node and the rest.
func split(changes []change, at int32) (before, rest []change) {
	i := 0
	for i < len(changes) && changes[i].at < at {
		i++
	}
	return changes[:i], changes[i:]
}

func (d *document) render(dst []byte, at int32, changes []change) []byte {
	own, inner := split(changes, at+1)
	for _, c := range slices.Backward(own) {
		if c.action == replace {
			return append(dst, c.text...)
		}
	}
	switch n := d.nodes[at]; {
	case len(changes) == 0 || n.kind() < String:
		return append(dst, d.text[n.start:n.end]...)
	case n.kind() == String:
		dst = appendAffixes(append(dst, '"'), own, prefix)
		dst = appendAffixes(append(dst, d.inner(at)...), own, suffix)
		return append(dst, '"')
	default:
		return d.renderContainer(dst, at, own, inner)
	}
}

func appendAffixes(dst []byte, changes []change, a action) []byte {
	for _, c := range changes {
		if c.action == a {
			dst = appendEscaped(dst, c.text)
		}
	}
	return dst
}

// onlyOpens reports whether a change does no more than add to the start of a string,
// or of an object that has members.
func (d *document) onlyOpens(c change) bool {
	return c.action == prefix || c.action == prepend && d.nodes[c.at].next > c.at+1
}

// renderOpened is the quick way for such changes, which are the commonest.
func (d *document) renderOpened(dst []byte, n node, changes []change) []byte {
	copied := n.start
	for _, c := range changes {
		inside := d.nodes[c.at].start + 1
		if dst, copied = append(dst, d.text[copied:inside]...), inside; c.action == prefix {
			dst = appendEscaped(dst, c.text)
		} else {
			dst = append(append(dst, c.text...), ',')
		}
	}
	return append(dst, d.text[copied:n.end]...)
}

func (d *document) renderContainer(dst []byte, at int32, own, inner []change) []byte {
	n := d.nodes[at]
	if len(own) == 0 && !slices.ContainsFunc(inner, func(c change) bool { return !d.onlyOpens(c) }) {
		return d.renderOpened(dst, n, inner)
	}
	dst = append(dst, d.text[n.start])
	opened, copied := len(dst), n.start+1
	appendItems := func(changes []change, a action) {
		for _, c := range changes {
			if c.action == a {
				if len(dst) > opened {
					dst = append(dst, ',')
				}
				dst = append(dst, c.text...)
			}
		}
	}
	appendItems(own, prepend)
	for child := at + 1; child < n.next; child = d.nodes[child].next {
		if n.kind() == Object {
			child++
		}
		// The lead is the comma, the space and the key that come before the child.
		lead, first := d.text[copied:d.nodes[child].start], copied == n.start+1
		copied = d.nodes[child].end
		var within []change
		within, inner = split(inner, d.nodes[child].next)
		childOwn, _ := split(within, child+1)
		appendItems(childOwn, insert)
		if slices.ContainsFunc(childOwn, func(c change) bool { return c.action == remove }) {
			continue
		}
		if first && len(dst) > opened {
			dst = append(dst, ',')
		} else if !first && len(dst) == opened {
			_, lead, _ = strings.Cut(lead, ",")
		}
		dst = d.render(append(dst, lead...), child, within)
	}
	appendItems(own, add)
	return append(dst, d.text[copied:n.end]...)
}
