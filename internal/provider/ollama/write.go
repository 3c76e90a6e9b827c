package ollama

import (
	"errors"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) Markable(contextmgr.Role, rawjson.Value) rawjson.Value { return rawjson.Value{} }

// message writes a message, with more pairs of a key and its raw value.
func message(role contextmgr.Role, text string, more ...string) string {
	return rawjson.NewObject(append([]string{"role", rawjson.Quote(string(role)), "content", rawjson.Quote(text)}, more...)...)
}

func (API) Compose(s provider.Sorted) ([]string, error) {
	if len(s.Images) > 0 {
		return nil, errors.New("an image needs Native, since Ollama does not fetch one by its address")
	}
	var messages, calls []string
	for _, p := range s.Results {
		messages = append(messages, message(contextmgr.RoleTool, p.Text, "tool_name", rawjson.Quote(p.Name), "tool_call_id", provider.SentID(p)))
	}
	for _, p := range s.Calls {
		function := rawjson.NewObject("name", rawjson.Quote(p.Name), "arguments", p.Text)
		calls = append(calls, rawjson.NewObject("id", provider.SentID(p), "function", function))
	}
	role, text := provider.Speaker(s.Role), strings.Join(s.Texts, provider.ParagraphBreak)
	if role == contextmgr.RoleDeveloper {
		role = contextmgr.RoleSystem // Most templates leave out a role that they do not know.
	}
	if len(calls) > 0 || text != "" {
		messages = append(messages, message(role, text, "tool_calls", rawjson.ArrayIfAny(calls)))
	}
	return messages, nil
}

// AfterEdit leaves a message as Ollama's own client would write it.
func (API) AfterEdit(e *provider.Encoder, role contextmgr.Role, message rawjson.Value) {
	for _, key := range []string{"tool_calls", "images"} {
		if list := message.Get(key); !e.Keeps(list) {
			e.Patch.Remove(list)
		}
	}
	if role != contextmgr.RoleTool && !e.Keeps(message.Get("content")) {
		e.ResetMember(message, "content", `""`)
	}
}

func (a API) Arrange(e *provider.Encoder) {
	orderResults(e.Items)
	spareModelPrompt(e)
	a.Chat.Arrange(e)
}

// spareModelPrompt gives to the user a system message that the client did not send. At
// the head of a request, one takes the place of the SYSTEM in the model's Modelfile.
func spareModelPrompt(e *provider.Encoder) {
	if !e.Alternate || len(e.Items) == 0 || len(e.Messages) == 0 || e.Messages[0].Role == contextmgr.RoleSystem {
		return
	}
	if t := &e.Items[0]; t.Role() == contextmgr.RoleSystem && t.Message.Native == "" {
		t.Draft, t.Message = provider.Draft{Raw: message(contextmgr.RoleUser, t.Message.Text())}, &contextmgr.Message{Role: contextmgr.RoleUser}
	}
}

// orderResults puts results of ours in their place among the client's, since most
// templates pair results with calls by their order.
func orderResults(items []provider.Item) {
	for i := 1; i < len(items); i++ {
		if items[i-1].Role() != contextmgr.RoleAssistant || !items[i].Results || items[i].Message.Native != "" {
			continue
		}
		ours, end := items[i].Message, i
		for end < len(items) && items[end].Results {
			end++
		}
		provider.SortByCall(items[i:end], items[i-1].Message, func(t provider.Item, call contextmgr.Part) bool {
			return (t.Message == ours) == slices.ContainsFunc(ours.Parts, func(p contextmgr.Part) bool { return p.CallID == call.CallID })
		})
	}
}
