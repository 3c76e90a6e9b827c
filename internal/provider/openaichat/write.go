package openaichat

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (d API) Compose(s provider.Sorted) ([]string, error) {
	var messages, calls []string
	for _, p := range s.Results {
		messages = append(messages, rawjson.NewObject("role", `"tool"`, "tool_call_id", rawjson.Quote(p.CallID), "content", rawjson.Quote(p.Text)))
	}
	for _, p := range s.Calls {
		function := rawjson.NewObject("name", rawjson.Quote(p.Name), "arguments", rawjson.Quote(p.Text))
		calls = append(calls, rawjson.NewObject("id", rawjson.Quote(p.CallID), "type", `"function"`, "function", function))
	}
	role := rawjson.Quote(string(provider.Speaker(s.Role)))
	content := openai.Content(s, d, func(url string) string {
		return rawjson.NewObject("type", `"image_url"`, "image_url", rawjson.NewObject("url", url))
	})
	if len(calls) > 0 || content != "" {
		messages = append(messages, rawjson.NewObject("role", role, "name", name(s), "content", cmp.Or(content, "null"), "tool_calls", rawjson.ArrayIfAny(calls)))
	}
	return messages, nil
}

func speaks(role contextmgr.Role) bool {
	return role == contextmgr.RoleUser || role == contextmgr.RoleAssistant
}

// name returns the speaker as Chat allows it, quoted, or "" for none: at most 64
// ASCII letters, digits, hyphens and underscores. A name that loses more than its
// spaces ends in a checksum, so that two speakers do not become one.
func name(s provider.Sorted) string {
	const longest, checksum = 64, len("-00000000")
	if s.Speaker == "" || !speaks(s.Role) {
		return ""
	}
	allowed := strings.Map(func(r rune) rune {
		if r == '-' || r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, s.Speaker)
	if len(allowed) > longest || allowed != strings.ReplaceAll(s.Speaker, " ", "_") {
		allowed = fmt.Sprintf("%.*s-%08x", longest-checksum, allowed, crc32.ChecksumIEEE([]byte(s.Speaker)))
	}
	return rawjson.Quote(allowed)
}

// AfterEdit leaves no empty list in an assistant message, which Chat rejects.
func (API) AfterEdit(e *provider.Encoder, role contextmgr.Role, message rawjson.Value) {
	if role != contextmgr.RoleAssistant {
		return
	}
	dropReasoningCopies(e, message)
	calls, nothing := message.Get("tool_calls"), "null"
	if !e.Keeps(calls) {
		e.Patch.Remove(calls)
		nothing = `""`
	}
	if !e.Keeps(message.Get("content")) {
		e.ResetMember(message, "content", nothing)
	}
}
