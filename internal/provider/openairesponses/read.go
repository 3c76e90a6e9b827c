package openairesponses

import (
	"cmp"
	"strings"
	"sync"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) SystemKey(rawjson.Value) string { return "instructions" }

func (API) ReadSettings(r *provider.Request) {
	root := r.Root
	r.MaxOutput = max(0, root.Get("max_output_tokens").Int())
	r.Plain = openai.Structured(root.Get("text", "format")) || provider.ForcesTool(root.Get("tool_choice"))
	for _, extra := range root.Get("include").Elements() {
		r.Plain = r.Plain || extra.Str() == "message.output_text.logprobs"
	}
	r.Partial = root.Get("previous_response_id").Str() != "" || root.Get("conversation").Present()
	r.Background, r.HistoryOptional = root.Get("background").Bool(), r.Partial || root.Get("prompt").Present()
	r.HiddenSize = root.Get("truncation").Str() == "auto" || root.Get("context_management").Len() > 0 || root.Get("prompt").Present()
}

func (API) ReadSystem(rd *provider.Reader, system rawjson.Value) {
	if rd.Expect(system, "instructions", rawjson.String) {
		rd.Text(system, system, false)
	}
}

func (d API) ReadHistory(rd *provider.Reader, history rawjson.Value) {
	if history.Kind() == rawjson.String {
		d.ReadNative(rd, contextmgr.RoleUser, history)
		return
	}
	last := sync.OnceValue(func() rawjson.Value { return history.Index(history.Len() - 1) })
	var format rawjson.Value // the latest that the history sets
	rd.EachMessage(history, func(item rawjson.Value) {
		kind := itemKind(item)
		if kind == "compaction_trigger" && item == last() {
			rd.Trailer = []string{item.Raw()}
			return
		}
		role := itemRole(item, kind)
		if role == contextmgr.RoleSystem && item.Get("text", "format").Present() {
			format = item.Get("text", "format")
		}
		if role != contextmgr.RoleAssistant {
			rd.FinishRun()
		}
		readItem(rd, item, kind, role)
		if role != contextmgr.RoleAssistant {
			rd.Finish(role)
		}
	})
	rd.FinishRun()
	rd.Plain = rd.Plain || openai.Structured(format)
}

func (API) ReadNative(rd *provider.Reader, role contextmgr.Role, native rawjson.Value) {
	if native.Kind() == rawjson.String {
		rd.Text(native, native, false)
		rd.EndItem(native)
	} else if native.Kind() == rawjson.Object || native.Len() > 0 {
		for item := range rawjson.OneOrMany(native) {
			kind := itemKind(item)
			rd.Expect(item, "an item", rawjson.Object)
			readItem(rd, item, kind, itemRole(item, kind))
		}
	} else {
		rd.Fail(native, "expected an item, found %s", native.Kind())
		return
	}
	rd.Finish(role)
	rd.Sources[len(rd.Sources)-1].Outside = native.Kind() == rawjson.String && role == contextmgr.RoleSystem
}

// itemKind supplies the types that may be left out.
func itemKind(item rawjson.Value) string {
	if kind := item.Get("type").Str(); kind != "" {
		return kind
	}
	if item.Get("id").Present() && !item.Get("role").Present() {
		return "item_reference"
	}
	return "message"
}

// itemRole returns "" for a message whose role is unknown.
func itemRole(item rawjson.Value, kind string) contextmgr.Role {
	switch kind {
	case "message":
		switch role := contextmgr.Role(item.Get("role").Str()); role {
		case contextmgr.RoleSystem, contextmgr.RoleDeveloper, contextmgr.RoleUser, contextmgr.RoleAssistant:
			return role
		}
		return ""
	case "additional_tools", "configuration_update", "compaction_trigger":
		return contextmgr.RoleSystem
	case "mcp_approval_response", "local_shell_call_output":
		return contextmgr.RoleTool
	}
	if strings.HasSuffix(kind, "_output") && item.Get("call_id").Present() {
		return contextmgr.RoleTool
	}
	return contextmgr.RoleAssistant
}

