package gemini

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) ContentKey(rawjson.Value) string { return "parts" }

func (API) TextBlock(_ contextmgr.Role, quoted string) string {
	return rawjson.NewObject("text", quoted)
}

func (d API) Compose(s provider.Sorted) ([]string, error) {
	var items, responses []string
	for _, p := range s.Results {
		key := outputKey
		if p.Failed {
			key = errorKey
		}
		if p.Name == "" {
			return nil, fmt.Errorf("the result for %q has no Name and follows no call", p.CallID)
		}
		responses = append(responses, rawjson.NewObject("functionResponse", rawjson.NewObject("id", provider.SentID(p),
			"name", rawjson.Quote(p.Name), "response", rawjson.NewObject(key, rawjson.Quote(p.Text)))))
	}
	if len(responses) > 0 {
		items = append(items, rawjson.NewObject("role", `"user"`, "parts", rawjson.NewArray(responses)))
	}
	parts := s.Blocks(d, func(url string) string { return rawjson.NewObject("fileData", rawjson.NewObject("fileUri", url)) })
	// Gemini 3 wants a signature on an item's first call, and takes this one for
	// a call that it did not make.
	signature := `"skip_thought_signature_validator"`
	for _, p := range s.Calls {
		call := rawjson.NewObject("id", provider.SentID(p), "name", rawjson.Quote(p.Name), "args", p.Text)
		parts, signature = append(parts, rawjson.NewObject("functionCall", call, "thoughtSignature", signature)), ""
	}
	if role := `"user"`; len(parts) > 0 {
		if s.Role == contextmgr.RoleAssistant {
			role = `"model"`
		}
		items = append(items, rawjson.NewObject("role", role, "parts", rawjson.NewArray(parts)))
	}
	return items, nil
}

func (d API) ComposeSystem(text string) string {
	return rawjson.NewObject("parts", rawjson.NewArray([]string{d.TextBlock(contextmgr.RoleSystem, rawjson.Quote(text))}))
}

func (API) Arrange(e *provider.Encoder) {
	e.JoinUserItems(func(before, t *provider.Item) bool { return before.Results == t.Results }, e.AsBlocks)
	orderResponses(e)
}

// orderResponses puts a result of ours in its place among the client's, since
// responses are paired with calls by their order.
func orderResponses(e *provider.Encoder) {
	for i := 1; i < len(e.Items); i++ {
		t := &e.Items[i]
		if !t.Results || t.Message.Native != "" {
			continue
		}
		item := t.Parse()
		parts := slices.Collect(rawjson.OneOrMany(item.Get("parts")))
		provider.SortByCall(parts, e.Items[i-1].Message, func(part rawjson.Value, call contextmgr.Part) bool {
			return field(part, "functionResponse", "name").Str() == call.Name
		})
		var patch rawjson.Patch
		patch.Set(item, "parts", e.AsBlocks(parts))
		t.Draft = provider.Draft{Value: item, Patch: patch}
	}
}

// AfterEdit hands the signature of a call that has gone to the first that stays.
func (API) AfterEdit(e *provider.Encoder, _ contextmgr.Role, _ rawjson.Value) {
	var lost string
	for _, s := range e.Slots {
		switch signature := field(s.Block, "thoughtSignature"); {
		case !field(s.Block, "functionCall").Present():
		case !s.Kept:
			lost = cmp.Or(lost, signature.Raw())
		case lost != "" && !signature.Present():
			e.Patch.Set(s.Block, "thoughtSignature", lost)
			return
		default:
			return
		}
	}
}
