package openai

import (
	"cmp"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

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
