package strict

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

var (
	toolNamePattern  = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	toolUseIDPattern = regexp.MustCompile(`^[a-zA-Z0-9_.:-]{1,64}$`)
)

// validateConverse has Bedrock's own rules, and then those of the Claude behind it.
func validateConverse(request object, model string) error {
	messages := request.list("messages")
	if len(messages) == 0 {
		return violation("empty", "messages is missing or empty")
	}
	if err := cmp.Or(checkUnions(request, "system", "system"), checkToolConfig(request), checkCachePoints(request), checkCacheLives(request)); err != nil {
		return err
	}
	documents := map[string]bool{}
	for i, message := range messages {
		if err := checkConverseMessage(message, fmt.Sprintf("messages.%d.content", i), documents); err != nil {
			return err
		}
		if i > 0 && message.text("role") == messages[i-1].text("role") {
			return violation("alternation", "messages.%d: A conversation must alternate between user and assistant roles.", i)
		}
	}
	claude := asAnthropic(request)
	messages = claude.list("messages")
	return cmp.Or(checkAnthropicContent(claude, messages), checkAnthropicRoles(messages, model, false), checkToolUse(claude, messages, false))
}

// checkUnions checks an optional list of blocks, each of which has one member.
func checkUnions(parent object, key, path string) error {
	if _, ok := parent[key].([]any); !ok && parent.has(key) {
		return violation("type", "%s is not a list", path)
	}
	for i, block := range parent.list(key) {
		if len(block) != 1 {
			return violation("union", "%s.%d must set exactly one key", path, i)
		}
		if _, ok := block["text"]; ok && blank(block.text("text")) {
			return violation("empty", "The text field in the ContentBlock object at %s.%d is blank.", path, i)
		}
	}
	return nil
}

func hasMember(blocks []object, name string) bool {
	return slices.ContainsFunc(blocks, func(block object) bool { return block.has(name) })
}

func checkToolConfig(request object) error {
	config := request.child("toolConfig")
	if config == nil {
		for _, message := range request.list("messages") {
			if blocks := message.list("content"); hasMember(blocks, "toolUse") || hasMember(blocks, "toolResult") {
				return violation("tool-config", "The toolConfig field must be defined when using toolUse and toolResult content blocks.")
			}
		}
		return nil
	}
	if len(config.list("tools")) == 0 {
		return violation("tool-config", "toolConfig.tools is missing or empty")
	}
	named := map[string]bool{}
	for i, tool := range config.list("tools") {
		spec := tool.child("toolSpec")
		switch name := spec.text("name"); {
		case spec == nil:
		case !toolNamePattern.MatchString(name) || named[name]:
			return violation("tool-config", "toolConfig.tools.%d: the name %q is malformed or repeated", i, name)
		case spec.child("inputSchema").child("json").kind() != "object":
			return violation("tool-config", "toolConfig.tools.%d: inputSchema.json.type must be object", i)
		default:
			named[name] = true
		}
	}
	return checkUnions(config, "tools", "toolConfig.tools")
}

func checkCachePoints(request object) error {
	lists := [][]object{request.child("toolConfig").list("tools"), request.list("system")}
	for _, message := range request.list("messages") {
		lists = append(lists, message.list("content"))
	}
	points := 0
	for _, blocks := range lists {
		for i, block := range blocks {
			switch {
			case !block.has("cachePoint"):
			case i == 0 || blocks[i-1].has("cachePoint"):
				return violation("cache-markers", "There is nothing available to cache. Please remove the invalid cache point and try again.")
			case blocks[i-1].has("reasoningContent"):
				return violation("cache-markers", "Cache point cannot be inserted after reasoning block.")
			default:
				points++
			}
		}
	}
	if points > maxCacheMarkers {
		return violation("cache-markers", "there are %d cache points; the most is %d", points, maxCacheMarkers)
	}
	return nil
}

