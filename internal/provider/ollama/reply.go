package ollama

import (
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/ndjson"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	return provider.Reply{
		Stop: root.Get("done_reason").Str(), OutputTokens: root.Get("eval_count").Int(),
		InputTokens: root.Get("prompt_eval_count").Int(), CacheRead: root.Get("prompt_eval_cached_count").Int(),
	}, openai.AsHistory(root.Get("message"))
}

func (API) CleanReply(c provider.Cleaner, patch *rawjson.Patch, root rawjson.Value) {
	c.StripText(patch, root.Get("message", "content"))
}

// RefusalBody is one line, since clients read even a whole reply line by line.
func (API) RefusalBody(r *provider.Refusal) string {
	return rawjson.NewObject("error", rawjson.Quote(r.Message))
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event { return ndjson.New(a.RefusalBody(r)) }
