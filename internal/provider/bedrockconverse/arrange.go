package bedrockconverse

import (
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// omitted stands where Bedrock wants words, and an edit has left none.
const omitted = "[omitted]"

func (API) Arrange(e *provider.Encoder) {
	claude.DropStaleCitations(e)
	for i := range e.Items {
		if t := &e.Items[i]; t.Message.Edited && lostParts(e, t) {
			mendBlocks(t)
		}
	}
	if e.Alternate {
		provider.NotesToRequest(e.Items) // Some models take no text beside results.
	} else if thinking(e.Root).Get("type").Str() == "enabled" {
		claude.NotesToThinking(e.Items)
	}
	e.Items = claude.PlaceSystemItems(e, e.Items)
	fillGaps(e)
	claude.JoinResultsFirst(e)
}

// lostParts reports whether an edit may have taken a block out of t.
func lostParts(e *provider.Encoder, t *provider.Item) bool {
	return t.Origin == provider.Nowhere || !slices.EqualFunc(t.Message.Parts, e.Messages[t.Origin].Parts, func(now, was contextmgr.Part) bool {
		return now.Source == was.Source && (now.Text != "" || was.Text == "")
	})
}

// mendBlocks gives a document the text that it needs beside it, and a marker
// something to follow.
func mendBlocks(t *provider.Item) {
	message := t.Parse()
	content := message.Get("content")
	var patch rawjson.Patch
	var last, stray rawjson.Value
	hasText, hasDocument := false, false
	for _, block := range content.Elements() {
		if block.Has(provider.CachePoint) && (!takesMarker(last) || last.Has(provider.CachePoint)) {
			patch.Remove(block)
			stray = block
			continue
		}
		last, hasText, hasDocument = block, hasText || block.Has("text"), hasDocument || block.Has("document")
	}
	if hasDocument && !hasText {
		patch.Append(content, textBlock(omitted))
	}
	if stray.Present() && takesMarker(last) && !last.Has(provider.CachePoint) {
		patch.Append(content, stray.Raw())
	}
	t.Draft = provider.Draft{Value: message, Patch: patch}
}

// fillGaps stands in for the message whose loss would put two of one role side by side,
// where they cannot be joined, or a reply first.
func fillGaps(e *provider.Encoder) {
	opener := slices.IndexFunc(e.Sources, func(src provider.Source) bool { return !src.Outside })
	for i := 0; i < len(e.Items); i++ {
		t, missing := &e.Items[i], contextmgr.Role("")
		replies := t.Role() == contextmgr.RoleAssistant
		switch {
		case i == 0:
			if replies && t.Origin != opener {
				missing = contextmgr.RoleUser
			}
		case t.Follows(e.Items[i-1]):
		case replies && e.Items[i-1].Role() == contextmgr.RoleAssistant:
			missing = contextmgr.RoleUser
		case e.Alternate && t.Role() == contextmgr.RoleUser && !t.Results && e.Items[i-1].Results:
			missing = contextmgr.RoleAssistant
		}
		if missing != "" {
			e.Items = slices.Insert(e.Items, i, provider.Item{
				Draft: provider.Draft{Raw: claude.NewMessage(missing, textBlock(omitted))[0]}, Message: &contextmgr.Message{Role: missing}, Origin: provider.Nowhere,
			})
			i++
		}
	}
}
