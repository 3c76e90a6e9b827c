package bedrockconverse

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/media"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/markup"
)

// readResult reads all that is text in a tool's output as one part, so that it can be
// masked, clipped and summarised. A block of an unknown kind seals it.
func readResult(rd *provider.Reader, block, result rawjson.Value) {
	p := contextmgr.Part{Kind: contextmgr.PartToolResult, CallID: result.Get("toolUseId").Str(), Failed: result.Get("status").Str() == "error"}
	content := result.Get("content")
	p.Sealed = content.Kind() != rawjson.Array
	texts := make([]string, 0, 4)
	var others []rawjson.Value
	for _, inner := range content.Elements() {
		text, isText := resultText(inner)
		if !isText {
			_, isFile := attachment(inner)
			others, p.Sealed = append(others, inner), p.Sealed || !isFile
		} else if last := len(texts) - 1; last >= 0 && !strings.HasSuffix(texts[last], "\n") {
			texts = append(texts, "\n", text)
		} else {
			texts = append(texts, text)
		}
	}
	p.Text = strings.Join(texts, "")
	rd.Add(p, block, content, provider.FormOwn)
	for _, inner := range others {
		if file, ok := attachment(inner); ok {
			rd.Attach(inner, file)
			rd.Parts[len(rd.Parts)-1].CallID = p.CallID
		} else {
			kind, _ := claude.Member(inner)
			rd.Opaque(inner, kind)
		}
	}
}

// resultText returns what a block of a tool's output says, if that is text.
func resultText(block rawjson.Value) (string, bool) {
	switch kind, value := claude.Member(block); kind {
	case "text":
		return value.Str(), true
	case "json":
		return value.Canonical(), true
	case "searchResult":
		return value.Get("title").Str() + "\n" + value.Get("source").Str() + "\n" + provider.JoinTexts(value.Get("content")), true
	case "document":
		if file, ok := attachment(block); ok {
			text, isText := media.Text(file.MIMEType, file.Data)
			return text, isText && file.Data != ""
		}
		return value.Get("source", "text").Str() + provider.JoinTexts(value.Get("source", "content")), true
	}
	return "", false
}

// SetText writes a result. A prefix leaves its blocks as they are, and any other
// text takes the place of all that were read as text.
func (API) SetText(e *provider.Encoder, s *provider.Slot, text string) {
	first := s.Value.Index(0)
	prefix, prefixed := strings.CutSuffix(text, s.Text)
	switch {
	case prefixed && first.Has("searchResult") && markup.TrimTags(prefix) == "":
		e.PendingTags = prefix // No text may stand beside search results.
		return
	case prefixed && first.Get("text").Kind() == rawjson.String:
		e.Patch.Prefix(first.Get("text"), prefix)
		return
	case prefixed && !first.Has("searchResult"):
		text = prefix
	default:
		for _, block := range s.Value.Elements() {
			if _, isText := resultText(block); isText {
				e.Remove(block)
			}
		}
	}
	switch {
	case provider.Blank(text):
	case first.Kind() == rawjson.Missing:
		e.Patch.Append(s.Value, textBlock(text))
	default:
		e.Patch.InsertBefore(first, textBlock(text))
	}
}
