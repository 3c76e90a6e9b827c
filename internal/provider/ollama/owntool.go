package ollama

import (
	"strconv"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) Declare(r *provider.Request, tool contextmgr.Tool) (rawjson.Value, string) {
	return r.Field("tools"), rawjson.NewObject("type", `"function"`, "function", provider.Definition(tool, "parameters"))
}

// HideCalls closes the gaps in the numbers of the others. It serves for a line of a stream too.
func (API) HideCalls(own *provider.CallHider, patch *rawjson.Patch, root rawjson.Value) {
	calls, shown := root.Get("message", "tool_calls"), own.Shown
	for _, call := range calls.Elements() {
		if own.Hides(call.Get("function", "name").Str()) {
			patch.Remove(call)
		} else if index := call.Get("function", "index"); own.Hidden > 0 {
			patch.Replace(index, strconv.Itoa(max(0, index.Int()-own.Hidden)))
		}
	}
	if own.Shown == shown && calls.Len() > 0 {
		patch.Remove(calls)
	}
}

func (API) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	message := root.Get("message")
	for _, key := range []string{"content", "thinking"} {
		if before, after := earlier.Get("message", key).Str(), message.Get(key).Str(); !provider.Blank(before) {
			patch.Set(message, key, rawjson.Quote(before+provider.Seam(before, after)+after))
		}
	}
}

// Unfinish keeps the text that came in the last line.
func (t *translator) Unfinish(e provider.Event) (provider.Event, bool) {
	message := e.Data.Get("message")
	return unfinished(e, message.Raw()), t.Text.Visible && message.Get("content").Str() != ""
}
