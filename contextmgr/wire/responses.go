package wire

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

type responsesDialect struct{}

func (responsesDialect) keys(rawjson.Value) (history, system string) { return "input", "instructions" }

func (responsesDialect) readSettings(r *Request) {
	root := r.root
	r.MaxOutput = max(0, root.Get("max_output_tokens").Int())
	r.Plain = structured(root.Get("text", "format")) || forcesTool(root.Get("tool_choice"))
	for _, extra := range root.Get("include").Elements() {
		r.Plain = r.Plain || extra.Str() == "message.output_text.logprobs"
	}
	r.Partial = root.Get("previous_response_id").Str() != "" || root.Get("conversation").Present()
	r.HiddenSize = root.Get("truncation").Str() == "auto" || root.Get("context_management").Len() > 0 || root.Get("prompt").Present()
}

func (responsesDialect) readSystem(rd *reader, system rawjson.Value) {
	if rd.expect(system, "instructions", rawjson.String) {
		rd.text(system, system, false)
	}
}

func (d responsesDialect) readHistory(rd *reader, history rawjson.Value) {
	if history.Kind() == rawjson.String {
		d.readNative(rd, contextmgr.RoleUser, history)
		return
	}
	last := history.Index(history.Len() - 1)
	rd.eachMessage(history, func(item rawjson.Value) {
		kind := itemKind(item)
		if item == last && kind == "compaction_trigger" {
			rd.trailer = []string{item.Raw()}
			return
		}
		role := itemRole(item, kind)
		if role != contextmgr.RoleAssistant {
			rd.finishRun()
		}
		d.readItem(rd, item, kind, role)
		if role != contextmgr.RoleAssistant {
			rd.finish(role)
		}
	})
	rd.finishRun()
}

func (d responsesDialect) readNative(rd *reader, role contextmgr.Role, native rawjson.Value) {
	if native.Kind() == rawjson.String {
		rd.text(native, native, false)
		rd.endItem(native)
	} else if native.Kind() == rawjson.Object || native.Len() > 0 {
		for item := range oneOrMany(native) {
			kind := itemKind(item)
			rd.expect(item, "an item", rawjson.Object)
			d.readItem(rd, item, kind, itemRole(item, kind))
		}
	} else {
		rd.fail(native, "expected an item, found %s", native.Kind())
		return
	}
	rd.finish(role)
	rd.sources[0].outside = native.Kind() == rawjson.String && role == contextmgr.RoleSystem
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

func (d responsesDialect) readItem(rd *reader, item rawjson.Value, kind string, role contextmgr.Role) {
	part := contextmgr.Part{CallID: item.Get("call_id").Str()}
	switch {
	case role == "":
		rd.failRole(item)
	case kind == "message":
		rd.content(item.Get("content"), rd.openAIBlock)
	case kind == "reasoning":
		rd.reasoning(item, cmp.Or(joinTexts(item.Get("content")), joinTexts(item.Get("summary"))))
	case role == contextmgr.RoleTool:
		part.CallID = cmp.Or(part.CallID, item.Get("approval_request_id").Str(), item.Get("id").Str())
		d.readOutput(rd, part, item, kind)
	case kind == "function_call" || kind == "custom_tool_call":
		part.Name, part.Open = item.Get("name").Str(), item.Get("async").Bool()
		rd.call(part, item, cmp.Or(item.Get("arguments"), item.Get("input")))
	case part.CallID != "" || kind == "mcp_approval_request":
		part.Kind, part.Name, part.Text = contextmgr.PartToolCall, strings.TrimSuffix(kind, "_call"), legible(item)
		part.CallID, part.Sealed, part.Open = cmp.Or(part.CallID, item.Get("id").Str()), true, item.Get("async").Bool()
		rd.add(part, item, item, formSealed)
	default:
		rd.opaque(item, kind)
		rd.pinned = rd.pinned || kind == "compaction"
		rd.hiddenSize = rd.hiddenSize || kind == "compaction" || kind == "item_reference"
	}
	rd.endItem(item)
}

func (responsesDialect) readOutput(rd *reader, part contextmgr.Part, item rawjson.Value, kind string) {
	part.Kind = contextmgr.PartToolResult
	switch output := item.Get("output"); {
	case kind == "shell_call_output" && output.Len() > 0:
		first := len(rd.parts)
		rd.result(part, item, formOutput, rd.openAIBlock)
		texts := []string{rd.parts[first].Text}
		for _, command := range output.Elements() {
			if stderr := command.Get("stderr").Str(); stderr != "" {
				texts = append(texts, stderr)
			}
		}
		rd.parts[first].Text = strings.Join(texts, "\n")
		rd.slots[first].text = rd.parts[first].Text
	case kind == "function_call_output" || kind == "custom_tool_call_output" || output.Kind() == rawjson.String:
		rd.result(part, item, formOutput, rd.openAIBlock)
	case output.Get("type").Str() == "computer_screenshot":
		// The API requires the screenshot, so it can only go with its step.
		part.Sealed = true
		rd.add(part, item, item, formSealed)
		rd.openAIBlock(output)
		screenshot := &rd.parts[len(rd.parts)-1]
		screenshot.CallID, screenshot.Sealed = part.CallID, true
	default:
		part.Text, part.Sealed = legible(item), true
		rd.add(part, item, item, formSealed)
	}
}

// joinTexts returns the text of reasoning that comes as a list of blocks.
func joinTexts(blocks rawjson.Value) string {
	var texts []string
	for _, block := range blocks.Elements() {
		if text := cmp.Or(block.Get("text"), block.Get("summary")).Str(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, paragraphBreak)
}

func (responsesDialect) contentKey(item rawjson.Value) string {
	if itemKind(item) != "message" {
		return ""
	}
	return "content"
}

func (responsesDialect) textBlock(role contextmgr.Role, quoted string) string {
	if role == contextmgr.RoleAssistant {
		return jsonObject("type", `"output_text"`, "text", quoted, "annotations", "[]")
	}
	return jsonObject("type", `"input_text"`, "text", quoted)
}

func (d responsesDialect) compose(m contextmgr.Message, _ []contextmgr.Message) ([]string, error) {
	s, err := sortParts(m)
	if err != nil {
		return nil, err
	}
	var items []string
	for _, p := range s.results {
		items = append(items, jsonObject("type", `"function_call_output"`, "call_id", rawjson.Quote(p.CallID), "output", rawjson.Quote(p.Text)))
	}
	content := s.openAIContent(d, func(url string) string {
		return jsonObject("type", `"input_image"`, "image_url", url, "detail", `"auto"`)
	})
	if content != "" {
		items = append(items, responsesMessage(speaker(m.Role), content))
	}
	for _, p := range s.calls {
		items = append(items, jsonObject("type", `"function_call"`, "call_id", rawjson.Quote(p.CallID),
			"name", rawjson.Quote(p.Name), "arguments", rawjson.Quote(p.Text)))
	}
	return items, nil
}

// responsesMessage writes the type, which llama.cpp requires and OpenAI does not.
func responsesMessage(role contextmgr.Role, content string) string {
	return jsonObject("type", `"message"`, "role", rawjson.Quote(string(role)), "content", content)
}

func (responsesDialect) composeSystem(text string) string { return rawjson.Quote(text) }
