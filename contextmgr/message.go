package contextmgr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/internal/view/markup"
)

// ID names a message within its Conversation. IDs count from 1, system
// messages included, and are never reused.
type ID int

// String returns the ID as the model sees it, such as "msg:007".
func (id ID) String() string { return markup.Name(int(id)) }

// Role says who a message is from.
type Role string

// The roles. Tool results may sit in a RoleTool or a RoleUser message.
const (
	RoleSystem    Role = "system"
	RoleDeveloper Role = "developer"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// PartKind says what a Part holds.
type PartKind string

// The kinds of Part. Reasoning and opaque parts are never altered: they stay
// or go with their message.
const (
	PartText       PartKind = "text"
	PartToolCall   PartKind = "tool_call"
	PartToolResult PartKind = "tool_result"
	PartReasoning  PartKind = "reasoning"
	PartMedia      PartKind = "media"
	PartOpaque     PartKind = "opaque"
)

// Message is one turn of a conversation.
type Message struct {
	// ID is set on messages that a Conversation returns and ignored on the way
	// in. It is zero on messages that the Conversation wrote, such as a summary.
	ID ID

	Role  Role
	Parts []Part

	// Speaker names who wrote it, where a role has several, and Time says when.
	// Both are optional. Summaries, the record and recall pass them on.
	Speaker string
	Time    time.Time

	// Key is the caller's own ID for the message, for [Conversation.Find]. The
	// model never sees it.
	Key string

	// Native is the caller's own encoding of the message, such as the
	// provider's JSON. It is carried along and never read.
	Native string

	// Pinned messages are never hidden or shortened.
	Pinned bool

	// Edited is set in a view when Parts no longer say what Native says,
	// because of a tag, a mask or a clip. Otherwise Native can be sent as it is.
	Edited bool
}

// Part is one piece of a Message.
type Part struct {
	Kind PartKind

	// Text is what counts towards the budget: the text, a call's arguments,
	// a result's output, the reasoning, or what an opaque part would cost.
	Text string

	// CallID pairs a result with the nearest earlier call that has the same ID.
	// On a media part it says that the media belongs to that call's result.
	CallID string

	// Name is the tool's name.
	Name string

	// Media describes a PartMedia.
	Media *Media

	// Source is the caller's own mark, such as the part's place in Native. It
	// survives every edit, and is zero on parts that the Conversation adds.
	Source int

	// Sealed marks a part that must not be altered, such as a signed one. It stays
	// or goes with its step.
	Sealed bool

	// Open marks an asynchronous call, or an interim result, after which more
	// results will come. Its step stays in the view until they have.
	Open bool

	// Failed marks a result that the tool reported as an error.
	Failed bool
}

// Media describes an image, a document, a sound or a video by what decides its
// cost. The data itself stays in [Message.Native]. Zero means unknown.
type Media struct {
	// Type is a MIME type, or only its first half, such as "image".
	Type string

	Width, Height int
	Pages         int
	Duration      time.Duration

	// Detail is the resolution asked of the provider, such as "low".
	Detail string

	// Ref tells this media from other media: a URL, a file ID or a digest.
	Ref string
}

// System returns a system message.
func System(text string) Message { return textMessage(RoleSystem, text) }

// User returns a user message.
func User(text string) Message { return textMessage(RoleUser, text) }

// Assistant returns an assistant message with the text, if any, and then the
// calls.
func Assistant(text string, calls ...Part) Message {
	if text == "" {
		return Message{Role: RoleAssistant, Parts: slices.Clone(calls)}
	}
	m := textMessage(RoleAssistant, text)
	m.Parts = append(m.Parts, calls...)
	return m
}

// ToolCall returns a call for [Assistant]. The arguments are JSON.
func ToolCall(callID, name, arguments string) Part {
	return Part{Kind: PartToolCall, CallID: callID, Name: name, Text: arguments}
}

// ToolResult returns the message that answers a call.
func ToolResult(callID, output string) Message {
	return Message{Role: RoleTool, Parts: []Part{{Kind: PartToolResult, CallID: callID, Text: output}}}
}

func textMessage(role Role, text string) Message {
	return Message{Role: role, Parts: []Part{{Kind: PartText, Text: text}}}
}

// Text returns the message's text and tool output, with a blank line between
// parts. It leaves out calls and reasoning.
func (m Message) Text() string {
	var texts []string
	for _, p := range m.Parts {
		if (p.Kind == PartText || p.Kind == PartToolResult) && p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// Empty reports whether the message holds nothing but blank text and reasoning.
func (m Message) Empty() bool {
	return !slices.ContainsFunc(m.Parts, func(p Part) bool {
		return p.Kind != PartReasoning && (p.Kind != PartText || strings.TrimSpace(p.Text) != "")
	})
}

func (m Message) has(kind PartKind) bool { return hasPart(m.Parts, kind) }

func hasPart(parts []Part, kind PartKind) bool {
	for i := range parts {
		if parts[i].Kind == kind {
			return true
		}
	}
	return false
}

// attached reports whether the part is a file that came with a message, not with a tool's result.
func (p Part) attached() bool {
	// A file of text is named for its block, or for its MIME type.
	textFile := (p.Kind == PartText || p.Kind == PartOpaque) && (p.Name == "document" || strings.Contains(p.Name, "/"))
	return p.CallID == "" && (p.Kind == PartMedia || textFile)
}

func (m Message) instructs() bool { return m.Role.instructs() }
func (r Role) instructs() bool    { return r == RoleSystem || r == RoleDeveloper }

// answersCall reports whether the message must stay with an earlier call.
func (m Message) answersCall() bool { return m.Role == RoleTool || m.has(PartToolResult) }

// callIDs returns the IDs of the message's calls, or of its results.
func (m Message) callIDs(kind PartKind) []string {
	var ids []string
	for _, p := range m.Parts {
		if p.Kind == kind {
			ids = append(ids, p.CallID)
		}
	}
	return ids
}

// clone returns a copy that shares only immutable strings with m.
func (m Message) clone() Message { return cloneAll([]Message{m})[0] }

// cloneAll replaces each message with its clone. Their parts take one allocation.
func cloneAll(messages []Message) []Message {
	n := 0
	for i := range messages {
		n += len(messages[i].Parts)
	}
	parts := make([]Part, 0, n)
	for i := range messages {
		if m := &messages[i]; m.Parts != nil {
			parts = append(parts, m.Parts...)
			m.Parts = parts[len(parts)-len(m.Parts) : len(parts) : len(parts)]
		}
	}
	for i := range parts {
		if parts[i].Media != nil {
			parts[i].Media = new(*parts[i].Media)
		}
	}
	return messages
}

// detach also copies the strings, which may be slices of a whole request body
// that the log must not keep alive.
func (m Message) detach() Message {
	m = m.clone()
	// A text that does not stand in its Native was decoded from it, and so is a copy
	// already. One that does is about to share its bytes.
	longest := m.longestText()
	if longest != nil && len(*longest) > len(m.Native) {
		longest = nil
	}
	m.Role, m.Native = knownRole(m.Role), strings.Clone(m.Native)
	m.Speaker, m.Key, m.Time = strings.Clone(m.Speaker), strings.Clone(m.Key), m.Time.Round(0)
	for i := range m.Parts {
		p := &m.Parts[i]
		if p.CallID, p.Name = strings.Clone(p.CallID), strings.Clone(p.Name); &p.Text != longest {
			p.Text = strings.Clone(p.Text)
		}
		if d := p.Media; d != nil {
			d.Type, d.Detail, d.Ref = strings.Clone(d.Type), strings.Clone(d.Detail), strings.Clone(d.Ref)
		}
	}
	m.shareText()
	return m
}

// labelledAs returns m with the speaker, time and key of known, where that has them.
func (m Message) labelledAs(known Message) Message {
	m.Speaker, m.Key = cmp.Or(known.Speaker, m.Speaker), cmp.Or(known.Key, m.Key)
	if !known.Time.IsZero() {
		m.Time = known.Time
	}
	return m
}

// shareText makes the longest part's text a slice of Native, if it stands there
// word for word, so that it is held once.
func (m *Message) shareText() {
	longest := m.longestText()
	if longest == nil {
		return
	}
	if at := strings.Index(m.Native, *longest); at >= 0 {
		*longest = m.Native[at : at+len(*longest)]
	}
}

func (m *Message) longestText() (longest *string) {
	for i := range m.Parts {
		if text := &m.Parts[i].Text; longest == nil || len(*text) > len(*longest) {
			longest = text
		}
	}
	return longest
}

// knownRole returns the constant that equals role, or else "".
func knownRole(role Role) Role {
	for _, known := range [...]Role{RoleSystem, RoleDeveloper, RoleUser, RoleAssistant, RoleTool} {
		if role == known {
			return known
		}
	}
	return ""
}

func (m Message) validate() error {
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
		case PartText, PartToolCall, PartToolResult, PartReasoning, PartOpaque:
		case PartMedia:
			if p.Media == nil {
				return fmt.Errorf("part %d is media but has no Media", i)
			}
		default:
			return fmt.Errorf("part %d has unknown kind %q", i, p.Kind)
		}
	}
	return nil
}

func sameContent(a, b Message) bool { return a.Role == b.Role && sameParts(a.Parts, b.Parts) }

func sameParts(a, b []Part) bool { return slices.EqualFunc(a, b, samePart) }

func samePart(a, b Part) bool {
	return a.Kind == b.Kind && a.Text == b.Text && a.CallID == b.CallID && a.Name == b.Name &&
		(a.Media == b.Media || a.Media != nil && b.Media != nil && *a.Media == *b.Media)
}

func validateAll(messages []Message) error {
	for i := range messages {
		if err := messages[i].validate(); err != nil {
			return fmt.Errorf("contextmgr: message %d: %w", i, err)
		}
	}
	return nil
}
