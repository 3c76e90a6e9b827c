package claude

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// A citation names its source by its number among those of its kind in the request.

// Sources returns the fields of the blocks of some kinds, at any depth in a message.
func Sources(message rawjson.Value, kinds ...string) (found []rawjson.Value) {
	for block := range rawjson.OneOrMany(message.Get("content")) {
		if kind, fields := Block(block); slices.Contains(kinds, kind) {
			found = append(found, fields)
		} else {
			found = append(found, Sources(fields, kinds...)...)
		}
	}
	return found
}

// Citable reports whether a source asks to be cited.
func Citable(source rawjson.Value) bool { return source.Get("citations", "enabled").Bool() }

// CitedText returns the text in a block of Converse's that cites something.
func CitedText(cited rawjson.Value) string {
	var texts []string
	for _, piece := range cited.Get("content").Elements() {
		texts = append(texts, piece.Get("text").Str())
	}
	return strings.Join(texts, "")
}

// DropStaleCitations takes out those that come after the first document or search result
// that is gone, and leaves their text. They would now name another source, or none.
// A reply that the client lacks, as in a recall round, numbered those of some earlier view.
func DropStaleCitations(e *provider.Encoder) {
	count := func(item rawjson.Value) int {
		return len(Sources(item, "document", "search_result", "searchResult", "web_search_result"))
	}
	ofAView := func(t provider.Item) bool {
		return t.Origin == provider.Nowhere && t.Role() == contextmgr.RoleAssistant && strings.Contains(t.Message.Native, `"citations"`)
	}
	if !e.Cited && !slices.ContainsFunc(e.Items, ofAView) {
		return
	}
	sources, counted, missing := e.Sources, 0, 0
	for i := range e.Items {
		t := &e.Items[i]
		for ; counted <= t.Origin; counted++ {
			missing += count(sources[counted].Items[0])
		}
		message := t.Parse()
		if missing -= count(message); missing <= 0 && (!e.Cited || !ofAView(*t)) {
			continue
		}
		var patch rawjson.Patch
		for _, block := range message.Get("content").Elements() {
			switch kind, fields := Block(block); {
			case kind == "text":
				patch.Delete(block, "citations")
			case kind != "citationsContent":
			case provider.Blank(CitedText(fields)):
				patch.Remove(block)
			default:
				patch.Replace(block, rawjson.NewObject("text", rawjson.Quote(CitedText(fields))))
			}
		}
		t.Draft = provider.Draft{Value: message, Patch: patch}
	}
}

// indexKinds gives the kind of source that each key of a citation counts.
var indexKinds = map[string]string{
	"document_index": "document", "search_result_index": "search_result", "documentIndex": "document", "searchResultIndex": "searchResult",
}

// numbering leads from the place of a source in the request that was sent to its place
// in the client's history, for each kind. It reads neither until a reply cites something.
type numbering map[string]*places

// places holds the client's index for each source that was sent. next is that of the
// first source that the reply itself brings, as by fetching a page.
type places struct {
	sent []int
	next int
}

// renumber mends the indexes anywhere in a citation, or in a list of them.
func (n numbering) renumber(c provider.Cleaner, patch *rawjson.Patch, citations rawjson.Value) {
	for citation := range rawjson.OneOrMany(citations) {
		for key, value := range citation.Members() {
			kind, index := indexKinds[key], value.Int()
			if n.renumber(c, patch, value); kind == "" || value.Kind() != rawjson.Number || index < 0 || c.Sent == nil {
				continue
			}
			if n[kind] == nil {
				n[kind] = match(identities(rawjson.Of(string(c.Sent)), kind), identities(c.Request.Root, kind))
			}
			if p := n[kind]; index < len(p.sent) {
				provider.SetInt(patch, citation, key, p.sent[index])
			} else {
				provider.SetInt(patch, citation, key, p.next+index-len(p.sent))
			}
		}
	}
}

// identities tells apart the sources of a kind in a request. A text that cannot be
// cited still takes a number, but may have been tagged or clipped.
func identities(request rawjson.Value, kind string) (found []string) {
	for _, message := range request.Get("messages").Elements() {
		for _, source := range Sources(message, kind) {
			identity := source.First("title", "name").Str() + source.Get("source").Str()
			if Citable(source) {
				identity += source.Get("source").Canonical() + source.Get("content").Canonical()
			}
			found = append(found, identity)
		}
	}
	return found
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
