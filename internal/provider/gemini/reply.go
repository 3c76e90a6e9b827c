package gemini

import (
	"cmp"
	"fmt"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/sse"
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
	candidate := root.Get("candidates").Index(0)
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

func (API) RefusalBody(r *provider.Refusal) string {
	status := map[string]string{"rate_limit_error": "RESOURCE_EXHAUSTED", "api_error": "UNAVAILABLE"}[r.Type()]
	return fmt.Sprintf(`{"error":{"code":%d,"message":%s,"status":%q}}`, r.Status, rawjson.Quote(r.Message), cmp.Or(status, "INVALID_ARGUMENT"))
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event { return sse.New("", a.RefusalBody(r)) }
