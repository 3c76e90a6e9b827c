package wire

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/tag"
)

// searchResults reads an Anthropic tool result as one text if it holds nothing
// but search results, so that it can be masked, clipped and summarised.
func (rd *reader) searchResults(p contextmgr.Part, block rawjson.Value) bool {
	content := block.Get("content")
	var lines []string
	for _, found := range content.Elements() {
		if found.Get("type").Str() != "search_result" {
			return false
		}
		lines = append(lines, found.Get("title").Str(), found.Get("source").Str(), joinTexts(found.Get("content")))
	}
	if lines == nil {
		return false
	}
	p.Kind, p.Text = contextmgr.PartToolResult, strings.Join(lines, "\n")
	rd.add(p, block, content, formSearchResults)
	return true
}

// setSearchResults passes a tag on to a later message. No text may stand beside
// search results, and a tag within one would be quoted in citations.
func (e *editor) setSearchResults(s *slot, text string) {
	if tags, ok := strings.CutSuffix(text, s.text); ok && tag.Trim(tags) == "" {
		e.riding = tags
		return
	}
	e.remove(s.value)
	e.resetMember(s.block, "content", rawjson.Quote(text))
}

// dropStaleCitations takes the citations out of every turn after the first
// document or search result that is gone. They name their source by its number in
// the request, so they would now name another, or none. The cited text stays.
func (e *encoder) dropStaleCitations() {
	sources, counted, missing := e.request.sources, 0, 0
	for i := range e.turns {
		t := &e.turns[i]
		for ; counted <= t.origin; counted++ {
			missing += countCitable(sources[counted].items[0])
		}
		message := t.parse()
		if missing -= countCitable(message); missing <= 0 {
			continue
		}
		var patch rawjson.Patch
		for _, block := range message.Get("content").Elements() {
			if block.Get("type").Str() == "text" {
				patch.Delete(block, "citations")
			}
		}
		t.draft = draft{item: message, patch: patch}
	}
}

// countCitable counts the sources in a message or a block.
func countCitable(v rawjson.Value) (n int) {
	switch v.Get("type").Str() {
	case "document", "search_result", "web_search_result":
		return 1
	}
	for block := range oneOrMany(v.Get("content")) {
		n += countCitable(block)
	}
	return n
}
