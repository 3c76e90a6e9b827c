package bedrockconverse

import (
	"errors"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) TextBlock(_ contextmgr.Role, quoted string) string { return `{"text":` + quoted + `}` }

func textBlock(text string) string { return API{}.TextBlock("", rawjson.Quote(text)) }

func (API) ComposeSystem(text string) string { return "[" + textBlock(text) + "]" }

// Markable passes over a message of nothing but reasoning, which no marker may follow.
func (API) Markable(_ contextmgr.Role, message rawjson.Value) rawjson.Value {
	content := message.Get("content")
	if !takesMarker(content.Index(content.Len() - 1)) {
		return rawjson.Value{}
	}
	return content
}

func takesMarker(block rawjson.Value) bool { return block.Present() && !block.Has("reasoningContent") }

func (a API) Compose(s provider.Sorted) ([]string, error) {
	if len(s.Images) > 0 {
		return nil, errors.New("an image needs Native, since Bedrock does not fetch one by its web address")
	}
	var blocks []string
	for _, p := range s.Results {
		// Not every model takes a status, so only a failure has one.
		content, status := "[]", ""
		if !provider.Blank(p.Text) {
			content = "[" + textBlock(p.Text) + "]"
		}
		if p.Failed {
			status = `"error"`
		}
		blocks = append(blocks, rawjson.NewObject("toolResult", rawjson.NewObject("toolUseId", rawjson.Quote(p.CallID), "content", content, "status", status)))
	}
	blocks = append(blocks, s.Blocks(a, nil)...)
	for _, p := range s.Calls {
		call := rawjson.NewObject("toolUseId", rawjson.Quote(p.CallID), "name", rawjson.Quote(p.Name), "input", p.Text)
		blocks = append(blocks, rawjson.NewObject("toolUse", call))
	}
	return claude.NewMessage(s.Role, blocks...), nil
}
