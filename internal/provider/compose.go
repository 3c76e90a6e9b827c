package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// ParagraphBreak joins texts that must share one string.
const ParagraphBreak = "\n\n"

func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// Sorted is a message with no Native, by what its parts become. Reasoning is
// left out, since no API takes it without the provider's signature.
type Sorted struct {
	Role           contextmgr.Role
	Speaker        string
	Texts, Images  []string
	Calls, Results []contextmgr.Part
}

// compose writes a message that has no Native. earlier is the view up to it.
func (e *Encoder) compose(drafts []Draft, m contextmgr.Message, earlier []contextmgr.Message) ([]Draft, error) {
	s := Sorted{Role: m.Role, Speaker: m.Speaker}
	switch m.Role {
	case contextmgr.RoleSystem, contextmgr.RoleDeveloper, contextmgr.RoleUser, contextmgr.RoleAssistant, contextmgr.RoleTool:
	default:
		return nil, fmt.Errorf("unknown role %q", m.Role)
	}
	for _, p := range m.Parts {
		switch {
		case p.Kind == contextmgr.PartText:
			if !Blank(p.Text) {
				s.Texts = append(s.Texts, p.Text)
			}
		case p.Kind == contextmgr.PartToolCall:
			if Blank(p.Text) {
				p.Text = "{}"
			} else if e.traits.ObjectArguments {
				if err := checkArguments(p.Text); err != nil {
					return nil, err
				}
				p.Text = strings.TrimSpace(p.Text)
			}
			s.Calls = append(s.Calls, p)
		case p.Kind == contextmgr.PartToolResult:
			p.Name = cmp.Or(p.Name, calledName(p.CallID, earlier))
			s.Results = append(s.Results, p)
		case p.Kind == contextmgr.PartMedia && m.Role == contextmgr.RoleUser && linkedImage(p.Media):
			s.Images = append(s.Images, p.Media.Ref)
		case p.Kind != contextmgr.PartReasoning:
			return nil, fmt.Errorf("a part of kind %q needs Native, unless it is a user's image whose Ref is a web address", p.Kind)
		}
	}
	raws, err := e.Provider.Compose(s)
	for _, raw := range raws {
		drafts = append(drafts, Draft{Raw: raw})
	}
	return drafts, err
}

func linkedImage(m *contextmgr.Media) bool {
	return m != nil && strings.HasPrefix(m.Type, "image") && (strings.HasPrefix(m.Ref, "https://") || strings.HasPrefix(m.Ref, "http://"))
}

func (s Sorted) Blocks(p Provider, image func(quotedURL string) string) []string {
	var blocks []string
	for _, text := range s.Texts {
		blocks = append(blocks, p.TextBlock(contextmgr.RoleUser, rawjson.Quote(text)))
	}
	for _, url := range s.Images {
		blocks = append(blocks, image(rawjson.Quote(url)))
	}
	return blocks
}

// Speaker is the role that a message's own text is sent under.
func Speaker(role contextmgr.Role) contextmgr.Role {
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

// calledName returns the name of the tool in the latest call with an ID, or "".
func calledName(callID string, earlier []contextmgr.Message) string {
	for _, m := range slices.Backward(earlier) {
		for _, p := range m.Parts {
			if p.Kind == contextmgr.PartToolCall && p.CallID == callID {
				return p.Name
			}
		}
	}
	return ""
}

// MadeUpID parts a tool's name from its number in the ID of a call that has none.
// A name cannot contain it.
const MadeUpID = "#"

// SentID quotes the ID of a call or a result, unless it was made up when the call was read.
func SentID(p contextmgr.Part) string {
	if p.CallID == "" || strings.HasPrefix(p.CallID, p.Name+MadeUpID) {
		return ""
	}
	return rawjson.Quote(p.CallID)
}
