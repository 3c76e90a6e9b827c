package openai

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Chat has the methods of a [provider.Provider] that are the same in Chat Completions and Ollama.
type Chat struct{ Common }

// SignatureKey holds Gemini's signature, which must be on a reply's first call.
const SignatureKey = "extra_content"

func (Chat) Declare(r *provider.Request, tool contextmgr.Tool) (rawjson.Value, string) {
	return r.Field("tools"), rawjson.NewObject("type", `"function"`, "function", provider.Definition(tool, "parameters"))
}

func (Chat) ContentKey(message rawjson.Value) string {
	if role := message.Get("role").Str(); strings.EqualFold(role, "tool") || role == "function" {
		return ""
	}
	return "content"
}

// Arrange serves the local templates that demand that roles alternate.
func (Chat) Arrange(e *provider.Encoder) {
	if e.Alternate {
		provider.NotesToRequest(e.Items)
		// A joined message keeps the images of only one.
		joinable := func(t *provider.Item) bool { return !t.Results && !t.Parse().Has("images") }
		e.JoinUserItems(func(before, t *provider.Item) bool { return joinable(before) && joinable(t) }, e.AsText)
	}
}

// choice returns what holds the message of a reply.
func choice(root rawjson.Value) rawjson.Value { return cmp.Or(root.Get("choices").Index(0), root) }

// AsHistory returns a history that holds just a reply's message, or "" if there is none.
func AsHistory(message rawjson.Value) string {
	if message.Kind() != rawjson.Object {
		return ""
	}
	var patch rawjson.Patch
	patch.Set(message, "role", `"assistant"`)
	return "[" + patch.Apply(message) + "]"
}

func (Chat) CleanReply(c provider.Cleaner, patch *rawjson.Patch, root rawjson.Value) {
	message := choice(root).Get("message")
	content := message.Get("content")
	MoveAnnotations(c, patch, message.Get("annotations"), content.Str(), 0)
	c.StripText(patch, content)
	c.StripBlocks(patch, content, "text")
}

// HideCalls closes the gaps in Ollama's numbers for the others. It serves for a line of its stream too.
func (Chat) HideCalls(own *provider.CallHider, patch *rawjson.Patch, root rawjson.Value) {
	message, shown := choice(root).Get("message"), own.Shown
	calls := message.Get("tool_calls")
	for _, call := range calls.Elements() {
		if function := call.Get("function"); !own.Remove(patch, call, function.Get("name").Str(), SignatureKey, call.Get(SignatureKey)) {
			provider.SetInt(patch, function, "index", max(0, function.Get("index").Int()-own.Hidden))
		}
	}
	own.EndTurn(patch, choice(root).Get("finish_reason"), "tool_calls", "stop")
	if own.Shown == shown && calls.Len() > 0 {
		if patch.Remove(calls); !message.Has("content") {
			patch.Set(message, "content", `""`)
		}
	}
}

func (c Chat) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	message, first := choice(root).Get("message"), choice(earlier).Get("message")
	for _, key := range []string{"content", "reasoning_content", "reasoning", "thinking"} {
		before, after := first.Get(key), message.Get(key)
		switch {
		case before.Len() == 0 && provider.Blank(before.Str()):
		case before.Kind() == rawjson.String && after.Kind() != rawjson.Array:
			patch.Set(message, key, rawjson.Quote(before.Str()+provider.Seam(before.Str(), after.Str())+after.Str()))
		default:
			patch.Set(message, key, rawjson.NewArray(append(c.blocks(before), c.blocks(after)...)))
		}
	}
	if before, after := first.Get("content").Str(), message.Get("content").Str(); !provider.Blank(before) {
		var moved rawjson.Patch
		annotations := message.Get("annotations")
		MoveAnnotations(provider.Cleaner{}, &moved, annotations, after, utf8.RuneCountInString(before+provider.Seam(before, after)))
		if all := append(first.Get("annotations").Raws(), rawjson.Of(moved.Apply(annotations)).Raws()...); len(all) > 0 {
			patch.Set(message, "annotations", rawjson.NewArray(all))
		}
	}
}

func (c Chat) blocks(content rawjson.Value) []string {
	if content.Str() != "" {
		return []string{c.TextBlock(contextmgr.RoleAssistant, content.Raw())}
	}
	return content.Raws()
}