func readItem(rd *provider.Reader, item rawjson.Value, kind string, role contextmgr.Role) {
	part, first := contextmgr.Part{CallID: item.Get("call_id").Str()}, len(rd.Parts)
	switch {
	case role == "":
		rd.FailRole(item)
	case kind == "message":
		rd.Content(item.Get("content"), openai.ReadBlock)
	case kind == "reasoning":
		rd.Reasoning(item, cmp.Or(provider.JoinTexts(item.Get("content")), provider.JoinTexts(item.Get("summary"))))
	case role == contextmgr.RoleTool:
		if part.CallID == "" {
			part.CallID = cmp.Or(item.Get("approval_request_id").Str(), item.Get("id").Str())
		}
		readOutput(rd, part, item, kind)
	case kind == "function_call" || kind == "custom_tool_call":
		part.Name, part.Open = item.Get("name").Str(), item.Get("async").Bool()
		rd.Call(part, item, item.First("arguments", "input"))
	case part.CallID != "" || kind == "mcp_approval_request":
		part.Kind, part.Name, part.Text = contextmgr.PartToolCall, strings.TrimSuffix(kind, "_call"), provider.Legible(item)
		part.CallID, part.Sealed, part.Open = cmp.Or(part.CallID, item.Get("id").Str()), true, item.Get("async").Bool()
		rd.Add(part, item, item, provider.FormReadOnly)
	case kind == "item_reference":
		rd.Opaque(item, content.Reference)
		rd.Parts[len(rd.Parts)-1].CallID, rd.HiddenSize = item.Get("id").Str(), true
	default:
		rd.Opaque(item, kind)
		rd.Pinned = rd.Pinned || kind == "compaction"
		rd.HiddenSize = rd.HiddenSize || kind == "compaction"
	}
	if role == contextmgr.RoleTool || part.CallID != "" && part.Name != "" {
		rd.Bind(first, item, unfamiliar(item, kind))
	}
	rd.EndItem(item)
}

// unfamiliar reports whether a call or an output has a type or a field that we do not know.
func unfamiliar(item rawjson.Value, kind string) bool {
	switch strings.TrimSuffix(kind, "_output") {
	case "function_call", "custom_tool_call", "shell_call", "local_shell_call", "apply_patch_call":
		return provider.HasUnknown(item, "type", "call_id", "name", "arguments", "output", "id", "status", "input", "namespace",
			"async", "caller", "created_by", "parsed_arguments", "action", "environment", "operation", "max_output_length")
	}
	return true
}

func readOutput(rd *provider.Reader, part contextmgr.Part, item rawjson.Value, kind string) {
	part.Kind = contextmgr.PartToolResult
	switch output := item.Get("output"); {
	case kind == "shell_call_output" && output.Len() > 0:
		first := len(rd.Parts)
		rd.Result(part, item, provider.FormOutput, openai.ReadBlock)
		texts := []string{rd.Parts[first].Text}
		for _, command := range output.Elements() {
			if stderr := command.Get("stderr").Str(); stderr != "" {
				texts = append(texts, stderr)
			}
		}
		rd.Parts[first].Text = strings.Join(texts, "\n")
		rd.Slots[first].Text = rd.Parts[first].Text
	case kind == "function_call_output" || kind == "custom_tool_call_output" || output.Kind() == rawjson.String:
		rd.Result(part, item, provider.FormOutput, openai.ReadBlock)
	case output.Get("type").Str() == "computer_screenshot":
		// The API requires the screenshot, so it can only go with its step.
		part.Sealed = true
		rd.Add(part, item, item, provider.FormReadOnly)
		openai.ReadBlock(rd, output)
		screenshot := &rd.Parts[len(rd.Parts)-1]
		screenshot.CallID, screenshot.Sealed = part.CallID, true
	default:
		part.Text, part.Sealed = provider.Legible(item), true
		rd.Add(part, item, item, provider.FormReadOnly)
	}
}
