package wire

import (
	"cmp"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

type chatDialect struct{}

func (chatDialect) keys(rawjson.Value) (history, system string) { return "messages", "" }

func (chatDialect) readSettings(r *Request) {
	root := r.root
	r.MaxOutput = max(0, cmp.Or(root.Get("max_completion_tokens").Int(), root.Get("max_tokens").Int()))
	r.Plain = root.Get("n").Int() > 1 || structured(root.Get("response_format")) || root.Get("audio").Present() ||
		forcesTool(root.Get("tool_choice")) || forcesTool(root.Get("function_call"))
	// Log probabilities spell out the reply token by token, markup and all.
	r.Plain = r.Plain || root.Get("logprobs").Bool()
	// Local servers have their own ways to constrain a reply.
	for _, key := range []string{"grammar", "json_schema", "structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar"} {
		r.Plain = r.Plain || root.Get(key).Present() && root.Get(key).Raw() != `""`
	}
	r.HiddenSize = root.Get("web_search_options").Present()
}

func structured(format rawjson.Value) bool {
	kind := format.Get("type").Str()
	return kind != "" && kind != "text"
}

// forcesTool reads the tool_choice of either OpenAI API or of Anthropic's.
func forcesTool(choice rawjson.Value) bool {
	switch cmp.Or(choice.Str(), choice.Get("type").Str()) {
	case "auto", "none":
		return false
	case "allowed_tools":
		return cmp.Or(choice.Get("mode"), choice.Get("allowed_tools", "mode")).Str() == "required"
	case "":
		return choice.Get("name").Present()
	}
	return true
}

func (d chatDialect) readHistory(rd *reader, history rawjson.Value) {
	rd.eachMessage(history, func(message rawjson.Value) { d.readNative(rd, "", message) })
}

func (chatDialect) readSystem(*reader, rawjson.Value) {}

func (d chatDialect) readNative(rd *reader, _ contextmgr.Role, message rawjson.Value) {
	role := contextmgr.Role(message.Get("role").Str())
	switch role {
	case contextmgr.RoleSystem, contextmgr.RoleDeveloper, contextmgr.RoleUser:
		rd.content(message.Get("content"), rd.openAIBlock)
	case contextmgr.RoleAssistant:
		d.readAssistant(rd, message)
	case contextmgr.RoleTool, "function":
		role = contextmgr.RoleTool
		name := message.Get("name").Str()
		rd.result(contextmgr.Part{CallID: cmp.Or(message.Get("tool_call_id").Str(), name), Name: name}, message, formResult, rd.openAIBlock)
	default:
		rd.failRole(message)
	}
	rd.endItem(message)
	rd.finish(role)
}

func (chatDialect) readAssistant(rd *reader, message rawjson.Value) {
	if thought := cmp.Or(message.Get("reasoning_content"), message.Get("reasoning")); thought.Str() != "" {
		rd.reasoning(thought, thought.Str())
	} else if details := message.Get("reasoning_details"); details.Len() > 0 {
		rd.reasoning(details, joinTexts(details))
	}
	rd.content(message.Get("content"), rd.openAIBlock)
	rd.text(message.Get("refusal"), message.Get("refusal"), true)
	if audio := message.Get("audio"); audio.Present() {
		rd.attach(audio, attachment{mimeType: "audio", ref: audio.Get("id").Str()})
	}
	calls := message.Get("tool_calls")
	if calls.Present() {
		rd.expect(calls, "tool_calls", rawjson.Array)
	}
	for _, call := range calls.Elements() {
		rd.expect(call, "a tool call", rawjson.Object)
		tool := cmp.Or(call.Get("function"), call.Get("custom"))
		signed := call.Get("extra_content", "google", "thought_signature").Present()
		part := contextmgr.Part{CallID: call.Get("id").Str(), Name: tool.Get("name").Str(), Sealed: signed}
		rd.call(part, call, cmp.Or(tool.Get("arguments"), tool.Get("input")))
	}
	if call := message.Get("function_call"); call.Present() {
		name := call.Get("name").Str()
		rd.call(contextmgr.Part{CallID: name, Name: name}, call, call.Get("arguments"))
	}
}

// openAIBlock reads a content part of either OpenAI API.
func (rd *reader) openAIBlock(block rawjson.Value) {
	switch kind := block.Get("type").Str(); kind {
	case "text", "input_text", "output_text":
		// Annotations point into the text by offset.
		rd.text(block, block.Get("text"), block.Get("annotations").Len() > 0)
	case "refusal":
		rd.text(block, block.Get("refusal"), true)
	case "image_url", "input_image", "computer_screenshot":
		image := block.Get("image_url")
		rd.attach(block, attachment{
			mimeType: "image",
			detail:   cmp.Or(image.Get("detail"), block.Get("detail")).Str(),
			ref:      cmp.Or(image.Str(), image.Get("url").Str(), block.Get("file_id").Str()),
		})
	case "input_audio":
		audio := block.Get("input_audio")
		rd.attach(block, attachment{mimeType: "audio/" + audio.Get("format").Str(), data: audio.Get("data").Str()})
	case "video_url":
		rd.attach(block, attachment{mimeType: "video", ref: block.Get("video_url", "url").Str()})
	case "file", "input_file":
		file := cmp.Or(block.Get("file"), block)
		rd.attach(block, attachment{
			mimeType: "application/pdf",
			detail:   file.Get("detail").Str(),
			data:     file.Get("file_data").Str(),
			ref:      cmp.Or(file.Get("file_id").Str(), file.Get("file_url").Str()),
		})
	default:
		rd.opaque(block, kind)
	}
}

func (chatDialect) contentKey(message rawjson.Value) string {
	if role := message.Get("role").Str(); role == "tool" || role == "function" {
		return ""
	}
	return "content"
}

func (chatDialect) textBlock(_ contextmgr.Role, quoted string) string {
	return jsonObject("type", `"text"`, "text", quoted)
}

func (d chatDialect) compose(m contextmgr.Message, _ []contextmgr.Message) ([]string, error) {
	s, err := sortParts(m)
	if err != nil {
		return nil, err
	}
	var messages, calls []string
	for _, p := range s.results {
		messages = append(messages, jsonObject("role", `"tool"`, "tool_call_id", rawjson.Quote(p.CallID), "content", rawjson.Quote(p.Text)))
	}
	for _, p := range s.calls {
		function := jsonObject("name", rawjson.Quote(p.Name), "arguments", rawjson.Quote(p.Text))
		calls = append(calls, jsonObject("id", rawjson.Quote(p.CallID), "type", `"function"`, "function", function))
	}
	role := rawjson.Quote(string(speaker(m.Role)))
	content := s.openAIContent(d, func(url string) string {
		return jsonObject("type", `"image_url"`, "image_url", jsonObject("url", url))
	})
	if len(calls) > 0 {
		messages = append(messages, jsonObject("role", role, "content", cmp.Or(content, "null"), "tool_calls", jsonArray(calls)))
	} else if content != "" {
		messages = append(messages, jsonObject("role", role, "content", content))
	}
	return messages, nil
}

func (chatDialect) composeSystem(string) string { return "" }
