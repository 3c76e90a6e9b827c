package claude

import (
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// NotesToThinking moves each note within a tool loop back to the nearest
// reply that has thinking. The user's text starts a new turn, and with a thinking
// budget a turn must open with thinking, which later steps often lack.
func NotesToThinking(items []provider.Item) {
	thought := provider.Nowhere
	for i, t := range items {
		switch {
		case hasThinking(t):
			thought = i
		case t.Role() != contextmgr.RoleUser || t.Results:
		case thought != provider.Nowhere && t.IsNote() && items[i-1].Results && i+1 < len(items) &&
			items[i+1].Role() == contextmgr.RoleAssistant && !hasThinking(items[i+1]):
			provider.MoveBack(items, i, thought)
			thought++
		default:
			thought = provider.Nowhere
		}
	}
}

func hasThinking(t provider.Item) bool {
	return slices.ContainsFunc(t.Message.Parts, func(p contextmgr.Part) bool { return p.Kind == contextmgr.PartReasoning })
}

// PlaceSystemItems delays each system message that has lost its place until
// there is a user message before it, and an assistant message or nothing after.
func PlaceSystemItems(e *provider.Encoder, items []provider.Item) []provider.Item {
	isSystem := func(t provider.Item) bool { return t.Role() == contextmgr.RoleSystem }
	if !slices.ContainsFunc(items, isSystem) {
		return items
	}
	placed := make([]provider.Item, 0, len(items))
	var waiting []provider.Item
	lastLegal := -1
	for i := 0; i <= len(items); i++ {
		if i < len(items) && isSystem(items[i]) {
			waiting = append(waiting, items[i])
			continue
		}
		afterUser := len(placed) > 0 && provider.Speaker(placed[len(placed)-1].Role()) == contextmgr.RoleUser
		legal := afterUser && (i == len(items) || items[i].Role() == contextmgr.RoleAssistant)
		if len(waiting) > 0 && (legal || undisturbed(e, items, i-len(waiting), i)) {
			placed, waiting = append(placed, waiting...), nil
		}
		if legal {
			lastLegal = len(placed)
		}
		if i < len(items) {
			placed = append(placed, items[i])
		}
	}
	if lastLegal < 0 {
		lastLegal = len(placed)
	}
	return slices.Insert(placed, lastLegal, waiting...)
}

// undisturbed reports whether items[from:to] are system messages that have the
// neighbours which the caller gave them.
func undisturbed(e *provider.Encoder, items []provider.Item, from, to int) bool {
	for i := from; i <= to && i < len(items); i++ {
		switch t := items[i]; {
		case i < to && t.Role() != contextmgr.RoleSystem:
			return false
		case i == 0 && t.Origin != 0 && (t.Origin != 1 || !e.Sources[0].Outside):
			return false
		case i > 0 && !t.Follows(items[i-1]):
			return false
		}
	}
	return true
}

// JoinResultsFirst joins the user's items that an edit has put side by side, with
// tool results ahead of all else.
func JoinResultsFirst(e *provider.Encoder) {
	isResult := func(block rawjson.Value) bool { return is(block, "tool_result", "toolResult") }
	e.JoinUserItems(func(_, _ *provider.Item) bool { return true }, func(content []rawjson.Value) string {
		results := slices.DeleteFunc(slices.Clone(content), func(block rawjson.Value) bool { return !isResult(block) })
		return e.AsBlocks(append(results, slices.DeleteFunc(content, isResult)...))
	})
}
