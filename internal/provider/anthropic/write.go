package anthropic

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/markup"
)

func (d API) Compose(s provider.Sorted) ([]string, error) {
	var blocks []string
	for _, p := range s.Results {
		failed := ""
		if p.Failed {
			failed = "true"
		}
		blocks = append(blocks, rawjson.NewObject("type", `"tool_result"`, "tool_use_id", rawjson.Quote(p.CallID), "content", rawjson.Quote(p.Text), "is_error", failed))
	}
	blocks = append(blocks, s.Blocks(d, func(url string) string {
		return rawjson.NewObject("type", `"image"`, "source", rawjson.NewObject("type", `"url"`, "url", url))
	})...)
	for _, p := range s.Calls {
		blocks = append(blocks, rawjson.NewObject("type", `"tool_use"`, "id", rawjson.Quote(p.CallID),
			"name", rawjson.Quote(p.Name), "input", p.Text))
	}
	return claude.NewMessage(s.Role, blocks...), nil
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

func (API) Arrange(e *provider.Encoder) {
	claude.DropStaleCitations(e)
	if e.Root.Get("thinking", "type").Str() == "enabled" {
		claude.NotesToThinking(e.Items)
	}
	if at := slices.IndexFunc(e.Items, func(t provider.Item) bool { return t.Leads }); at > 0 {
		e.Items = leadWith(e.Items, at)
	}
	e.Items = claude.PlaceSystemItems(e, e.Items)
	claude.JoinResultsFirst(e)
}

// leadWith moves notes from before a compaction, where the server would ignore
// them, to after it and its results.
func leadWith(items []provider.Item, at int) []provider.Item {
	var earlier, moved []provider.Item
	for _, t := range items[:at] {
		if t.IsNote() {
			moved = append(moved, t)
		} else {
			earlier = append(earlier, t)
		}
	}
	end := at + 1
	for end < len(items) && items[end].Results {
		end++
	}
	return slices.Concat(earlier, items[at:end], moved, items[end:])
}
