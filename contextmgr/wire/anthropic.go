package wire

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

type anthropicDialect struct{}

func (anthropicDialect) keys(rawjson.Value) (history, system string) { return "messages", "system" }

func (anthropicDialect) readSettings(r *Request) {
	root := r.root
	r.MaxOutput = max(0, root.Get("max_tokens").Int())
	r.Plain = forcesTool(root.Get("tool_choice")) || root.Get("output_config", "format").Present() || root.Get("output_format").Present()
	r.Partial = root.Get("thread", "type").Str() == "continue"
	r.HiddenSize = root.Get("context_management", "edits").Len() > 0 || root.Get("compaction").Present() || root.Get("mcp_servers").Len() > 0
}

func (anthropicDialect) readSystem(rd *reader, system rawjson.Value) {
	rd.content(system, rd.anthropicBlock)
}

func (d anthropicDialect) readHistory(rd *reader, history rawjson.Value) {
	first, compacted := len(rd.messages), -1
	rd.eachMessage(history, func(message rawjson.Value) {
		if d.readMessage(rd, message); rd.sources[len(rd.sources)-1].leads {
			compacted = len(rd.sources) - 1
		}
	})
	if compacted > first {
		// Counting what the server ignores would cause needless edits, and a
		// summary put among it would never be read.
		for _, src := range rd.sources[first:compacted] {
			rd.ignored = append(rd.ignored, src.native)
		}
		rd.messages = append(rd.messages[:first], rd.messages[compacted:]...)
		rd.sources = append(rd.sources[:first], rd.sources[compacted:]...)
	}
}

func (d anthropicDialect) readNative(rd *reader, _ contextmgr.Role, native rawjson.Value) {
	if native.Kind() == rawjson.Object {
		d.readMessage(rd, native)
		return
	}
	d.readSystem(rd, native)
	rd.finishSystem(native)
}

func (anthropicDialect) readMessage(rd *reader, message rawjson.Value) {
	role := contextmgr.Role(message.Get("role").Str())
	if role != contextmgr.RoleUser && role != contextmgr.RoleAssistant && role != contextmgr.RoleSystem {
		rd.failRole(message)
	}
	rd.content(message.Get("content"), rd.anthropicBlock)
	rd.linkServerTools()
	compacts := rd.pinned
	rd.endItem(message)
	rd.finish(role)
	rd.sources[len(rd.sources)-1].leads = compacts
}

// linkServerTools makes a call and a result of a server tool's blocks when they
// lie in different messages, as after a paused turn, so that they go together.
func (rd *reader) linkServerTools() {
	var unanswered map[string]int
	for i := range rd.parts {
		switch p, block := &rd.parts[i], rd.slots[i].block; {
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
		p := &rd.parts[i]
		p.Kind, p.CallID, p.Sealed = contextmgr.PartToolCall, id, true
	}
}

func (rd *reader) anthropicBlock(block rawjson.Value) {
	switch kind := block.Get("type").Str(); kind {
	case "text":
		cites := block.Get("citations").Len() > 0
		rd.cited = rd.cited || cites
		rd.text(block, block.Get("text"), cites)
	case "thinking", "redacted_thinking":
		rd.reasoning(block, block.Get("thinking").Str())
	case "tool_use":
		rd.call(contextmgr.Part{CallID: block.Get("id").Str(), Name: block.Get("name").Str()}, block, block.Get("input"))
	case "tool_result":
		part := contextmgr.Part{CallID: block.Get("tool_use_id").Str(), Open: block.Get("status").Str() == "running"}
		if !rd.searchResults(part, block) {
			rd.result(part, block, formResult, rd.anthropicBlock)
		}
	case "image":
		rd.anthropicSource(block, "image")
	case "document":
		rd.anthropicDocument(block)
	case "compaction":
		rd.opaque(block, kind)
		// Null content marks a compaction that failed, and changes nothing.
		rd.pinned = rd.pinned || block.Get("content").Kind() != rawjson.Null
	default:
		rd.opaque(block, kind)
		rd.hiddenSize = rd.hiddenSize || block.Get("file_id").Present()
	}
}

func (rd *reader) anthropicDocument(block rawjson.Value) {
	source := block.Get("source")
	switch kind := source.Get("type").Str(); {
	case kind == "text" && source.Get("data").Str() != "" && !block.Get("citations", "enabled").Bool() && !block.Get("context").Present():
		// As text it can be clipped. Citations would point into it by offset.
		rd.text(block, source.Get("data"), false)
		rd.parts[len(rd.parts)-1].Name = "document"
	case kind == "text" || kind == "content":
		rd.opaque(block, "document")
	default:
		rd.anthropicSource(block, "application/pdf")
	}
}

func (rd *reader) anthropicSource(block rawjson.Value, usualType string) {
	source := block.Get("source")
	rd.attach(block, attachment{
		mimeType: cmp.Or(source.Get("media_type").Str(), usualType),
		data:     source.Get("data").Str(),
		ref:      cmp.Or(source.Get("url").Str(), source.Get("file_id").Str()),
	})
}

func (anthropicDialect) contentKey(rawjson.Value) string { return "content" }

func (anthropicDialect) textBlock(_ contextmgr.Role, quoted string) string {
	return jsonObject("type", `"text"`, "text", quoted)
}

func (d anthropicDialect) compose(m contextmgr.Message, _ []contextmgr.Message) ([]string, error) {
	s, err := sortParts(m)
	if err != nil {
		return nil, err
	}
	var blocks []string
	for _, p := range s.results {
		blocks = append(blocks, jsonObject("type", `"tool_result"`, "tool_use_id", rawjson.Quote(p.CallID), "content", rawjson.Quote(p.Text)))
	}
	blocks = append(blocks, s.blocks(d, func(url string) string {
		return jsonObject("type", `"image"`, "source", jsonObject("type", `"url"`, "url", url))
	})...)
	for _, p := range s.calls {
		if err := checkArguments(p.Text); err != nil {
			return nil, err
		}
		blocks = append(blocks, jsonObject("type", `"tool_use"`, "id", rawjson.Quote(p.CallID),
			"name", rawjson.Quote(p.Name), "input", strings.TrimSpace(p.Text)))
	}
	if len(blocks) == 0 {
		return nil, nil
	}
	return []string{jsonObject("role", rawjson.Quote(string(speaker(m.Role))), "content", jsonArray(blocks))}, nil
}

func (anthropicDialect) composeSystem(text string) string { return rawjson.Quote(text) }
