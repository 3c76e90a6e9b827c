// Package claude holds what Anthropic's API and Converse share: messages made of
// blocks, and Claude's rules for them.
package claude

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Common has the methods of a [provider.Provider] that are the same in both.
type Common struct{ provider.Defaults }

func (Common) SystemKey(rawjson.Value) string { return "system" }

// Block returns the kind of a block, and what holds its fields.
func Block(block rawjson.Value) (kind string, fields rawjson.Value) {
	if kind := block.Get("type").Str(); kind != "" {
		return kind, block
	}
	return Member(block)
}

// Member returns the one member of a block of Converse's, whose name is its kind.
func Member(block rawjson.Value) (kind string, value rawjson.Value) {
	for kind, value := range block.Members() {
		if value.Present() {
			return kind, value
		}
	}
	return "", rawjson.Value{}
}

func is(block rawjson.Value, kinds ...string) bool {
	kind, _ := Block(block)
	return slices.Contains(kinds, kind)
}

func thinks(block rawjson.Value) bool {
	return is(block, "thinking", "redacted_thinking", "reasoningContent")
}

// ServerTool is the type of a call that the server answers.
const ServerTool = "server_tool_use"

func hides(own *provider.CallHider, block rawjson.Value) bool {
	_, call := Block(block)
	return is(block, "tool_use", "toolUse") && call.Has("name") && call.Get("type").Str() != ServerTool && own.Hides(call.Get("name").Str())
}

// Role returns that of a message.
func Role(rd *provider.Reader, message rawjson.Value) contextmgr.Role {
	role := contextmgr.Role(message.Get("role").Str())
	if role != contextmgr.RoleUser && role != contextmgr.RoleAssistant && role != contextmgr.RoleSystem {
		rd.FailRole(message)
	}
	return role
}

// NewMessage writes a message, unless it has no blocks.
func NewMessage(role contextmgr.Role, blocks ...string) []string {
	if len(blocks) == 0 {
		return nil
	}
	return []string{rawjson.NewObject("role", rawjson.Quote(string(provider.Speaker(role))), "content", rawjson.NewArray(blocks))}
}

// message returns what holds the content of a reply.
func message(root rawjson.Value) rawjson.Value { return cmp.Or(root.Get("output", "message"), root) }

func (Common) CleanReply(c provider.Cleaner, patch *rawjson.Patch, root rawjson.Value) {
	sources := numbering{}
	for _, block := range message(root).Get("content").Elements() {
		kind, fields := Block(block)
		sources.renumber(c, patch, fields.Get("citations"))
		if kind == "text" && c.StripText(patch, block.Get("text")) || kind == "citationsContent" && c.StripBlocks(patch, fields.Get("content"), "") {
			patch.Remove(block)
		}
	}
}

func (Common) HideCalls(own *provider.CallHider, patch *rawjson.Patch, root rawjson.Value) {
	for _, block := range message(root).Get("content").Elements() {
		if hides(own, block) {
			patch.Remove(block)
		}
	}
	own.EndTurn(patch, root.First("stop_reason", "stopReason"), "tool_use", "end_turn")
}

// Prepend keeps only the thinking of the round that opens the reply. Claude takes a
// message back only if its thinking is one reply's, and comes first.
func (Common) Prepend(patch *rawjson.Patch, root, earlier rawjson.Value) {
	provider.PrependElements(patch, message(root), "content", message(earlier).Get("content"), thinks)
	if container := earlier.Get("container"); container.Present() && !root.Has("container") {
		patch.Set(root, "container", container.Raw())
	}
}

// Dropping returns thinking settings that also have stale thinking dropped. Not
// every type of them allows it.
func Dropping(settings rawjson.Value) (string, bool) {
	const behavior, drop = "prefix_mismatch_behavior", `"drop_block"`
	const binding = `{"` + behavior + `":` + drop + `}`
	var patch rawjson.Patch
	switch kind := settings.Get("type").Str(); {
	case !settings.Present():
		return `{"type":"adaptive","block_binding":` + binding + `}`, true
	case kind != "adaptive" && kind != "enabled":
		return "", false
	case settings.Get("block_binding").Kind() == rawjson.Object:
		patch.Set(settings.Get("block_binding"), behavior, drop)
	default:
		patch.Set(settings, "block_binding", binding)
	}
	return patch.Apply(settings), true
}

// AsHistory returns a history that holds just a reply's message, or "" if that has no content.
func AsHistory(message rawjson.Value) string {
	if content := message.Get("content"); content.Kind() == rawjson.Array {
		return `[{"role":"assistant","content":` + content.Raw() + `}]`
	}
	return ""
}
