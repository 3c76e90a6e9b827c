package wire

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/media"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// text skips what is empty, since SDKs differ on whether they send it.
func (rd *reader) text(block, value rawjson.Value, sealed bool) {
	if text := value.Str(); text != "" {
		rd.add(contextmgr.Part{Kind: contextmgr.PartText, Text: text, Sealed: sealed}, block, value, formText)
	}
}

func (rd *reader) reasoning(block rawjson.Value, text string) {
	rd.add(contextmgr.Part{Kind: contextmgr.PartReasoning, Text: text, Sealed: true}, block, block, formSealed)
}

func (rd *reader) opaque(block rawjson.Value, name string) {
	// Sealed tells an estimator that ciphertext holds more than Text shows.
	sealed := strings.Contains(block.Raw(), `"encrypted_content"`)
	rd.add(contextmgr.Part{Kind: contextmgr.PartOpaque, Name: name, Text: legible(block), Sealed: sealed}, block, block, formSealed)
}

// call reads arguments that are either a string or an object.
func (rd *reader) call(p contextmgr.Part, block, arguments rawjson.Value) {
	p.Kind = contextmgr.PartToolCall
	switch arguments.Kind() {
	case rawjson.String:
		p.Text = arguments.Str()
		rd.add(p, block, arguments, formArguments)
	case rawjson.Missing, rawjson.Null:
		p.Text = "{}"
		rd.add(p, block, arguments, formSealed)
	default:
		p.Text = arguments.Canonical()
		rd.add(p, block, arguments, formObject)
	}
}

// result reads a tool's output as one part, and calls read for each block of it
// that is not text. Some of those blocks must not stand beside text, so a result
// that holds one is sealed.
func (rd *reader) result(p contextmgr.Part, block rawjson.Value, f form, read func(block rawjson.Value)) {
	output := block.Get(f.key())
	p.Kind, p.Text = contextmgr.PartToolResult, output.Str()
	if output.Present() && output.Kind() != rawjson.String && output.Kind() != rawjson.Array {
		p.Text, p.Sealed = legible(output), true
	}
	first := len(rd.parts)
	rd.add(p, block, output, f)
	if output.Kind() != rawjson.Array {
		return
	}
	texts := make([]string, 0, 4)
	for _, inner := range output.Elements() {
		if text := resultText(inner); text.Present() {
			texts = append(texts, text.Str())
		} else {
			read(inner)
		}
	}
	rd.parts[first].Text = strings.Join(texts, "\n")
	rd.slots[first].text = rd.parts[first].Text
	for i := first + 1; i < len(rd.parts); i++ {
		if rd.parts[i].Kind == contextmgr.PartMedia {
			rd.parts[i].CallID = p.CallID
		} else {
			rd.parts[i].Kind, rd.slots[i].form = contextmgr.PartOpaque, formSealed
			rd.parts[first].Sealed, rd.slots[first].form = true, formSealed
		}
	}
}

func (f form) key() string {
	if f == formOutput {
		return "output"
	}
	return "content"
}

// resultText returns the string in a block of a tool's output, if it is text.
func resultText(block rawjson.Value) rawjson.Value {
	text := block
	switch block.Get("type").Str() {
	case "text", "input_text", "output_text":
		text = block.Get("text")
	case "document":
		if block.Get("source", "type").Str() == "text" && !block.Get("citations", "enabled").Bool() {
			text = block.Get("source", "data")
		}
	case "":
		text = cmp.Or(block.Get("stdout"), block)
	}
	if text.Kind() != rawjson.String {
		return rawjson.Value{}
	}
	return text
}

// attachment is media as a block gives it: inline as base64, or by a URL, which
// may be a data URL, or by a file ID.
type attachment struct {
	mimeType, detail string
	data, ref        string
}

func (rd *reader) attach(block rawjson.Value, a attachment) {
	if mimeType, data, ok := media.SplitURL(cmp.Or(a.data, a.ref)); ok {
		a.mimeType, a.data = cmp.Or(mimeType, a.mimeType), data
	}
	described := contextmgr.Media{Type: a.mimeType, Ref: a.ref}
	if a.data == "" {
		rd.hiddenSize = true
	} else if text, ok := media.Text(a.mimeType, a.data); ok {
		rd.add(contextmgr.Part{Kind: contextmgr.PartOpaque, Name: a.mimeType, Text: text}, block, block, formSealed)
		return
	} else {
		described = media.Describe(a.mimeType, a.data)
	}
	described.Detail = a.detail
	rd.add(contextmgr.Part{Kind: contextmgr.PartMedia, Media: &described}, block, block, formSealed)
}