// checkConverseMessage adds to the names of the documents so far.
func checkConverseMessage(message object, path string, documents map[string]bool) error {
	if err := checkUnions(message, "content", path); err != nil {
		return err
	}
	blocks := message.list("content")
	for i, block := range blocks {
		call, result, document := block.child("toolUse"), block.child("toolResult"), block.child("document")
		switch {
		case (document != nil || block.has("image")) && message.text("role") != "user":
			return violation("part-type", "%s.%d: images and documents are the user's", path, i)
		case document != nil && !hasMember(blocks, "text"):
			return violation("document", "%s: A text block must be included when using documents.", path)
		case document != nil && documents[document.text("name")]:
			return violation("document", "%s.%d: Messages can't contain duplicate document names.", path, i)
		case document != nil:
			documents[document.text("name")] = true
		case call != nil && (!toolUseIDPattern.MatchString(call.text("toolUseId")) || !toolNamePattern.MatchString(call.text("name"))):
			return violation("required", "%s.%d: toolUseId or name is missing or malformed", path, i)
		case result != nil:
			if err := checkToolResult(result, fmt.Sprintf("%s.%d.toolResult.content", path, i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkToolResult(result object, path string) error {
	blocks := result.list("content")
	switch {
	case !result.has("content"), len(blocks) == 0 && result.text("status") == "error":
		return violation("required", "%s is missing", path)
	case hasMember(blocks, "cachePoint"):
		return violation("cache-markers", "%s cannot hold a cache point", path)
	case !all(blocks, func(block object) bool { return !block.has("json") || block.child("json") != nil }):
		return violation("type", "%s: json is not an object", path)
	}
	return checkUnions(result, "content", path)
}

// asAnthropic returns the request that Bedrock would make of Claude, as far as
// the checks read it.
func asAnthropic(request object) object {
	var messages []any
	for _, message := range request.list("messages") {
		messages = append(messages, map[string]any{"role": message["role"], "content": anthropicBlocks(message.list("content"))})
	}
	return object{
		"messages": messages, "system": anthropicBlocks(request.list("system")),
		"tools":    anthropicBlocks(request.child("toolConfig").list("tools")),
		"thinking": request.child("additionalModelRequestFields")["thinking"],
	}
}

// anthropicBlocks leaves out cache points, which are no part of the prompt.
func anthropicBlocks(blocks []object) (converted []any) {
	for _, block := range blocks {
		call, result, reasoning := block.child("toolUse"), block.child("toolResult"), block.child("reasoningContent")
		var as map[string]any
		switch {
		case block.has("cachePoint"):
			continue
		case block.has("text"):
			as = object{"type": "text", "text": block["text"]}
		case call != nil:
			as = object{"type": "tool_use", "id": call["toolUseId"], "name": call["name"], "input": call["input"]}
		case result != nil:
			as = object{"type": "tool_result", "tool_use_id": result["toolUseId"], "content": anthropicBlocks(result.list("content"))}
		case reasoning.has("redactedContent"):
			as = object{"type": "redacted_thinking", "data": reasoning["redactedContent"]}
		case reasoning != nil:
			thought := reasoning.child("reasoningText")
			as = object{"type": "thinking", "thinking": thought["text"], "signature": thought["signature"]}
		default:
			as = object{"type": "other", "block": block}
		}
		converted = append(converted, as)
	}
	return converted
}

// checkReasoning is checkThinking for Converse, where a beta is named in the body.
func (p *Provider) checkReasoning(request object) (*binding, []string, error) {
	header := http.Header{}
	header.Set("anthropic-beta", fmt.Sprint(request.child("additionalModelRequestFields")["anthropic_beta"]))
	claude := asAnthropic(request)
	b, dropped, err := p.checkThinking(claude, header)
	if len(dropped) == 0 {
		return b, nil, err
	}
	kept := claude.list("messages")
	for i, message := range request.list("messages") {
		message["content"] = slices.DeleteFunc(message.list("content"), func(block object) bool {
			thought := block.child("reasoningContent").child("reasoningText")
			return thought != nil && !slices.ContainsFunc(kept[i].list("content"), func(k object) bool { return k.text("signature") == thought.text("signature") })
		})
	}
	return b, dropped, nil
}
