package openaichat

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Gateways carry signed reasoning in one of these lists, often beside a copy as plain text.
const thinkingBlocks, reasoningDetails = "thinking_blocks", "reasoning_details"

// dropReasoningCopies takes out every form of a message's reasoning, if the one that was read has gone.
func dropReasoningCopies(e *provider.Encoder, message rawjson.Value) {
	forms := []rawjson.Value{message.Get("reasoning_content"), message.Get("reasoning"), message.Get(reasoningDetails), message.Get(thinkingBlocks)}
	if !slices.ContainsFunc(e.Slots, func(s provider.Wanted) bool { return !s.Kept && slices.Contains(forms, s.Block) }) {
		return
	}
	for _, form := range append(forms, message.Get("provider_specific_fields", thinkingBlocks)) {
		e.Patch.Remove(form)
	}
}

// joinPieces adds the pieces in a delta to the blocks of reasoning so far.
func joinPieces(blocks []string, pieces rawjson.Value) []string {
	for _, piece := range pieces.Elements() {
		var open rawjson.Value
		if len(blocks) > 0 {
			open = rawjson.Of(blocks[len(blocks)-1])
		}
		text := open.First("text", "summary", "thinking")
		ended := open.Has("thinking") && open.Get("signature").Str() != ""
		if !text.Present() || ended || open.Get("type").Str() != piece.Get("type").Str() || open.Get("index").Int() != piece.Get("index").Int() {
			blocks = append(blocks, piece.Raw())
			continue
		}
		var patch rawjson.Patch
		for key, value := range piece.Members() {
			switch {
			case value.Str() == "":
			case value.Str() == text.Str() && piece.Get("signature").Str() != "": // The signed piece may repeat the whole text.
			case open.Get(key) == text:
				patch.Suffix(text, value.Str())
			default:
				patch.Set(open, key, value.Raw())
			}
		}
		blocks[len(blocks)-1] = patch.Apply(open)
	}
	return blocks
}

// hideLaterThinking lets the client have Claude's signed thinking from one round only,
// since Claude refuses a message that joins two replies'.
func (c *translator) hideLaterThinking(patch *rawjson.Patch, delta rawjson.Value) {
	lists := []rawjson.Value{delta.Get(thinkingBlocks), delta.Get("provider_specific_fields", thinkingBlocks)}
	if details := delta.Get(reasoningDetails); strings.HasPrefix(details.Index(0).Get("format").Str(), "anthropic") {
		lists = append(lists, details)
	}
	for _, list := range lists {
		if c.thought = c.thought || list.Len() > 0; c.thoughtBefore {
			patch.Remove(list)
		}
	}
}
