package gemini

import (
	"fmt"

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

func (API) Markable(contextmgr.Role, rawjson.Value) rawjson.Value { return rawjson.Value{} }

func (API) Arrange(e *provider.Encoder) {
	e.JoinUserItems(func(before, t *provider.Item) bool { return before.Results == t.Results }, e.AsBlocks)
	orderResponses(e.Items)
}
