package ollama

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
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

type translator struct {
	*provider.Stream
	last provider.Event // the latest line, to copy for held text

	content, thinking strings.Builder
	calls             []string
	done              rawjson.Value // the last line, as it came
}

func (API) NewTranslator(s *provider.Stream) provider.Translator { return &translator{Stream: s} }

func (t *translator) Translate(e provider.Event) {
	message, done := e.Data.Get("message"), e.Data.Get("done").Bool()
	switch {
	case e.Data.Has("error"):
		t.Fail(e)
		return
	case message.Kind() != rawjson.Object && !done:
		t.Pass(e)
		return
	}
	t.last = e
	content, thinking, calls := message.Get("content"), message.Get("thinking").Str(), message.Get("tool_calls")
	t.content.WriteString(content.Str())
	t.thinking.WriteString(thinking)
	t.calls = append(t.calls, calls.Raws()...)

	var patch rawjson.Patch
	called, shown := t.Own.Shown, ""
	API{}.HideCalls(&t.Own, &patch, e.Data)
	// Text may go on after a call, in the same string, so only the end of the reply ends it.
	if content.Str() != "" {
		shown = t.Continue(content.Str(), done)
		provider.SetText(&patch, content, shown)
	}
	if done {
		t.Flush()
		t.done, t.Finished = e.Data, true
	}
	keepsAlive := content.Str() == "" && calls.Len() == 0
	t.SendChunk(e.Patched(&patch), t.Own.Shown > called || shown != "" && t.Text.Visible, thinking != "" || keepsAlive, done)
}

func (t *translator) Flush() {
	if rest := t.Continue("", true); rest != "" {
		t.SendText(unfinished(t.last, message(contextmgr.RoleAssistant, rest)))
	}
}

// unfinished returns a line from the middle of the reply that like belongs to.
func unfinished(like provider.Event, message string) provider.Event {
	return ndjson.New(rawjson.NewObject("model", like.Data.Get("model").Raw(), "created_at", like.Data.Get("created_at").Raw(), "message", message, "done", "false"))
}

func (t *translator) Whole() string {
	if !t.done.Present() {
		return ""
	}
	thinking, calls := rawjson.QuoteIfAny(t.thinking.String()), rawjson.ArrayIfAny(t.calls)
	var patch rawjson.Patch
	patch.Set(t.done, "message", message(contextmgr.RoleAssistant, t.content.String(), "thinking", thinking, "tool_calls", calls))
	return patch.Apply(t.done)
}

// Unfinish keeps the text that came in the last line.
func (t *translator) Unfinish(e provider.Event) (provider.Event, bool) {
	message := e.Data.Get("message")
	return unfinished(e, message.Raw()), t.Text.Visible && message.Get("content").Str() != ""
}
