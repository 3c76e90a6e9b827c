// Package openai holds what OpenAI's two APIs share, and what Ollama's has taken from Chat Completions.
package openai

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// TooLong is for [provider.Traits].
const TooLong = "This model's maximum context length is %[2]d %[3]s. However, your messages resulted in %[1]d %[3]s."

// Common has the methods of a [provider.Provider] that are the same in both.
type Common struct{ provider.Defaults }

func (Common) RefusalBody(r *provider.Refusal) string {
	code := "null"
	if r.Overflow {
		code = `"context_length_exceeded"`
	}
	return fmt.Sprintf(`{"error":{"message":%s,"type":%q,"param":null,"code":%s}}`, rawjson.Quote(r.Message), r.Type(), code)
}

// Structured reports whether a response format is other than text.
func Structured(format rawjson.Value) bool {
	kind := format.Get("type").Str()
	return kind != "" && kind != "text"
}

// ReadBlock reads a content part.
func ReadBlock(rd *provider.Reader, block rawjson.Value) {
	switch kind := block.Get("type").Str(); kind {
	case "text", "input_text", "output_text":
		// Annotations point into the text by offset.
		rd.Text(block, block.Get("text"), block.Get("annotations").Len() > 0)
	case "refusal":
		rd.Text(block, block.Get("refusal"), true)
	case "image_url", "input_image", "computer_screenshot":
		image := block.Get("image_url")
		rd.Attach(block, provider.Attachment{
			MIMEType: "image",
			Detail:   cmp.Or(image.Get("detail"), block.Get("detail")).Str(),
			Ref:      cmp.Or(image.Str(), image.Get("url").Str(), block.Get("file_id").Str()),
		})
	case "input_audio":
		audio := block.Get("input_audio")
		rd.Attach(block, provider.Attachment{MIMEType: "audio/" + audio.Get("format").Str(), Data: audio.Get("data").Str()})
	case "video_url":
		rd.Attach(block, provider.Attachment{MIMEType: "video", Ref: block.Get("video_url", "url").Str()})
	case "file", "input_file":
		file := cmp.Or(block.Get("file"), block)
		rd.Attach(block, provider.Attachment{
			MIMEType: "application/pdf",
			Detail:   file.Get("detail").Str(),
			Data:     file.Get("file_data").Str(),
			Ref:      cmp.Or(file.Get("file_id").Str(), file.Get("file_url").Str()),
		})
	default:
		rd.Opaque(block, kind)
	}
}

// Content returns a string, or blocks if there are images, or nothing.
func Content(s provider.Sorted, d provider.Provider, image func(quotedURL string) string) string {
	if len(s.Images) > 0 {
		return rawjson.NewArray(s.Blocks(d, image))
	}
	return rawjson.QuoteIfAny(strings.Join(s.Texts, provider.ParagraphBreak))
}

// MoveAnnotations makes annotations of a text point into what the client gets of it,
// which follows so many code points of earlier replies.
func MoveAnnotations(c provider.Cleaner, patch *rawjson.Patch, annotations rawjson.Value, written string, after int) {
	if annotations.Len() == 0 {
		return
	}
	o := c.Offsets(written)
	for annotation := range rawjson.OneOrMany(annotations) {
		kind := annotation.Get("type").Str()
		span := cmp.Or(annotation.Get(kind), annotation) // Chat Completions nests it.
		move := func(key string, edge func(int) int) {
			if at := span.Get(key); at.Kind() == rawjson.Number {
				provider.SetInt(patch, span, key, after+o.InRunes(edge)(at.Int()))
			}
		}
		if move("end_index", o.End); span.Get("start_index").Int() < span.Get("end_index").Int() {
			move("start_index", o.Start)
		} else {
			move("start_index", o.End)
		}
		if kind == "file_citation" {
			move("index", o.End)
		}
	}
}
