// Package ledger picks, from text that is being hidden, the exact values that
// an agent is most likely to want again, and lists them with their labels and
// sources.
package ledger

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Author says who wrote a text.
type Author int

// The authors. Call is the agent, in a tool's arguments.
const (
	Tool Author = iota
	User
	Agent
	Call
	authors
)

// Text is one part of a message.
type Text struct {
	Author Author
	Body   string

	// CallID and Tool belong to a call or its result.
	CallID, Tool string
}

// Fact is a value, with what it is and where it came from.
type Fact struct {
	value string
	kind  kind
	origin

	// seen is how often, and how lately, each author has used it.
	seen [authors]use

	// order is when its origin was read, and so its place in a list.
	order int
}

type use struct {
	weight float32
	last   int32
}

type origin struct {
	source, label string

	// trust decides between two origins of one value.
	trust trust
}

type trust int8

const (
	mentioned trust = iota
	inFile
	inArguments
	inRecord
	defined
)

// Index holds the facts of a conversation.
type Index struct {
	facts    map[string]*Fact
	capacity int
	messages int32
	read     int

	// calls holds the sources of the latest calls, for their results.
	calls []callSource
}

// NewIndex returns an empty Index. To bound its time and memory, it forgets the
// weaker half of its facts whenever it holds more than capacity.
func NewIndex(capacity int) *Index { return &Index{facts: map[string]*Fact{}, capacity: capacity} }

// Len returns the number of messages added.
func (x *Index) Len() int { return int(x.messages) }

// Capacity returns what NewIndex was given.
func (x *Index) Capacity() int { return x.capacity }

// Bytes returns about the length of a list of every fact, or most if that is less.
func (x *Index) Bytes(most int) int {
	n := 0
	for _, f := range x.facts {
		n += len(f.value) + len(f.label) + len(f.source) + len("; : ")
		if n >= most {
			return most
		}
	}
	return n
}

// Add reads the next message.
func (x *Index) Add(texts []Text) {
	x.messages++
	for _, t := range texts {
		found := extract(t, x.sourceOf(t))
		// One value among hundreds in a dump says less than one among three.
		weight := float32(1 / math.Sqrt(1+float64(len(found))/crowd))
		for _, m := range found {
			x.note(m, t.Author, weight)
		}
	}
	if len(x.facts) > x.capacity {
		for _, f := range x.ranked()[x.capacity/2:] {
			delete(x.facts, f.value)
		}
	}
}

func (x *Index) note(m mention, author Author, weight float32) {
	x.read++
	f := x.facts[m.value]
	if f == nil {
		f = &Fact{value: m.value, kind: m.kind, origin: m.origin, order: x.read}
		x.facts[m.value] = f
	}
	if m.trust > f.trust {
		f.origin, f.order = m.origin, x.read
	}
	if u := &f.seen[author]; u.last != x.messages {
		u.weight, u.last = u.weight+weight, x.messages
	} else {
		u.weight += weight * repeatWeight
	}
}

const (
	// crowd is how many values a text can hold before each counts for less.
	crowd = 30

	// repeatWeight is for each further use within one message.
	repeatWeight = 0.1

	// halfLife is how many messages it takes for a use to count half.
	halfLife = 20
)

// worth is how likely the fact is to be wanted, against the room that it takes.
// What the user or the agent wrote counts for far more than what a tool printed.
func (x *Index) worth(f *Fact) float64 {
	authorWeight := [authors]float64{Tool: 1, User: 20, Agent: 10, Call: 20}
	score := 0.0
	for author, u := range f.seen {
		if u.weight > 0 {
			score += authorWeight[author] * math.Sqrt(float64(u.weight)) / float64(x.messages-u.last+halfLife)
		}
	}
	switch {
	case f.trust == defined || f.kind == identifier && namesAnID(f.label):
		score *= 2
	case isDecimal(f.value):
		// It measures a thing, where a code names one.
		score /= 2
	}
	return score * f.kind.weight() / math.Sqrt(float64(8+len(f.value)))
}

func (x *Index) ranked() []*Fact {
	type rated struct {
		*Fact
		worth float64
	}
	all := make([]rated, 0, len(x.facts))
	for _, f := range x.facts {
		all = append(all, rated{f, x.worth(f)})
	}
	slices.SortFunc(all, func(a, b rated) int {
		if a.worth != b.worth {
			return cmp.Compare(b.worth, a.worth)
		}
		return strings.Compare(a.value, b.value)
	})
	facts := make([]*Fact, len(all))
	for i, r := range all {
		facts[i] = r.Fact
	}
	return facts
}
