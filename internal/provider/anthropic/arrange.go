package anthropic

import (
	"slices"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/internal/order"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) Arrange(e *provider.Encoder) {
	claude.DropStaleCitations(e, countCitable, dropCitations)
	if e.Root.Get("thinking", "type").Str() == "enabled" {
		order.NotesToThinking(e.Items)
	}
	if at := slices.IndexFunc(e.Items, func(t provider.Item) bool { return t.Leads }); at > 0 {
		e.Items = leadWith(e.Items, at)
	}
	e.Items = order.PlaceSystemItems(e, e.Items)
	order.JoinResultsFirst(e, func(block rawjson.Value) bool { return block.Get("type").Str() == "tool_result" })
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
