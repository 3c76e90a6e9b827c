package claude

import (
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Numbering leads from the place of a source in the request that was sent to its
// place in the client's history. It reads neither until a reply cites something.
type Numbering struct {
	Cleaner provider.Cleaner

	// Sources lists what identifies each source of a kind in a message.
	Sources func(message rawjson.Value, kind string) []string

	places map[string]*places
}

// places holds the client's index for each source that was sent. next is that of the
// first source that the reply itself brings, as by fetching a page.
type places struct {
	sent []int
	next int
}

// Renumber mends the index of a source of some kind, if it is present.
func (n *Numbering) Renumber(patch *rawjson.Patch, citation rawjson.Value, key, kind string) {
	index := citation.Get(key)
	if index.Kind() != rawjson.Number || index.Int() < 0 || n.Cleaner.Sent == nil {
		return
	}
	if n.places == nil {
		n.places = map[string]*places{}
	}
	if n.places[kind] == nil {
		n.places[kind] = match(n.list(rawjson.Of(string(n.Cleaner.Sent)), kind), n.list(n.Cleaner.Request.Root, kind))
	}
	if p, at := n.places[kind], index.Int(); at < len(p.sent) {
		provider.SetInt(patch, citation, key, p.sent[at])
	} else {
		provider.SetInt(patch, citation, key, p.next+at-len(p.sent))
	}
}

func (n *Numbering) list(request rawjson.Value, kind string) (sources []string) {
	for _, message := range request.Get("messages").Elements() {
		sources = append(sources, n.Sources(message, kind)...)
	}
	return sources
}

// match pairs copies of one source from the end, since the oldest are hidden first.
// A source that the client lacks came in a recall round, and will follow its own.
func match(sent, own []string) *places {
	copies, left := map[string][]int{}, map[string]int{}
	for i, source := range own {
		copies[source] = append(copies[source], i)
	}
	for _, source := range sent {
		left[source]++
	}
	p := &places{next: len(own)}
	for _, source := range sent {
		if at := copies[source]; len(at) > 0 {
			i := max(0, len(at)-left[source])
			p.sent, copies[source] = append(p.sent, at[i]), at[i+1:]
		} else {
			p.sent, p.next = append(p.sent, p.next), p.next+1
		}
		left[source]--
	}
	return p
}
