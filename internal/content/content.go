// Package content compares, copies and checks messages.
package content

import (
	"fmt"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/view/markup"
)

// SpeakerOf returns how a quote names who wrote a message, and when.
func SpeakerOf(m message.Message) string {
	if AnswersCall(m) && !Has(m, message.PartText) {
		m.Role = message.RoleTool
	}
	return markup.Speaker(string(m.Role), m.Speaker, m.Time)
}

// Searchable returns what was said in a message. Reasoning is the model's own.
func Searchable(m message.Message) string {
	var texts []string
	for _, p := range m.Parts {
		switch p.Kind {
		case message.PartText, message.PartToolResult:
			texts = append(texts, p.Text)
		case message.PartToolCall:
			texts = append(texts, p.Name+" "+p.Text)
		case message.PartMedia:
			texts = append(texts, strings.TrimSpace(p.Media.Title+" "+p.Media.Type))
		case message.PartOpaque:
			if Attached(p) {
				texts = append(texts, p.Text)
			}
		}
	}
	return strings.Join(texts, "\n")
}

func Has(m message.Message, kind message.PartKind) bool { return HasPart(m.Parts, kind) }

func HasPart(parts []message.Part, kind message.PartKind) bool {
	for i := range parts {
		if parts[i].Kind == kind {
			return true
		}
	}
	return false
}

// Attached reports whether the part is a file that came with a message, not with a tool's result.
func Attached(p message.Part) bool {
	// A file of text is named for its block, or for its MIME type.
	textFile := (p.Kind == message.PartText || p.Kind == message.PartOpaque) && (p.Name == "document" || strings.Contains(p.Name, "/"))
	return p.CallID == "" && (p.Kind == message.PartMedia || textFile)
}

// MediaName returns what a model is told of media that it cannot see. The title is
// passed through withhold before it is cut short.
func MediaName(m *message.Media, withhold func(string) string) string {
	return markup.Attachment(withhold(m.Title), m.Type, m.Pages)
}

// AttachmentNames names the media that came with a message. Of a tool's it names only those
// with a title, since a run of screenshots is better known by its calls.
func AttachmentNames(parts []message.Part, withhold func(string) string) (names []string) {
	for _, p := range parts {
		if p.Kind == message.PartMedia && (Attached(p) || p.Media.Title != "") {
			names = append(names, MediaName(p.Media, withhold))
		}
	}
	return names
}

// Instructs reports whether m is a system or developer message.
func Instructs(m message.Message) bool { return Instructing(m.Role) }

func Instructing(r message.Role) bool { return r == message.RoleSystem || r == message.RoleDeveloper }

// AnswersCall reports whether the message must stay with an earlier call.
func AnswersCall(m message.Message) bool {
	return m.Role == message.RoleTool || Has(m, message.PartToolResult)
}

// CallIDs returns the IDs of the message's calls, or of its results.
func CallIDs(m message.Message, kind message.PartKind) []string {
	var ids []string
	for _, p := range m.Parts {
		if p.Kind == kind {
			ids = append(ids, p.CallID)
		}
	}
	return ids
}

// knownRole returns the constant that equals role, or else "".
func knownRole(role message.Role) message.Role {
	for _, known := range [...]message.Role{message.RoleSystem, message.RoleDeveloper, message.RoleUser, message.RoleAssistant, message.RoleTool} {
		if role == known {
			return known
		}
	}
	return ""
}

func Validate(m message.Message) error {
	if knownRole(m.Role) == "" {
		return fmt.Errorf("unknown role %q", m.Role)
	}
	if !m.Time.IsZero() {
		if _, err := m.Time.MarshalText(); err != nil {
			return fmt.Errorf("its time cannot be saved: %w", err)
		}
	}
	for i, p := range m.Parts {
		switch p.Kind {
		case message.PartText, message.PartToolCall, message.PartToolResult, message.PartReasoning, message.PartOpaque:
		case message.PartMedia:
			if p.Media == nil {
				return fmt.Errorf("part %d is media but has no Media", i)
			}
		default:
			return fmt.Errorf("part %d has unknown kind %q", i, p.Kind)
		}
	}
	return nil
}

func ValidateAll(messages []message.Message) error {
	for i := range messages {
		if err := Validate(messages[i]); err != nil {
			return fmt.Errorf("contextmgr: message %d: %w", i, err)
		}
	}
	return nil
}

// Reference is the Name of an opaque part that stands for an item of an earlier
// reply. Its CallID is that item's ID.
const Reference = "item_reference"
