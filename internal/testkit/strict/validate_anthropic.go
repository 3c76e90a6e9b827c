package strict

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxCacheMarkers     = 4
	firstWithoutPrefill = 46
	waitTool            = "wait_20261101"
)

func validateAnthropic(request object, model string) error {
	messages := request.list("messages")
	if !request.has("max_tokens") {
		return violation("required", "max_tokens is missing")
	}
	if len(messages) == 0 {
		return violation("empty", "messages is missing or empty")
	}
	if err := checkAnthropicContent(request, messages); err != nil {
		return err
	}
	tail := request.child("thread").kind() == "continue"
	return cmp.Or(checkAnthropicRoles(messages, model, tail), checkToolUse(request, messages, tail), checkCacheMarkers(request, messages), checkCacheLives(request))
}

func checkAnthropicContent(request object, messages []object) error {
	if slices.ContainsFunc(request.list("system"), isBlankText) {
		return violation("empty", "system has a blank text block")
	}
	for i, message := range messages {
		blocks := message.blocks("content")
		if len(blocks) == 0 {
			return violation("empty", "messages.%d has no content", i)
		}
		for j, block := range blocks {
			kind := block.kind()
			switch {
			case kind == "":
				return violation("required", "messages.%d.content.%d has no type", i, j)
			case isBlankText(block), kind == "tool_result" && slices.ContainsFunc(block.list("content"), isBlankText):
				return violation("empty", "messages.%d.content.%d has blank text", i, j)
			case kind == "tool_result" && message.text("role") != "user",
				(kind == "tool_use" || isThinking(block)) && message.text("role") != "assistant":
				return violation("part-type", "messages.%d: a %s message cannot hold %s", i, message.text("role"), kind)
			case kind == "tool_use" && block.child("input") == nil:
				return violation("arguments", "messages.%d.content.%d: input is not an object", i, j)
			case kind == "thinking" && (block.text("signature") == "" || !block.has("thinking")),
				kind == "redacted_thinking" && block.text("data") == "":
				return violation("signature", "messages.%d.content.%d is not a whole, signed block", i, j)
			case kind == "compaction" && block.has("signature") && i+j > 0:
				return violation("compaction", "messages.%d.content.%d: a signed compaction block must go first", i, j)
			}
		}
	}
	return nil
}

func isBlankText(block object) bool { return block.kind() == "text" && blank(block.text("text")) }

func isThinking(block object) bool {
	return block.kind() == "thinking" || block.kind() == "redacted_thinking"
}

func holds(message object, kinds ...string) bool {
	return slices.ContainsFunc(message.list("content"), func(block object) bool {
		return slices.Contains(kinds, block.kind())
	})
}

func checkAnthropicRoles(messages []object, model string, tail bool) error {
	last := len(messages) - 1
	for i, message := range messages {
		switch role := message.text("role"); role {
		case "user":
		case "assistant":
			if i == 0 && !tail && message.blocks("content")[0].kind() != "compaction" {
				return violation("first-role", "the first message is the assistant's")
			}
			// A turn that a server tool or compaction paused is resumed by sending it back.
			paused := holds(message, "server_tool_use", "mcp_tool_use", "compaction")
			if i == last && !paused && !olderThan(model, firstWithoutPrefill) {
				return violation("assistant-last", "%q does not support a prefill", model)
			}
		case "system":
			if i == 0 || messages[i-1].text("role") == "assistant" && !holds(messages[i-1], "server_tool_use", "mcp_tool_use") {
				return violation("system-place", "messages.%d: a system message must follow a user message", i)
			}
			if i < last && messages[i+1].text("role") == "user" {
				return violation("system-place", "messages.%d: a system message must be last or precede the assistant", i)
			}
		default:
			return violation("role", "messages.%d has the role %q", i, role)
		}
	}
	return nil
}

// toolUses follows calls and results through a history.
type toolUses struct {
	made    map[string]bool
	running map[string]bool
	awaited []string
	async   bool
	tail    bool // earlier calls are on the server
}

func checkToolUse(request object, messages []object, tail bool) error {
	uses := toolUses{made: map[string]bool{}, running: map[string]bool{}, tail: tail}
	for i, message := range messages {
		read := uses.readResults
		if message.text("role") == "assistant" {
			read = uses.readCalls
		}
		if err := read(message.blocks("content"), i); err != nil {
			return err
		}
	}
	declaresWait := slices.ContainsFunc(request.list("tools"), func(tool object) bool { return tool.kind() == waitTool })
	switch {
	case len(uses.awaited) > 0:
		return violation("unanswered-call", "the history ends before the results of %q", uses.awaited)
	case uses.async && !declaresWait:
		return violation("wait-tool", "the history has async results, but %s is not declared", waitTool)
	case uses.async && request.child("compaction").kind() == "summarize":
		return violation("compaction", "a history with async results cannot be summarised")
	}
	return nil
}

func (u *toolUses) readCalls(blocks []object, i int) error {
	for _, block := range blocks {
		id := block.text("id")
		switch kind := block.kind(); {
		case strings.HasSuffix(kind, "tool_use"):
			if id == "" {
				return violation("required", "messages.%d has a call with no id", i)
			}
			if u.made[id] {
				return violation("repeated-id", "messages.%d repeats the call %q", i, id)
			}
			u.made[id] = true
			if kind == "tool_use" {
				u.awaited = append(u.awaited, id)
			}
		case strings.HasSuffix(kind, "_tool_result") && !u.made[block.text("tool_use_id")] && !u.tail:
			return violation("orphan-result", "messages.%d has a %s without its call", i, kind)
		}
	}
	return nil
}

func (u *toolUses) readResults(blocks []object, i int) error {
	leading := true
	for _, block := range blocks {
		if block.kind() != "tool_result" {
			leading = false
			continue
		}
		id := block.text("tool_use_id")
		switch at := slices.Index(u.awaited, id); {
		case at >= 0 && !leading:
			return violation("result-order", "messages.%d: the result of %q comes after other content", i, id)
		case at >= 0:
			u.awaited = slices.Delete(u.awaited, at, at+1)
		case !u.running[id] && (!u.tail || u.made[id]):
			return violation("orphan-result", "messages.%d answers %q, which is not awaited", i, id)
		}
		u.running[id] = block.text("status") == "running"
		u.async = u.async || u.running[id]
	}
	if len(u.awaited) > 0 {
		return violation("unanswered-call", "messages.%d lacks the results of %q", i, u.awaited)
	}
	return nil
}

func checkCacheMarkers(request object, messages []object) error {
	marked := slices.Concat([]object{request}, request.list("tools"), request.list("system"))
	for _, message := range messages {
		for _, block := range message.list("content") {
			if isThinking(block) && block.has("cache_control") {
				return violation("cache-markers", "a thinking block cannot take cache_control")
			}
			marked = append(append(marked, block), block.list("content")...)
		}
	}
	marked = slices.DeleteFunc(marked, func(o object) bool { return !o.has("cache_control") })
	if len(marked) > maxCacheMarkers {
		return violation("cache-markers", "%d blocks have cache_control; the most is %d", len(marked), maxCacheMarkers)
	}
	return nil
}
