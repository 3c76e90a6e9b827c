package ollama

import (
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/ndjson"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) CacheUse(root rawjson.Value) (read, written int) {
	return root.Get("prompt_eval_cached_count").Int(), 0
}

func (API) StopReason(root rawjson.Value) string { return root.Get("done_reason").Str() }

func (a API) ReadReply(root rawjson.Value) (provider.Reply, string) {
	message := root.Get("message")
	if message.Kind() != rawjson.Object {
		return provider.Reply{}, ""
	}
	var patch rawjson.Patch
	patch.Set(message, "role", `"assistant"`)
	return provider.Reply{
		InputTokens:  root.Get("prompt_eval_count").Int(),
		OutputTokens: root.Get("eval_count").Int(),
		Cut:          a.StopReason(root) == "length",
	}, "[" + patch.Apply(message) + "]"
}

func (API) CleanReply(c provider.Cleaner, patch *rawjson.Patch, root rawjson.Value) {
	c.StripText(patch, root.Get("message", "content"))
}

// RefusalBody is one line, since clients read even a whole reply line by line.
func (API) RefusalBody(r *provider.Refusal) string {
	return rawjson.NewObject("error", rawjson.Quote(r.Message))
}

func (a API) RefusalEvent(r *provider.Refusal) provider.Event { return ndjson.New(a.RefusalBody(r)) }
