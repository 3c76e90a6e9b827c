package bedrockconverse

import (
	"net/http"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/eventstream"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) CacheUse(root rawjson.Value) (read, written int) {
	return root.Get("usage", "cacheReadInputTokens").Int(), root.Get("usage", "cacheWriteInputTokens").Int()
}

func (API) StopReason(root rawjson.Value) string { return root.Get("stopReason").Str() }

func replyContent(root rawjson.Value) rawjson.Value { return root.Get("output", "message", "content") }

func (a API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	content, reason := replyContent(root), a.StopReason(root)
	if content.Kind() != rawjson.Array {
		return provider.Reply{}, ""
	}
	read, written := a.CacheUse(root)
	reply := provider.Reply{
		InputTokens:  root.Get("usage", "inputTokens").Int() + read + written,
		OutputTokens: root.Get("usage", "outputTokens").Int(),
		Cut:          reason == "max_tokens" || reason == "model_context_window_exceeded",
		Refused:      reason == "guardrail_intervened" || reason == "content_filtered" || reason == "refusal",
	}
	for _, block := range content.Elements() {
		if block.Get("toolUse", "type").Str() == serverTool {
			reply.InputTokens = 0 // It adds up all the server's rounds.
		}
	}
	return reply, `[{"role":"assistant","content":` + content.Raw() + `}]`
}

func (API) CleanReply(c provider.Cleaner, patch *rawjson.Patch, root rawjson.Value) {
	numbering := newNumbering(c)
	for _, block := range replyContent(root).Elements() {
		renumber(numbering, patch, block.Get("citationsContent", "citations"))
		if c.StripText(patch, block.Get("text")) || c.StripBlocks(patch, block.Get("citationsContent", "content"), "") {
			patch.Remove(block)
		}
	}
}

// exception names a refusal. A stream has these four, and no others that would suit.
func exception(r *provider.Refusal) string {
	switch {
	case r.Type() == "rate_limit_error":
		return "ThrottlingException"
	case r.Type() != "api_error":
		return "ValidationException"
	case r.Status == http.StatusServiceUnavailable:
		return "ServiceUnavailableException"
	}
	return "InternalServerException"
}

func (API) LabelRefusal(r *provider.Refusal, header http.Header) {
	header.Set("X-Amzn-Errortype", exception(r))
}

func (API) RefusalBody(r *provider.Refusal) string {
	return rawjson.NewObject("message", rawjson.Quote(r.Message))
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event {
	name := exception(r)
	return eventstream.NewException(strings.ToLower(name[:1])+name[1:], a.RefusalBody(r))
}
