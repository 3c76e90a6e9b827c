package strict

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const (
	bindingBeta     = "thinking-binding-controls-2026-08-01"
	signaturePrefix = "sig-"
)

// A binding is what a Claude thinking block is tied to at one place in a
// history. The fake's signatures spell it out, so checking needs no state.
type binding struct {
	prefix   hash.Hash // the system prompt, the tools and every other block so far
	previous string    // the last thinking block that stands, if any
	setup    []object  // the tools and the system prompt
}

// reset forgets the messages, as a compaction does.
func (b *binding) reset() {
	b.prefix, b.previous = sha256.New(), ""
	for _, block := range b.setup {
		b.add("setup", block)
	}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// add ignores cache markers, which may move, and nulls, which SDKs add.
func (b *binding) add(role string, block object) {
	block = maps.Clone(block)
	maps.DeleteFunc(block, func(key string, value any) bool { return key == "cache_control" || value == nil })
	var inner []object
	if block.kind() == "tool_result" {
		inner = block.blocks("content")
		delete(block, "content")
	}
	b.prefix.Write([]byte(role))
	b.prefix.Write(encode(block))
	for _, part := range inner {
		b.add("result", part)
	}
}

func (b *binding) sign(thinking string) string {
	return fmt.Sprintf("%s%s.%x.%s", signaturePrefix, digest(thinking), b.prefix.Sum(nil)[:8], b.previous)
}

// verify says whether a block's text is as signed, and whether it stands where
// it was written. With no block before it, older ones may have been removed.
func (b *binding) verify(block object) (genuine, inPlace bool) {
	got := strings.Split(block.text("signature"), ".")
	want := strings.Split(b.sign(block.text("thinking")), ".")
	if len(got) != len(want) || got[0] != want[0] {
		return false, false
	}
	return true, got[1] == want[1] && (b.previous == "" || got[2] == want[2])
}

// checkThinking verifies the thinking of a valid Anthropic request and returns
// the binding of the reply. It removes from request the blocks that it drops,
// and returns their paths.
func (p *Provider) checkThinking(request object, header http.Header) (*binding, []string, error) {
	setting := request.child("thinking").child("block_binding")
	hasBeta := strings.Contains(strings.Join(header.Values("anthropic-beta"), ","), bindingBeta)
	if setting != nil && (p.RejectBlockBinding || !hasBeta || request.child("thinking").kind() != "adaptive") {
		return nil, nil, violation("block-binding", "thinking.%s.block_binding: Extra inputs are not permitted", request.child("thinking").kind())
	}
	if err := checkOneReply(request.list("messages")); err != nil {
		return nil, nil, err
	}
	b := &binding{prefix: sha256.New()}
	if !p.BindThinking {
		return b, nil, checkLoopThinking(request.list("messages"))
	}
	b.setup = slices.Concat(request.list("tools"), request.blocks("system"))
	b.reset()
	var dropped []string
	messages := request.list("messages")
	for i, message := range messages {
		if slices.ContainsFunc(messages[i+1:], compacts) {
			continue // The server ignores what it has compacted.
		}
		var kept []any
		for j, block := range message.blocks("content") {
			if block.kind() == "thinking" {
				path := fmt.Sprintf("messages.%d.content.%d", i, j)
				switch genuine, inPlace := b.verify(block); {
				case !genuine:
					return nil, nil, violation("signature", "%s: Invalid `signature` in `thinking` block", path)
				case inPlace:
					b.previous = digest(block.text("signature"))
				case setting.text("prefix_mismatch_behavior") == "drop_block":
					dropped = append(dropped, path)
					continue
				default:
					return nil, nil, violation("thinking-binding", "%s: Invalid `signature` in `thinking` block. The block is bound to a different conversation.", path)
				}
			} else if !isThinking(block) && block.kind() != "compaction" {
				b.add(message.text("role"), block)
			}
			kept = append(kept, map[string]any(block))
		}
		message["content"] = kept
	}
	return b, dropped, nil
}

// checkOneReply requires the thinking of the latest assistant message to be one
// reply's. Each of the fake's replies has at most one block.
func checkOneReply(messages []object) error {
	for i, message := range slices.Backward(messages) {
		if message.text("role") != "assistant" {
			continue
		}
		signed := slices.DeleteFunc(message.list("content"), func(block object) bool { return !strings.HasPrefix(block.text("signature"), signaturePrefix) })
		if len(signed) > 1 {
			return violation("joined-thinking", "messages.%d: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.", i)
		}
		break
	}
	return nil
}

// throughGateway returns as much of the request that a gateway makes of a Chat
// Completions body as thinking is bound to.
func throughGateway(request object) object {
	var messages []any
	for _, message := range request.list("messages") {
		thinking, _ := message["thinking_blocks"].([]any)
		content := slices.Clone(thinking)
		for _, block := range slices.DeleteFunc(message.blocks("content"), isBlankText) {
			content = append(content, map[string]any(block))
		}
		for _, call := range message.list("tool_calls") {
			content = append(content, map[string]any{"type": "tool_use", "id": call["id"], "function": call["function"]})
		}
		messages = append(messages, map[string]any{"role": message["role"], "content": content})
	}
	return object{"tools": request["tools"], "thinking": request["thinking"], "messages": messages}
}

// The fake marks the ID of a call or an item that came with reasoning, and so
// can tell when that reasoning has been left out.
const reasonedMark = "_with_"

// checkLoopThinking requires the calls of an unfinished tool loop to keep their
// thinking, as the models that do not bind it do.
func checkLoopThinking(messages []object) error {
	for i, message := range slices.Backward(messages) {
		if message.text("role") == "user" && !holds(message, "tool_result") {
			break
		}
		for _, block := range message.list("content") {
			if strings.Contains(block.text("id"), reasonedMark) && !holds(message, "thinking") {
				return violation("loop-thinking", "messages.%d is part of a tool loop but has lost its thinking", i)
			}
		}
	}
	return nil
}

func checkReasonedItems(request object) error {
	seen := map[string]bool{}
	for _, item := range request.list("input") {
		id := item.text("id")
		if _, reasoning, ok := strings.Cut(id, reasonedMark); ok && !seen[reasoning] {
			return violation("reasoning-unit", "Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.", id, item.kind(), reasoning)
		}
		seen[id] = true
	}
	return nil
}
