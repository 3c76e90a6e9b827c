package bedrockconverse

import (
	"cmp"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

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
	rd.EachMessage(history, func(message rawjson.Value) {
		role := claude.Role(rd, message)
		readBlocks(rd, role, message.Get("content"))
		rd.EndItem(message)
		rd.Finish(role)
	})
}

func readBlocks(rd *provider.Reader, role contextmgr.Role, blocks rawjson.Value) {
	rd.Objects(blocks, "content", "a content block", func(block rawjson.Value) { readBlock(rd, role, block) })
}

func readBlock(rd *provider.Reader, role contextmgr.Role, block rawjson.Value) {
	first := len(rd.Parts)
	switch kind, value := claude.Member(block); {
	case kind == "text":
		rd.Text(block, value, false)
	case kind == provider.CachePoint, kind == "":
		// Clients move their markers from turn to turn, so a marker is no part.
	case kind == "toolUse" && value.Get("type").Str() != claude.ServerTool:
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
		rd.Add(contextmgr.Part{Kind: contextmgr.PartText, Text: claude.CitedText(value), Sealed: true}, block, value, provider.FormReadOnly)
	case kind == "document" && value.Get("source", "text").Str() != "" && !claude.Citable(value) && !value.Has("context"):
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

// attachment reads a block that holds a file, or says where one is.
func attachment(block rawjson.Value) (provider.Attachment, bool) {
	kind, value := claude.Member(block)
	if kind == "guardContent" {
		kind, value = claude.Member(value)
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
