package wire

import (
	"fmt"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// paragraphBreak joins texts that must share one string.
const paragraphBreak = "\n\n"

func jsonArray(raws []string) string { return "[" + strings.Join(raws, ",") + "]" }

// jsonObject writes pairs of a key and its raw value, skipping empty values.
func jsonObject(pairs ...string) string {
	members := make([]string, 0, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			members = append(members, `"`+pairs[i]+`":`+pairs[i+1])
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// sorted is a message with no Native, by what its parts become. Reasoning is
// left out, since no API takes it without the provider's signature.
type sorted struct {
	texts, images  []string
	calls, results []contextmgr.Part
}

func sortParts(m contextmgr.Message) (sorted, error) {
	var s sorted
	switch m.Role {
	case contextmgr.RoleSystem, contextmgr.RoleDeveloper, contextmgr.RoleUser, contextmgr.RoleAssistant, contextmgr.RoleTool:
	default:
		return s, fmt.Errorf("unknown role %q", m.Role)
	}
	for _, p := range m.Parts {
		switch {
		case p.Kind == contextmgr.PartText:
			if !blank(p.Text) {
				s.texts = append(s.texts, p.Text)
			}
		case p.Kind == contextmgr.PartToolCall:
			if blank(p.Text) {
				p.Text = "{}"
			}
			s.calls = append(s.calls, p)
		case p.Kind == contextmgr.PartToolResult:
			s.results = append(s.results, p)
		case p.Kind == contextmgr.PartMedia && m.Role == contextmgr.RoleUser && linkedImage(p.Media):
			s.images = append(s.images, p.Media.Ref)
		case p.Kind != contextmgr.PartReasoning:
			return s, fmt.Errorf("a part of kind %q needs Native, unless it is a user's image whose Ref is a web address", p.Kind)
		}
	}
	return s, nil
}

func linkedImage(m *contextmgr.Media) bool {
	return m != nil && strings.HasPrefix(m.Type, "image") && (strings.HasPrefix(m.Ref, "https://") || strings.HasPrefix(m.Ref, "http://"))
}

// openAIContent returns a string, or blocks if there are images, or nothing.
func (s sorted) openAIContent(d dialect, image func(quotedURL string) string) string {
	if len(s.images) > 0 {
		return jsonArray(s.blocks(d, image))
	}
	if len(s.texts) > 0 {
		return rawjson.Quote(strings.Join(s.texts, paragraphBreak))
	}
	return ""
}

func (s sorted) blocks(d dialect, image func(quotedURL string) string) []string {
	var blocks []string
	for _, text := range s.texts {
		blocks = append(blocks, d.textBlock(contextmgr.RoleUser, rawjson.Quote(text)))
	}
	for _, url := range s.images {
		blocks = append(blocks, image(rawjson.Quote(url)))
	}
	return blocks
}

// speaker is the role that a message's own text is sent under.
func speaker(role contextmgr.Role) contextmgr.Role {
	if role == contextmgr.RoleTool {
		return contextmgr.RoleUser
	}
	return role
}

func checkArguments(text string) error {
	v, err := rawjson.Parse(text)
	if err != nil {
		return fmt.Errorf("a call's arguments are not JSON: %w", err)
	}
	if v.Kind() != rawjson.Object {
		return fmt.Errorf("a call's arguments must be an object, not %s", v.Kind())
	}
	return nil
}
