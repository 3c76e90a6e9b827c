package accuracy

import (
	"encoding/json"
	"slices"

	"github.com/winnow/winnow/contextmgr"
)

// altersCall reports whether sent shows a call with arguments that the model never
// wrote. The same JSON, spelt another way, is not altered.
func altersCall(history, sent []contextmgr.Message) bool {
	written, byID := map[string][]string{}, map[string]string{}
	for _, m := range history {
		for _, p := range m.Parts {
			if p.Kind == contextmgr.PartToolCall {
				written[p.Name], byID[p.CallID] = append(written[p.Name], p.Text), p.Text
			}
		}
	}
	altered := func(p contextmgr.Part) bool {
		if p.Kind != contextmgr.PartToolCall || slices.Contains(written[p.Name], p.Text) {
			return false
		}
		return canonical(p.Text) != canonical(byID[p.CallID])
	}
	return slices.ContainsFunc(sent, func(m contextmgr.Message) bool { return slices.ContainsFunc(m.Parts, altered) })
}

func canonical(text string) string {
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
