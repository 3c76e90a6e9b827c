package provider

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/media"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Text skips what is empty, since SDKs differ on whether they send it.
func (rd *Reader) Text(block, value rawjson.Value, sealed bool) {
	if text := value.Str(); text != "" {
		rd.Add(contextmgr.Part{Kind: contextmgr.PartText, Text: text, Sealed: sealed}, block, value, FormText)
	}
}

func (rd *Reader) Reasoning(block rawjson.Value, text string) {
	rd.Add(contextmgr.Part{Kind: contextmgr.PartReasoning, Text: text, Sealed: true}, block, block, FormReadOnly)
}

func (rd *Reader) Opaque(block rawjson.Value, name string) {
	// Ciphertext must go back exactly as it came.
	sealed := strings.Contains(block.Raw(), `"encrypted_content"`)
	rd.Add(contextmgr.Part{Kind: contextmgr.PartOpaque, Name: name, Text: Legible(block), Sealed: sealed}, block, block, FormReadOnly)
}

// Call reads arguments that are either a string or an object.
func (rd *Reader) Call(p contextmgr.Part, block, arguments rawjson.Value) {
	p.Kind = contextmgr.PartToolCall
	switch arguments.Kind() {
	case rawjson.String:
		p.Text = arguments.Str()
		rd.Add(p, block, arguments, FormArguments)
	case rawjson.Missing, rawjson.Null:
		p.Text = "{}"
		rd.Add(p, block, arguments, FormReadOnly)
	default:
		p.Text = arguments.Canonical()
		rd.Add(p, block, arguments, FormObject)
	}
}

// Result reads a tool's output as one part, and calls read for each block of it
// that is not text. Some of those blocks must not stand beside text, so a result
// that holds one is sealed.
func (rd *Reader) Result(p contextmgr.Part, block rawjson.Value, f Form, read func(rd *Reader, block rawjson.Value)) {
	output := block.Get(f.key())
	p.Kind, p.Text, p.Failed = contextmgr.PartToolResult, output.Str(), block.Get("is_error").Bool()
	p.Failed = p.Failed || block.Get("status").Str() == "failed"
	if output.Present() && output.Kind() != rawjson.String && output.Kind() != rawjson.Array {
		p.Text, p.Sealed = Legible(output), true
	}
	first := len(rd.Parts)
	rd.Add(p, block, output, f)
	if output.Kind() != rawjson.Array {
		return
	}
	texts := make([]string, 0, 4)
	for _, inner := range output.Elements() {
		if text := resultText(inner); text.Present() {
			texts = append(texts, text.Str())
		} else {
			read(rd, inner)
		}
	}
	rd.Parts[first].Text = strings.Join(texts, "\n")
	rd.Slots[first].Text = rd.Parts[first].Text
	for i := first + 1; i < len(rd.Parts); i++ {
		if rd.Parts[i].Kind == contextmgr.PartMedia {
			rd.Parts[i].CallID = p.CallID
		} else {
			rd.Parts[i].Kind, rd.Slots[i].Form = contextmgr.PartOpaque, FormReadOnly
			rd.Parts[first].Sealed, rd.Slots[first].Form = true, FormReadOnly
		}
	}
}

func (f Form) key() string {
	if f == FormOutput {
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

// Attachment is media as a block gives it: inline as base64, or by a URL, which
// may be a data URL, or by a file ID.
type Attachment struct {
	MIMEType, Detail string
	Data, Ref        string
}

func (rd *Reader) Attach(block rawjson.Value, a Attachment) {
	if mimeType, data, ok := media.SplitURL(cmp.Or(a.Data, a.Ref)); ok {
		a.MIMEType, a.Data = cmp.Or(mimeType, a.MIMEType), data
	}
	described := contextmgr.Media{Type: a.MIMEType, Ref: a.Ref}
	if a.Data == "" {
		rd.HiddenSize = true
	} else if text, ok := media.Text(a.MIMEType, a.Data); ok {
		rd.Add(contextmgr.Part{Kind: contextmgr.PartOpaque, Name: a.MIMEType, Text: text}, block, block, FormReadOnly)
		return
	} else {
		described = media.Describe(a.MIMEType, a.Data)
	}
	described.Detail, described.Title = a.Detail, title(block)
	rd.Add(contextmgr.Part{Kind: contextmgr.PartMedia, Media: &described}, block, block, FormReadOnly)
}

// title finds a file's name where any of the APIs puts it: in its block, or one level down.
func title(block rawjson.Value) string {
	keys := []string{"title", "filename", "name", "displayName", "display_name"}
	inner := block.First("file", "document", "inlineData", "inline_data", "fileData", "file_data")
	return cmp.Or(block.First(keys...).Str(), inner.First(keys...).Str())
}

// JoinTexts returns the text of reasoning that comes as a list of blocks.
func JoinTexts(blocks rawjson.Value) string {
	var texts []string
	for _, block := range blocks.Elements() {
		if text := cmp.Or(block.Get("text"), block.Get("summary")).Str(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, ParagraphBreak)
}

// Legible returns what a model could read in a value of unknown shape, to stand
// for its cost: its keys and values, less bookkeeping, signatures, ciphertext
// and base64.
func Legible(v rawjson.Value) string {
	var out strings.Builder
	writeLegible(&out, v)
	return strings.TrimSuffix(out.String(), "\n")
}

func writeLegible(out *strings.Builder, v rawjson.Value) {
	switch v.Kind() {
	case rawjson.Object:
		for key, member := range v.Members() {
			if member.Present() && !unread(key) {
				out.WriteString(key)
				out.WriteString(": ")
				writeLegible(out, member)
			}
		}
	case rawjson.Array:
		for _, element := range v.Elements() {
			writeLegible(out, element)
		}
	case rawjson.String:
		if text := v.Str(); !encoded(text) {
			out.WriteString(text)
		}
		out.WriteByte('\n')
	default:
		out.WriteString(v.Raw())
		out.WriteByte('\n')
	}
}

func unread(key string) bool {
	switch key {
	case "id", "status", "signature", "thoughtSignature", "thought_signature", CacheControl, cacheBreakpoint:
		return true
	}
	return strings.HasPrefix(key, "encrypted_")
}

// encoded reports whether text looks like a data URL or a long run of base64.
func encoded(text string) bool {
	const shortest = 200
	if len(text) < shortest {
		return false
	}
	if strings.HasPrefix(text, "data:") && strings.Contains(text[:shortest], ";base64,") {
		return true
	}
	return !strings.ContainsFunc(text, func(r rune) bool {
		letterOrDigit := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !letterOrDigit && !strings.ContainsRune("+/-_=", r)
	})
}
