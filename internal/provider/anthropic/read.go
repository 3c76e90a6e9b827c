package anthropic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) ReadSettings(r *provider.Request) {
	root := r.Root
	r.MaxOutput = max(0, root.Get("max_tokens").Int())
	r.Plain = provider.ForcesTool(root.Get("tool_choice")) || root.Get("output_config", "format").Present() || root.Get("output_format").Present()
	r.Resumable, r.Resumes = root.Get("resumption", "type").Str() == "enabled", root.Get("resumption", "token").Str() != ""
	// A thread keeps this request's system prompt and tools, and a resumed turn must repeat them.
	r.Plain = r.Plain || root.Get("thread", "type").Str() == "create" || r.Resumable
	r.Partial = root.Get("thread", "type").Str() == "continue"
	r.HiddenSize = root.Get("context_management", "edits").Len() > 0 || root.Get("compaction").Present() || root.Get("mcp_servers").Len() > 0
}

func (API) ReadSystem(rd *provider.Reader, system rawjson.Value) {
	rd.Content(system, readBlock)
}

func (API) ReadHistory(rd *provider.Reader, history rawjson.Value) {
	first, compacted := len(rd.Messages), -1
	rd.EachMessage(history, func(message rawjson.Value) {
		role := claude.Role(rd, message)
		rd.Content(message.Get("content"), readBlock)
		linkServerTools(rd)
		rd.EndItem(message)
		rd.Finish(role)
		if last := len(rd.Messages) - 1; rd.Messages[last].Pinned {
			rd.Sources[last].Leads, compacted = true, last
		}
	})
	if compacted > first {
		// Counting what the server ignores would cause needless edits, and a
		// summary put among it would never be read.
		for _, src := range rd.Sources[first:compacted] {
			rd.Ignored = append(rd.Ignored, src.Native)
		}
		rd.Messages = append(rd.Messages[:first], rd.Messages[compacted:]...)
		rd.Sources = append(rd.Sources[:first], rd.Sources[compacted:]...)
	}
	// Without the paused reply, the history is that of the paused request, and gets its view.
	for last := len(rd.Messages) - 1; rd.Resumes && last > first && rd.Messages[last].Role == contextmgr.RoleAssistant; last-- {
		rd.Trailer = slices.Insert(rd.Trailer, 0, rd.Sources[last].Native)
		rd.Messages, rd.Sources = rd.Messages[:last], rd.Sources[:last]
	}
}

// linkServerTools makes a call and a result of a server tool's blocks when they
// lie in different messages, as after a paused turn, so that they go together.
func linkServerTools(rd *provider.Reader) {
	var unanswered map[string]int
	for i := range rd.Parts {
		switch p, block := &rd.Parts[i], rd.Slots[i].Block; {
		case p.Kind != contextmgr.PartOpaque:
		case strings.HasSuffix(p.Name, "_tool_use"):
			if unanswered == nil {
				unanswered = map[string]int{}
			}
			unanswered[block.Get("id").Str()] = i
		case strings.HasSuffix(p.Name, "_tool_result"):
			id := block.Get("tool_use_id").Str()
			if _, here := unanswered[id]; !here {
				p.Kind, p.CallID, p.Sealed = contextmgr.PartToolResult, id, true
			}
			delete(unanswered, id)
		}
	}
	for id, i := range unanswered {
		p := &rd.Parts[i]
		p.Kind, p.CallID, p.Sealed = contextmgr.PartToolCall, id, true
	}
}

func readBlock(rd *provider.Reader, block rawjson.Value) {
	first := len(rd.Parts)
	switch kind := block.Get("type").Str(); kind {
	case "text":
		cites := block.Get("citations").Len() > 0
		rd.Cited = rd.Cited || cites
		rd.Text(block, block.Get("text"), cites)
	case "thinking", "redacted_thinking":
		rd.Reasoning(block, block.Get("thinking").Str())
	case "tool_use":
		rd.Call(contextmgr.Part{CallID: block.Get("id").Str(), Name: block.Get("name").Str()}, block, block.Get("input"))
		rd.Bind(first, block, provider.HasUnknown(block, "type", "id", "name", "input", "caller", "toolset_name"))
	case "tool_result":
		part := contextmgr.Part{CallID: block.Get("tool_use_id").Str(), Open: block.Get("status").Str() == "running"}
		if !readSearchResults(rd, part, block) {
			rd.Result(part, block, provider.FormContent, readBlock)
		}
		rd.Bind(first, block, provider.HasUnknown(block, "type", "tool_use_id", "content", "is_error", "status", "name", "toolset_name"))
	case "image":
		readSource(rd, block, "image")
	case "document":
		readDocument(rd, block)
	case "compaction":
		rd.Opaque(block, kind)
		// Null content marks a compaction that failed, and changes nothing.
		rd.Pinned = rd.Pinned || block.Get("content").Kind() != rawjson.Null
	default:
		rd.Opaque(block, kind)
		rd.HiddenSize = rd.HiddenSize || block.Get("file_id").Present()
	}
}

func readDocument(rd *provider.Reader, block rawjson.Value) {
	source := block.Get("source")
	switch kind := source.Get("type").Str(); {
	case kind == "text" && source.Get("data").Str() != "" && !claude.Citable(block) && !block.Has("context"):
		// As text it can be clipped. Citations would point into it by offset.
		rd.Text(block, source.Get("data"), false)
		rd.Parts[len(rd.Parts)-1].Name = "document"
	case kind == "text" || kind == "content":
		rd.Opaque(block, "document")
	default:
		readSource(rd, block, "application/pdf")
	}
}

func readSource(rd *provider.Reader, block rawjson.Value, usualType string) {
	source := block.Get("source")
	rd.Attach(block, provider.Attachment{
		MIMEType: cmp.Or(source.Get("media_type").Str(), usualType),
		Data:     source.Get("data").Str(),
		Ref:      cmp.Or(source.Get("url").Str(), source.Get("file_id").Str()),
	})
}

// readSearchResults reads a tool result as one text if it holds nothing
// but search results, so that it can be masked, clipped and summarised.
func readSearchResults(rd *provider.Reader, p contextmgr.Part, block rawjson.Value) bool {
	content := block.Get("content")
	var lines []string
	for _, found := range content.Elements() {
		if found.Get("type").Str() != "search_result" {
			return false
		}
		lines = append(lines, found.Get("title").Str(), found.Get("source").Str(), provider.JoinTexts(found.Get("content")))
	}
	if lines == nil {
		return false
	}
	p.Kind, p.Text = contextmgr.PartToolResult, strings.Join(lines, "\n")
	rd.Add(p, block, content, provider.FormOwn)
	return true
}
