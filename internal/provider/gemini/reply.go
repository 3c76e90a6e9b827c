package gemini

import (
	"cmp"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func firstCandidate(root rawjson.Value) rawjson.Value { return root.Get("candidates").Index(0) }

func (API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	candidate, usage := firstCandidate(root), root.Get("usageMetadata")
	blocked := root.Get("promptFeedback", "blockReason").Present()
	if !candidate.Present() && !blocked {
		return provider.Reply{}, ""
	}
	return provider.Reply{
		Stop: candidate.Get("finishReason").Str(), Refused: blocked,
		InputTokens: usage.Get("promptTokenCount").Int(), CacheRead: usage.Get("cachedContentTokenCount").Int(),
		OutputTokens: usage.Get("candidatesTokenCount").Int() + usage.Get("thoughtsTokenCount").Int(),
	}, `[{"role":"model","parts":` + cmp.Or(candidate.Get("content", "parts").Raw(), "[]") + `}]`
}

// CleanReply keeps a signed part, even when empty.
func (API) CleanReply(c provider.Cleaner, patch *rawjson.Patch, root rawjson.Value) {
	candidate := firstCandidate(root)
	parts := candidate.Get("content", "parts")
	var removed []int
	for i, part := range parts.Elements() {
		if isAnswerText(part) && c.StripText(patch, part.Get("text")) && part.Len() == 1 {
			patch.Remove(part)
			removed = append(removed, i)
		}
	}
	renumberParts(patch, candidate, removed)
	moveSpans(c, patch, citations(candidate), answerText(parts), 0)
	for _, segment := range segments(candidate) {
		_, part := partOf(segment, parts)
		moveSpans(c, patch, []rawjson.Value{segment}, part.Get("text").Str(), 0)
	}
}

func isAnswerText(part rawjson.Value) bool {
	return part.Get("text").Kind() == rawjson.String && !part.Get("thought").Bool()
}

func hide(own *provider.CallHider, patch *rawjson.Patch, part rawjson.Value) bool {
	call := field(part, "functionCall")
	return call.Present() && own.Remove(patch, part, call.Get("name").Str(), "thoughtSignature", field(part, "thoughtSignature"))
}

func (API) HideCalls(own *provider.CallHider, patch *rawjson.Patch, root rawjson.Value) {
	candidate := firstCandidate(root)
	var removed []int
	for i, part := range candidate.Get("content", "parts").Elements() {
		if hide(own, patch, part) {
			removed = append(removed, i)
		}
	}
	renumberParts(patch, candidate, removed)
}

func (API) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	later, first := firstCandidate(root), firstCandidate(earlier)
	candidate, content := joinCitations(later, first), first.Get("content")
	var joined rawjson.Patch
	if candidate.Has("content") {
		provider.PrependElements(&joined, candidate.Get("content"), "parts", content.Get("parts"), nil)
	} else if content.Get("parts").Len() > 0 {
		joined.Set(candidate, "content", content.Raw())
	}
	patch.Replace(later, joined.Apply(candidate))
}
