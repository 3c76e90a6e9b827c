package openairesponses

import (
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) ContentKey(item rawjson.Value) string {
	if itemKind(item) != "message" {
		return ""
	}
	return "content"
}

func (API) TextBlock(role contextmgr.Role, quoted string) string {
	if role == contextmgr.RoleAssistant {
		return rawjson.NewObject("type", `"output_text"`, "text", quoted, "annotations", "[]")
	}
	return rawjson.NewObject("type", `"input_text"`, "text", quoted)
}

func (d API) Compose(s provider.Sorted) ([]string, error) {
	var items []string
	for _, p := range s.Results {
		items = append(items, rawjson.NewObject("type", `"function_call_output"`, "call_id", rawjson.Quote(p.CallID), "output", rawjson.Quote(p.Text)))
	}
	content := openai.Content(s, d, func(url string) string {
		return rawjson.NewObject("type", `"input_image"`, "image_url", url, "detail", `"auto"`)
	})
	if content != "" {
		items = append(items, newMessage(provider.Speaker(s.Role), content))
	}
	for _, p := range s.Calls {
		items = append(items, rawjson.NewObject("type", `"function_call"`, "call_id", rawjson.Quote(p.CallID),
			"name", rawjson.Quote(p.Name), "arguments", rawjson.Quote(p.Text)))
	}
	return items, nil
}

// newMessage writes the type, which llama.cpp requires and OpenAI does not.
func newMessage(role contextmgr.Role, content string) string {
	return rawjson.NewObject("type", `"message"`, "role", rawjson.Quote(string(role)), "content", content)
}

func (API) Markable(role contextmgr.Role, item rawjson.Value) rawjson.Value {
	if role == contextmgr.RoleAssistant {
		return rawjson.Value{}
	} else if kind := item.Get("type").Str(); kind == "function_call_output" || kind == "custom_tool_call_output" {
		return item.Get("output")
	}
	return item.Get("content")
}

// BeforeEdit leaves a blank text in an item that would lose all its parts. The
// API refuses reasoning without the item that followed it.
func (API) BeforeEdit(e *provider.Encoder, previous rawjson.Value) {
	stands := func(s provider.Wanted) bool { return s.Kept || s.Form != provider.FormText }
	if len(e.Slots) > 0 && !slices.ContainsFunc(e.Slots, stands) && previous.Get("type").Str() == "reasoning" {
		e.Slots[0].Now, e.Slots[0].Kept = "", true
	}
}

// Arrange makes a message of an input that was one string, unless it still is all.
func (API) Arrange(e *provider.Encoder) {
	if len(e.Items) == 1 && e.Field("input").Kind() == rawjson.String {
		return
	}
	for i := range e.Items {
		if item := &e.Items[i]; item.Value.Kind() == rawjson.String {
			item.Draft = provider.Draft{Raw: newMessage(contextmgr.RoleUser, item.Text())}
		}
	}
}
