package strict

import (
	"encoding/json"
	"maps"
	"sort"
)

// ollamaWindow is the window that a request asks for, within the server's own.
func (p *Provider) ollamaWindow(body object) int {
	number, _ := body.child("options")["num_ctx"].(json.Number)
	asked, _ := number.Int64()
	if asked > 0 && (p.Window == 0 || int(asked) < p.Window) {
		return int(asked)
	}
	return p.Window
}

// truncates says whether Ollama would cut a long prompt, and not refuse it.
func (p *Provider) truncates(body object) bool {
	return p.Overflow == nil && (p.IgnoreTruncate || body["truncate"] != false)
}

// truncatedTokens returns what is left of a prompt once Ollama has cut it. The
// oldest messages go whole, but for the system's and the last. If that is not
// enough, it cuts tokens.
func (p *Provider) truncatedTokens(body object, window int) int {
	messages := body.list("messages")
	from := func(first int) int {
		var kept []object
		for i, message := range messages {
			if i >= first || message.text("role") == "system" {
				kept = append(kept, message)
			}
		}
		cut := maps.Clone(body)
		cut["messages"] = kept
		return p.count(Ollama, encode(cut))
	}
	first := 1 + sort.Search(len(messages)-1, func(i int) bool { return from(i+1) <= window })
	if first == len(messages) {
		return window
	}
	return from(first)
}
