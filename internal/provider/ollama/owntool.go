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

// callHider takes a tool's calls out of one reply, and closes the gaps in the
// numbers of the others.
type callHider struct {
	tool   string
	hidden int
}

// hide reports whether the message has calls of other tools.
func (h *callHider) hide(patch *rawjson.Patch, message rawjson.Value) (others bool) {
	calls := message.Get("tool_calls")
	for _, call := range calls.Elements() {
		if h.tool != "" && call.Get("function", "name").Str() == h.tool {
			patch.Remove(call)
			h.hidden++
			continue
		}
		others = true
		if index := call.Get("function", "index"); h.hidden > 0 {
			patch.Replace(index, strconv.Itoa(max(0, index.Int()-h.hidden)))
		}
	}
	if !others && calls.Len() > 0 {
		patch.Remove(calls)
	}
	return others
}

func (API) HideCalls(patch *rawjson.Patch, root rawjson.Value, tool string) {
	(&callHider{tool: tool}).hide(patch, root.Get("message"))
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
	return unfinished(e, message.Raw()), t.text.Visible && message.Get("content").Str() != ""
}
