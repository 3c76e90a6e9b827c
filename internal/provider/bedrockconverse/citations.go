package bedrockconverse

import (
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// sources lists the blocks of a kind in a message or a tool's result. A text that
// cannot be cited still takes a number, but may have been tagged or clipped.
func sources(v rawjson.Value, kind string) (found []string) {
	for _, block := range v.Get("content").Elements() {
		if source := block.Get(kind); cites(source) {
			found = append(found, source.Canonical())
		} else if source.Present() {
			found = append(found, source.First("name", "source").Str())
		}
		found = append(found, sources(block.Get("toolResult"), kind)...)
	}
	return found
}

func newNumbering(c provider.Cleaner) *claude.Numbering {
	return &claude.Numbering{Cleaner: c, Sources: sources}
}

func renumber(n *claude.Numbering, patch *rawjson.Patch, citations rawjson.Value) {
	for citation := range rawjson.OneOrMany(citations) {
		for _, location := range citation.Get("location").Members() {
			n.Renumber(patch, location, "documentIndex", "document")
			n.Renumber(patch, location, "searchResultIndex", "searchResult")
		}
	}
}
