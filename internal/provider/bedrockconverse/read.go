package bedrockconverse

import (
	"cmp"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) SystemKey(rawjson.Value) string { return "system" }

func (API) ReadSettings(r *provider.Request) {
	root, own := r.Root, r.Root.Get(modelFields)
	r.Model = cmp.Or(root.Get("modelId").Str(), r.Model) // as in a file for the AWS CLI
	r.MaxOutput = max(0, cmp.Or(root.Get("inferenceConfig", "maxTokens").Int(), own.Get("max_tokens").Int()))
	r.Plain = root.Get("toolConfig", "toolChoice").Has("any", "tool") || root.Get("outputConfig").Has("textFormat") ||
		provider.ForcesTool(own.Get("tool_choice")) || own.Has("response_format", "output_format") || own.Get("output_config").Has("format")
	r.HiddenSize = own.Get("context_management", "edits").Len() > 0
}

func (API) ReadSystem(rd *provider.Reader, system rawjson.Value) {
	readBlocks(rd, contextmgr.RoleSystem, system)
}

func (API) ReadHistory(rd *provider.Reader, history rawjson.Value) {
	rd.EachMessage(history, func(message rawjson.Value) { readMessage(rd, message) })
}

func readMessage(rd *provider.Reader, message rawjson.Value) {
	role := contextmgr.Role(message.Get("role").Str())
	if role != contextmgr.RoleUser && role != contextmgr.RoleAssistant && role != contextmgr.RoleSystem {
		rd.FailRole(message)
	}
	readBlocks(rd, role, message.Get("content"))
	rd.EndItem(message)
	rd.Finish(role)
}

func readBlocks(rd *provider.Reader, role contextmgr.Role, blocks rawjson.Value) {
	if blocks.Present() {
		rd.Expect(blocks, "content", rawjson.Array)
	}
	for _, block := range blocks.Elements() {
		if rd.Expect(block, "a content block", rawjson.Object) {
			readBlock(rd, role, block)
		}
	}
}

// member returns the one member of a block, whose name is its kind.
func member(block rawjson.Value) (kind string, value rawjson.Value) {
	for kind, value := range block.Members() {
		if value.Present() {
			return kind, value
		}
	}
	return "", rawjson.Value{}
}

// serverTool is the type of a call that the server answers, in the same message.
const serverTool = "server_tool_use"

func readBlock(rd *provider.Reader, role contextmgr.Role, block rawjson.Value) {
	first := len(rd.Parts)
	switch kind, value := member(block); {
	case kind == "text":
		rd.Text(block, value, false)
	case kind == provider.CachePoint, kind == "":
		// Clients move their markers from turn to turn, so a marker is no part.
	case kind == "toolUse" && value.Get("type").Str() != serverTool:
		rd.Call(contextmgr.Part{CallID: value.Get("toolUseId").Str(), Name: value.Get("name").Str()}, block, value.Get("input"))
		rd.Bind(first, value, provider.HasUnknown(value, "toolUseId", "name", "input", "type"))
	case kind == "toolResult" && role == contextmgr.RoleUser:
		readResult(rd, block, value)
		rd.Bind(first, value, provider.HasUnknown(value, "toolUseId", "content", "status", "type"))
	case kind == "reasoningContent":
		rd.Reasoning(block, value.Get("reasoningText", "text").Str())
	case kind == "guardContent" && value.Has("text"):
		rd.Text(block, value.Get("text", "text"), true) // A guardrail would judge our tag too.
	case kind == "citationsContent":
		rd.Cited = true
		rd.Add(contextmgr.Part{Kind: contextmgr.PartText, Text: citedText(value), Sealed: true}, block, value, provider.FormReadOnly)
	case kind == "document" && value.Get("source", "text").Str() != "" && !cites(value) && !value.Has("context"):
		// As text it can be clipped. Citations would point into it by offset.
		rd.Text(block, value.Get("source", "text"), false)
		rd.Parts[len(rd.Parts)-1].Name = kind
	default:
		if file, ok := attachment(block); ok {
			rd.Attach(block, file)
		} else {
			rd.Opaque(block, kind)
		}
	}
}

func cites(document rawjson.Value) bool { return document.Get("citations", "enabled").Bool() }

// attachment reads a block that holds a file, or says where one is.
func attachment(block rawjson.Value) (provider.Attachment, bool) {
	kind, value := member(block)
	if kind == "guardContent" {
		kind, value = member(value)
	}
	source, format := value.Get("source"), value.Get("format").Str()
	file := provider.Attachment{MIMEType: kind + "/" + format, Data: source.Get("bytes").Str(), Ref: source.Get("s3Location", "uri").Str()}
	switch kind {
	case "image", "video", "audio":
	case "document":
		if file.MIMEType = "application/" + cmp.Or(format, "pdf"); format == "txt" || format == "md" || format == "csv" || format == "html" {
			file.MIMEType = "text/plain"
		}
	default:
		return file, false
	}
	return file, source.Has("bytes", "s3Location")
}
