package bedrockconverse

import (
	"net/http"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/internal/eventstream"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func replyContent(root rawjson.Value) rawjson.Value { return root.Get("output", "message", "content") }

func (API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	message, usage := root.Get("output", "message"), root.Get("usage")
	reply := provider.Reply{
		Stop: root.Get("stopReason").Str(), OutputTokens: usage.Get("outputTokens").Int(),
		CacheRead: usage.Get("cacheReadInputTokens").Int(), CacheWrite: usage.Get("cacheWriteInputTokens").Int(),
	}
	reply.InputTokens = usage.Get("inputTokens").Int() + reply.CacheRead + reply.CacheWrite
	for _, block := range message.Get("content").Elements() {
		if block.Get("toolUse", "type").Str() == serverTool {
			reply.InputTokens = 0 // It adds up all the server's rounds.
		}
	}
	return reply, claude.AsHistory(message)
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
