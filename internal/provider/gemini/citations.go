package gemini

import (
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// A candidate points into its text in bytes: a grounding segment into one part, and
// a citation into the whole answer. In a stream, both count all the text so far.

const grounding, recitation = "groundingMetadata", "citationMetadata"

// citationKeys are the Gemini API's name for the list, and Vertex AI's.
var citationKeys = []string{"citationSources", "citations"}

func cites(candidate rawjson.Value) bool {
	return candidate.Get(grounding).Len()+candidate.Get(recitation).Len() > 0
}

func segments(candidate rawjson.Value) (found []rawjson.Value) {
	for _, support := range candidate.Get(grounding, "groundingSupports").Elements() {
		found = append(found, support.Get("segment"))
	}
	return found
}

func citations(candidate rawjson.Value) (found []rawjson.Value) {
	for _, citation := range candidate.Get(recitation).First(citationKeys...).Elements() {
		found = append(found, citation)
	}
	return found
}

// moveSpans makes spans of a text point into what the client gets of it, which
// follows so many bytes of earlier replies.
func moveSpans(c provider.Cleaner, patch *rawjson.Patch, spans []rawjson.Value, written string, after int) {
	if len(spans) == 0 {
		return
	}
	o := c.Offsets(written)
	for _, span := range spans {
		from, to := span.Get("startIndex").Int(), span.Get("endIndex").Int()
		end := o.End(to)
		start := min(o.Start(from), end)
		if !span.Has("endIndex") {
			continue
		}
		provider.SetInt(patch, span, "startIndex", after+start)
		provider.SetInt(patch, span, "endIndex", after+end)
		if text := span.Get("text"); end-start != to-from && 0 <= start && end <= len(o.Shown) {
			provider.SetText(patch, text, o.Shown[start:end])
		}
	}
}

// partOf returns the part that a segment is in. Gemini may leave out the index of
// the answer's first, even after thoughts.
func partOf(segment, parts rawjson.Value) (index int, part rawjson.Value) {
	named := segment.Get("partIndex")
	for i, part := range parts.Elements() {
		if !named.Present() && isAnswerText(part) {
			return i, part
		}
	}
	return named.Int(), parts.Index(named.Int())
}

// renumberParts mends the segments of a candidate that loses the parts at some indexes.
func renumberParts(patch *rawjson.Patch, candidate rawjson.Value, removed []int) {
	for _, segment := range segments(candidate) {
		index := segment.Get("partIndex").Int()
		before, _ := slices.BinarySearch(removed, index)
		provider.SetInt(patch, segment, "partIndex", index-before)
	}
}

func answerText(parts rawjson.Value) string {
	var text strings.Builder
	for _, part := range parts.Elements() {
		if isAnswerText(part) {
			text.WriteString(part.Get("text").Str())
		}
	}
	return text.String()
}

// joinCitations returns a candidate with an earlier one's sources ahead of its own,
// which are moved to follow that one's parts.
func joinCitations(candidate, earlier rawjson.Value) rawjson.Value {
	var patch rawjson.Patch
	parts, chunks := earlier.Get("content", "parts"), earlier.Get(grounding, "groundingChunks").Len()
	moveSpans(provider.Cleaner{}, &patch, citations(candidate), "", len(answerText(parts)))
	for _, support := range candidate.Get(grounding, "groundingSupports").Elements() {
		if segment := support.Get("segment"); parts.Len() > 0 {
			index, _ := partOf(segment, candidate.Get("content", "parts"))
			provider.SetInt(&patch, segment, "partIndex", parts.Len()+index)
		}
		for _, index := range support.Get("groundingChunkIndices").Elements() {
			patch.Replace(index, strconv.Itoa(chunks+index.Int()))
		}
	}
	candidate, patch = rawjson.Of(patch.Apply(candidate)), rawjson.Patch{}
	for _, key := range []string{grounding, recitation} {
		if !candidate.Has(key) && earlier.Has(key) {
			patch.Set(candidate, key, earlier.Get(key).Raw())
		}
		for name, list := range earlier.Get(key).Members() {
			if list.Kind() == rawjson.Array {
				provider.PrependElements(&patch, candidate.Get(key), name, list, nil)
			}
		}
	}
	return rawjson.Of(patch.Apply(candidate))
}
