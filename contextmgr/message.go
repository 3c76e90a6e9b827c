package contextmgr

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
)

// Messages are declared, with their fields, in package [message].
type (
	// Message is one turn of a conversation. See [message.Message].
	Message = message.Message
	// Part is one piece of a Message. See [message.Part].
	Part = message.Part
	// Media describes an image, a document, a sound or a video. See [message.Media].
	Media = message.Media
	// ID names a message within its Conversation.
	ID = message.ID
	// Role says who a message is from.
	Role = message.Role
	// PartKind says what a Part holds.
	PartKind = message.PartKind
)

// The roles. Tool results may sit in a RoleTool or a RoleUser message.
const (
	RoleSystem    = message.RoleSystem
	RoleDeveloper = message.RoleDeveloper
	RoleUser      = message.RoleUser
	RoleAssistant = message.RoleAssistant
	RoleTool      = message.RoleTool
)

// The kinds of Part. Reasoning and opaque parts are never altered: they stay or go with their message.
const (
	PartText       = message.PartText
	PartToolCall   = message.PartToolCall
	PartToolResult = message.PartToolResult
	PartReasoning  = message.PartReasoning
	PartMedia      = message.PartMedia
	PartOpaque     = message.PartOpaque
)

// System returns a system message.
func System(text string) Message { return message.WithText(RoleSystem, text) }

// User returns a user message.
func User(text string) Message { return message.WithText(RoleUser, text) }

// Assistant returns an assistant message with the text, if any, and then the
// calls.
func Assistant(text string, calls ...Part) Message {
	if text == "" {
		return Message{Role: RoleAssistant, Parts: slices.Clone(calls)}
	}
	m := message.WithText(RoleAssistant, text)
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
