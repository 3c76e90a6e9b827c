package exchange

import (
	"strings"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/prune"
)

// Cleaner takes out of replies what the client must not see.
type Cleaner struct {
	API wire.API

	// Markup says that the model was asked for prune suggestions. Otherwise
	// text is left alone.
	Markup bool

	// Instructions is the client's own field of that name, as JSON. The
	// Responses API echoes it, with whatever was added.
	Instructions string
}

// Clean returns a whole reply without its markup. All other bytes are kept.
func (c Cleaner) Clean(body []byte) []byte {
	reply, err := rawjson.Parse(string(body))
	if err != nil || !c.Markup {
		return body
	}
	var patch rawjson.Patch
	switch c.API {
	case wire.OpenAIChat:
		content := reply.Get("choices").Index(0).Get("message", "content")
		c.stripText(&patch, content)
		c.stripBlocks(&patch, content, "text")
	case wire.OpenAIResponses:
		c.cleanResponse(&patch, reply)
	case wire.Anthropic:
		c.stripBlocks(&patch, reply.Get("content"), "text")
	case wire.Gemini:
		c.stripParts(&patch, reply.Get("candidates").Index(0).Get("content", "parts"))
	}
	if patch.Empty() {
		return body
	}
	return patch.AppendTo(nil, reply)
}

// stripText reports whether the string held nothing but markup.
func (c Cleaner) stripText(patch *rawjson.Patch, text rawjson.Value) (emptied bool) {
	filter := textFilter{on: c.Markup}
	setText(patch, text, filter.write(text.Str())+filter.flush())
	return filter.emptied()
}

// stripBlocks removes the blocks of a type that held nothing but markup, and
// reports whether that left none.
func (c Cleaner) stripBlocks(patch *rawjson.Patch, blocks rawjson.Value, textType string) (emptied bool) {
	removed := 0
	for _, block := range blocks.Elements() {
		if block.Get("type").Str() == textType && c.stripText(patch, block.Get("text")) {
			patch.Remove(block)
			removed++
		}
	}
	return removed > 0 && removed == blocks.Len()
}

// stripItem reports whether a Responses item should go. A message that follows
// reasoning stays, even when empty: the API takes neither back without the other.
func (c Cleaner) stripItem(patch *rawjson.Patch, item rawjson.Value, reasoned bool) (gone bool) {
	if item.Get("type").Str() != "message" {
		return false
	}
	if !reasoned {
		return c.stripBlocks(patch, item.Get("content"), "output_text")
	}
	for _, block := range item.Get("content").Elements() {
		if block.Get("type").Str() == "output_text" {
			c.stripText(patch, block.Get("text"))
		}
	}
	return false
}

func (c Cleaner) cleanResponse(patch *rawjson.Patch, response rawjson.Value) {
	previous := ""
	for _, item := range response.Get("output").Elements() {
		if c.stripItem(patch, item, previous == "reasoning") {
			patch.Remove(item)
		}
		previous = item.Get("type").Str()
	}
	c.stripText(patch, response.Get("output_text"))
	if echo := response.Get("instructions"); c.Markup && echo.Kind() == rawjson.String {
		if own, err := rawjson.Parse(c.Instructions); err != nil {
			patch.Replace(echo, "null")
		} else if own.Str() != echo.Str() {
			patch.Replace(echo, own.Raw())
		}
	}
}

// stripParts cleans Gemini's parts. A signed one stays, even when empty.
func (c Cleaner) stripParts(patch *rawjson.Patch, parts rawjson.Value) {
	for _, part := range parts.Elements() {
		if isAnswerText(part) && c.stripText(patch, part.Get("text")) && part.Len() == 1 {
			patch.Remove(part)
		}
	}
}

func isAnswerText(part rawjson.Value) bool {
	return part.Get("text").Kind() == rawjson.String && !part.Get("thought").Bool()
}

func setText(patch *rawjson.Patch, v rawjson.Value, text string) {
	if v.Str() != text {
		patch.Replace(v, rawjson.Quote(text))
	}
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// textFilter follows one run of text through a [prune.Filter].
type textFilter struct {
	on      bool
	filter  prune.Filter
	written bool // some of the input was not blank
	visible bool // and some of the output
}

func (t *textFilter) write(chunk string) string {
	t.written = t.written || !blank(chunk)
	if t.on {
		chunk = t.filter.Write(chunk)
	}
	t.visible = t.visible || !blank(chunk)
	return chunk
}

func (t *textFilter) flush() string {
	rest := t.filter.Flush()
	t.filter = prune.Filter{}
	t.visible = t.visible || !blank(rest)
	return rest
}

func (t *textFilter) emptied() bool { return t.written && !t.visible }
