package anthropic

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/markup"
)

// readSearchResults reads a tool result as one text if it holds nothing
// but search results, so that it can be masked, clipped and summarised.
func readSearchResults(rd *provider.Reader, p contextmgr.Part, block rawjson.Value) bool {
	content := block.Get("content")
	var lines []string
	for _, found := range content.Elements() {
		if found.Get("type").Str() != "search_result" {
			return false
		}
		lines = append(lines, found.Get("title").Str(), found.Get("source").Str(), provider.JoinTexts(found.Get("content")))
	}
	if lines == nil {
		return false
	}
	p.Kind, p.Text = contextmgr.PartToolResult, strings.Join(lines, "\n")
	rd.Add(p, block, content, provider.FormOwn)
	return true
}

// SetText passes a tag on to a later message. No text may stand beside
// search results, and a tag within one would be quoted in citations.
func (API) SetText(e *provider.Encoder, s *provider.Slot, text string) {
	if tags, ok := strings.CutSuffix(text, s.Text); ok && markup.TrimTags(tags) == "" {
		e.PendingTags = tags
		return
	}
	e.Remove(s.Value)
	e.ResetMember(s.Block, "content", rawjson.Quote(text))
}

// countCitable counts the sources in a message or a block.
func countCitable(v rawjson.Value) (n int) {
	switch v.Get("type").Str() {
	case "document", "search_result", "web_search_result":
		return 1
	}
	for block := range rawjson.OneOrMany(v.Get("content")) {
		n += countCitable(block)
	}
	return n
}

func dropCitations(patch *rawjson.Patch, block rawjson.Value) {
	if block.Get("type").Str() == "text" {
		patch.Delete(block, "citations")
	}
}

// sources lists the blocks of a kind in a message or a block. A text that cannot be
// cited still takes a number, but may have been tagged or clipped.
func sources(v rawjson.Value, kind string) (found []string) {
	if v.Get("type").Str() == kind {
		if !v.Get("citations", "enabled").Bool() {
			return []string{v.Get("title").Str()}
		}
		return []string{v.Get("title").Str() + v.Get("source").Canonical() + v.Get("content").Canonical()}
	}
	for block := range rawjson.OneOrMany(v.Get("content")) {
		found = append(found, sources(block, kind)...)
	}
	return found
}

func newNumbering(c provider.Cleaner) *claude.Numbering {
	return &claude.Numbering{Cleaner: c, Sources: sources}
}

func renumber(n *claude.Numbering, patch *rawjson.Patch, citations rawjson.Value) {
	for citation := range rawjson.OneOrMany(citations) {
		n.Renumber(patch, citation, "document_index", "document")
		n.Renumber(patch, citation, "search_result_index", "search_result")
	}
}
