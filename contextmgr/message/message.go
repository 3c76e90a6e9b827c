// Package message declares the messages that every part of Winnow works on. Package
// contextmgr has aliases for its types, and functions that make the usual messages.
package message

import (
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/internal/view/markup"
)

// ID names a message within its Conversation. IDs count from 1, system
// messages included. Only that of a last reply which a history drops is used again.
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

	// Key is the caller's own ID for the message, for Conversation.Find. The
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

	// Title is its file name or title, by which it is named once it is hidden.
	Title string
}

// WithText returns a message that is one text.
func WithText(role Role, text string) Message {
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

// Calls returns the parts that are tool calls.
func (m Message) Calls() []Part {
	return slices.DeleteFunc(slices.Clone(m.Parts), func(p Part) bool { return p.Kind != PartToolCall })
}

// Empty reports whether the message holds nothing but blank text and reasoning.
func (m Message) Empty() bool {
	return !slices.ContainsFunc(m.Parts, func(p Part) bool {
		return p.Kind != PartReasoning && (p.Kind != PartText || strings.TrimSpace(p.Text) != "")
	})
}
