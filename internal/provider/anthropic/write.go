package anthropic

import (
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (d API) Compose(s provider.Sorted) ([]string, error) {
	var blocks []string
	for _, p := range s.Results {
		failed := ""
		if p.Failed {
			failed = "true"
		}
		blocks = append(blocks, rawjson.NewObject("type", `"tool_result"`, "tool_use_id", rawjson.Quote(p.CallID), "content", rawjson.Quote(p.Text), "is_error", failed))
	}
	blocks = append(blocks, s.Blocks(d, func(url string) string {
		return rawjson.NewObject("type", `"image"`, "source", rawjson.NewObject("type", `"url"`, "url", url))
	})...)
	for _, p := range s.Calls {
		blocks = append(blocks, rawjson.NewObject("type", `"tool_use"`, "id", rawjson.Quote(p.CallID),
			"name", rawjson.Quote(p.Name), "input", p.Text))
	}
	if len(blocks) == 0 {
		return nil, nil
	}
	return []string{rawjson.NewObject("role", rawjson.Quote(string(provider.Speaker(s.Role))), "content", rawjson.NewArray(blocks))}, nil
}
