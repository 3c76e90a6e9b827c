package ollama

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/ndjson"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

type translator struct {
	*provider.Stream
	joiner provider.Joiner
	last   provider.Event // the latest line, to copy for held text

	content, thinking strings.Builder
	calls             []string
	done              rawjson.Value // the last line, as it came
}

func (API) NewTranslator(s *provider.Stream) provider.Translator { return &translator{Stream: s} }

func (t *translator) Sequel() provider.Translator {
	return &translator{Stream: t.Stream, joiner: t.joiner.Next()}
}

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
	for _, call := range calls.Elements() {
		t.calls = append(t.calls, call.Raw())
	}

	var patch rawjson.Patch
	called, shown := t.Own.Shown, ""
	API{}.HideCalls(&t.Own, &patch, e.Data)
	// Text may go on after a call, in the same string, so only the end of the reply ends it.
	if content.Str() != "" {
		if shown = t.Text.Write(content.Str()); done {
			shown += t.Text.Flush()
		}
		shown = t.joiner.Continue(shown, &t.Text)
		provider.SetText(&patch, content, shown)
	}
	answers := t.Own.Shown > called || shown != "" && t.Text.Visible
	switch out := e.Patched(&patch); {
	case done:
		t.done, t.Answered = e.Data, t.Answered || answers
		t.Finish(out)
	case answers:
		t.Answer(out)
	case thinking != "" || t.Started || content.Str() == "" && calls.Len() == 0:
		t.Show(out) // An empty line keeps the connection alive.
	default:
		t.Hold(out)
	}
}

func (t *translator) Flush() {
	if rest := t.joiner.Continue(t.Text.Flush(), &t.Text); rest != "" {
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
