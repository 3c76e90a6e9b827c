package strict

import (
	"cmp"
	"slices"
	"strings"
)

// The fake knows its own compaction by its text, and a call's container by its ID.
const (
	compactedText = "The provider has compacted the history."
	containerMark = "_inside_"
)

func compaction(content, encrypted any) object {
	return object{"type": "compaction", "content": content, "encrypted_content": encrypted}
}

// compacts is false for a compaction that failed, which has no content.
func compacts(message object) bool {
	return slices.ContainsFunc(message.list("content"), func(block object) bool { return block.kind() == "compaction" && block.has("content") })
}

// forgetCompacted removes the messages that the server ignores, and reports whether there were any.
func forgetCompacted(request object) bool {
	messages := request.list("messages")
	for i, message := range slices.Backward(messages) {
		if i > 0 && compacts(message) {
			request["messages"] = messages[i:]
			return true
		}
	}
	return false
}

func (a answer) containerSuffix() string {
	if a.Container == "" || a.API != Anthropic {
		return ""
	}
	return containerMark + a.Container
}

// checkHandedOver refuses a request that has lost state of Claude's. The service may
// instead go on without it, which loses the model's files or its memory.
func checkHandedOver(request object) error {
	container, latest := cmp.Or(request.text("container"), request.child("container").text("id")), true
	for i, message := range slices.Backward(request.list("messages")) {
		for _, block := range message.list("content") {
			if _, want, ok := strings.Cut(block.text("id"), containerMark); ok && latest && container != want {
				return violation("container", "messages.%d: the container %q is required to go on from this call", i, want)
			}
			if block.kind() == "compaction" && block.text("content") == compactedText && block.text("encrypted_content") != digest(compactedText) {
				return violation("compaction", "messages.%d: a compaction block has lost its encrypted_content", i)
			}
		}
		latest = latest && message.text("role") != "assistant"
	}
	return nil
}
