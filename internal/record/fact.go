package record

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
)

// mention is one use of a value in a text.
type mention struct {
	value string
	kind  kind
	origin
}

// origin says where a value stood, so that it can be shown with its owner.
type origin struct {
	source

	// For a field of JSON: the path to its object, what tells that object from
	// others of its list, and the field's own key.
	object, row, field string

	// phrase holds the words around a value in running text.
	phrase string

	// listing says that it is one of many such in a tool's output.
	listing bool

	// trust decides between two origins of one value.
	trust trust
}

type trust int8

const (
	unlisted trust = iota // counts as a use, but is no reason to list it
	mentioned
	inFile
	inArguments
	inRecord
	defined
)

// fact is a value that the record may list, with the origin of its best mention.
// There are thousands, so it is laid out to be small.
type fact struct {
	value, field, phrase string
	*owner

	// seen is how often, and how lately, each author has used it.
	seen [authors]use

	// order is when its origin was read, and so its place in a list.
	order int32

	kind    kind
	trust   trust
	listing bool
}

// owner is the part of an origin that neighbouring facts share.
type owner struct {
	source
	object, row string
}

type use struct {
	weight float32
	last   int32
}

const (
	// crowd is how many values a text can hold before each counts for less.
	crowd = 30

	// repeatWeight is for each further use within one message.
	repeatWeight = 0.1

	// halfLife is how many messages it takes for a use to count half.
	halfLife = 20
)

func (x *Index) collect(t Text, from source) {
	found := extract(t, from)
	// One value among hundreds in a dump says less than one among three.
	weight := float32(1 / math.Sqrt(1+float64(len(found))/crowd))
	call, shared := maphash.String(x.seed, from.arguments), &owner{}
	for _, m := range found {
		// A name means the same wherever it stands, and a price only in its place.
		key := m.value
		if m.kind > symbol && m.phrase == "" {
			at := maphash.Comparable(x.seed, [...]string{m.name, m.object, m.row, m.field})
			key = string(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), at^call))
		}
		x.read++
		f := x.facts[key]
		if f == nil {
			f = &fact{}
			x.facts[key] = f
		}
		if f.order == 0 || m.trust > f.trust || m.kind > symbol {
			if o := (owner{m.source, m.object, m.row}); o != *shared {
				shared = new(o)
			}
			*f = fact{m.value, m.field, m.phrase, shared, f.seen, x.read, m.kind, m.trust, m.listing}
		}
		if u := &f.seen[t.Author]; u.last != x.messages {
			u.weight, u.last = u.weight+weight, x.messages
		} else {
			u.weight += weight * repeatWeight
		}
	}
}

// interest is how likely a value is to be wanted. What the user or the agent wrote
// counts for far more than what a tool printed.
func (x *Index) interest(f *fact) (score float64) {
	authorWeight := [authors]float64{Tool: 1, User: 20, Agent: 10, Call: 20}
	for author, u := range f.seen {
		if u.weight > 0 {
			score += authorWeight[author] * math.Sqrt(float64(u.weight)) / float64(x.messages-u.last+halfLife)
		}
	}
	return score
}

// worth weighs that against the room that the fact takes.
func (x *Index) worth(f *fact) float64 {
	score := x.interest(f)
	switch row := x.facts[f.row]; {
	case f.trust == defined || f.kind == identifier && (namesAnID(f.field) || f.value == f.row):
		score *= 2
	case row != nil && f.kind > symbol:
		score = max(score, x.interest(row))
	case isDecimal(f.value):
		score /= 2 // it measures a thing, where a code names one
	}
	return score * f.kind.weight() / math.Sqrt(float64(8+max(len(f.value), len(f.phrase))))
}

func (x *Index) ranked() []*fact {
	type rated struct {
		*fact
		worth float64
	}
	all := make([]rated, 0, len(x.facts))
	for _, f := range x.facts {
		all = append(all, rated{f, x.worth(f)})
	}
	slices.SortFunc(all, func(a, b rated) int { return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(a.order, b.order)) })
	facts := make([]*fact, len(all))
	for i, r := range all {
		facts[i] = r.fact
	}
	return facts
}
