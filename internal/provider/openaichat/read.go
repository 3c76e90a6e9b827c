package openaichat

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) ReadSettings(r *provider.Request) {
	root := r.Root
	r.MaxOutput = max(0, cmp.Or(root.Get("max_completion_tokens").Int(), root.Get("max_tokens").Int()))
	r.Plain = root.Get("n").Int() > 1 || openai.Structured(root.Get("response_format")) || root.Get("audio").Present() ||
		provider.ForcesTool(root.Get("tool_choice")) || provider.ForcesTool(root.Get("function_call"))
	// Log probabilities spell out the reply token by token, markup and all.
	r.Plain = r.Plain || root.Get("logprobs").Bool()
	for key, value := range root.Members() {
		r.Plain = r.Plain || constrains(key, value)
	}
	r.HiddenSize = root.Get("web_search_options").Present()
}

// constrains knows the other fields by which servers and gateways fix a reply's form.
func constrains(key string, value rawjson.Value) bool {
	switch key {
	case "grammar", "json_schema", "structured_outputs", "structural_tag", "regex", "ebnf", "format", "allowed_token_ids",
		"guided_json", "guided_regex", "guided_choice", "guided_grammar":
		return value.Present() && value.Raw() != `""` && value.Str() != "text"
	case "response_format": // a bare word, or a schema with no type
		return value.Str() != "" && value.Str() != "text" || !value.Has("type") && value.Has("schema", "json_schema")
	case "n_cmpl":
		return value.Int() > 1
	case "n_probs":
		return value.Int() > 0
	case "modalities":
		for _, modality := range value.Elements() {
			if modality.Str() != "text" {
				return true
			}
		}
	}
	return false
}

func (API) ReadHistory(rd *provider.Reader, history rawjson.Value) {
	rd.EachMessage(history, func(message rawjson.Value) { readMessage(rd, message) })
}

func readMessage(rd *provider.Reader, message rawjson.Value) {
	role := contextmgr.Role(message.Get("role").Str())
	switch role {
	case contextmgr.RoleSystem, contextmgr.RoleDeveloper, contextmgr.RoleUser:
		rd.Content(message.Get("content"), openai.ReadBlock)
	case contextmgr.RoleAssistant:
		readAssistant(rd, message)
	case contextmgr.RoleTool, "function":
		role = contextmgr.RoleTool
		name := message.Get("name").Str()
		rd.Result(contextmgr.Part{CallID: cmp.Or(message.Get("tool_call_id").Str(), name), Name: name}, message, provider.FormContent, openai.ReadBlock)
		rd.Bind(0, message, false)
	default:
		rd.FailRole(message)
	}
	rd.EndItem(message)
	rd.Finish(role)
	if speaks(role) {
		rd.Messages[len(rd.Messages)-1].Speaker = strings.Clone(message.Get("name").Str()) // so as not to keep the body alive
	}
}

func readAssistant(rd *provider.Reader, message rawjson.Value) {
	if thought := cmp.Or(message.Get("reasoning_content"), message.Get("reasoning")); thought.Str() != "" {
		rd.Reasoning(thought, thought.Str())
	} else if details := message.Get(reasoningDetails); details.Len() > 0 {
		rd.Reasoning(details, provider.JoinTexts(details))
	}
	rd.Content(message.Get("content"), openai.ReadBlock)
	rd.Text(message.Get("refusal"), message.Get("refusal"), true)
	if audio := message.Get("audio"); !unset(audio) {
		rd.Attach(audio, provider.Attachment{MIMEType: "audio", Ref: audio.Get("id").Str()})
	}
	rd.Objects(message.Get("tool_calls"), "tool_calls", "a tool call", func(call rawjson.Value) {
		tool := call.Get("function")
		if custom := call.Get("custom"); !tool.Present() || unset(tool) && !unset(custom) {
			tool = custom
		}
		signed := call.Get(openai.SignatureKey, "google", "thought_signature").Present()
		part := contextmgr.Part{CallID: call.Get("id").Str(), Name: tool.Get("name").Str(), Sealed: signed}
		rd.Call(part, call, tool.First("arguments", "input"))
		rd.Bind(len(rd.Parts)-1, call, false) // Compatible servers add fields that bind nothing.
	})
	if call := message.Get("function_call"); !unset(call) {
		name := call.Get("name").Str()
		rd.Call(contextmgr.Part{CallID: name, Name: name}, call, call.Get("arguments"))
	}
	// This part comes last, since stored messages know the others by their places.
	if blocks := message.Get(thinkingBlocks); blocks.Len() > 0 && (len(rd.Parts) == 0 || rd.Parts[0].Kind != contextmgr.PartReasoning) {
		rd.Reasoning(blocks, "")
	}
}
