package anthropic

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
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
