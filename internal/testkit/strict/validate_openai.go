package strict

import (
	"encoding/json"
	"slices"
	"strings"
)

func validateChat(request object, _ string) error {
	messages := request.list("messages")
	if len(messages) == 0 {
		return violation("empty", "messages is missing or empty")
	}
	var awaited []string
	for i, message := range messages {
		role := message.text("role")
		if role != "tool" && len(awaited) > 0 {
			return violation("unanswered-call", "messages.%d comes before the results of %q", i, awaited)
		}
		if len(message.blocks("content")) == 0 && !mayLackContent(message) {
			return violation("empty", "messages.%d has no content", i)
		}
		switch role {
		case "system", "developer", "user", "function":
		case "assistant":
			var err error
			if awaited, err = chatCalls(message, i); err != nil {
				return err
			}
		case "tool":
			id := message.text("tool_call_id")
			at := slices.Index(awaited, id)
			if at < 0 {
				return violation("orphan-result", "messages.%d answers %q, which is not awaited", i, id)
			}
			awaited = slices.Delete(awaited, at, at+1)
		default:
			return violation("role", "messages.%d has the role %q", i, role)
		}
	}
	if len(awaited) > 0 {
		return violation("unanswered-call", "the history ends before the results of %q", awaited)
	}
	return nil
}

func mayLackContent(message object) bool {
	return message.text("role") == "assistant" && slices.ContainsFunc(
		[]string{"tool_calls", "function_call", "refusal", "audio"}, message.has)
}

func chatCalls(message object, i int) (ids []string, err error) {
	calls := message.list("tool_calls")
	if message.has("tool_calls") && len(calls) == 0 {
		return nil, violation("empty", "messages.%d.tool_calls is empty", i)
	}
	for _, call := range calls {
		id := call.text("id")
		switch {
		case id == "":
			return nil, violation("required", "messages.%d has a call with no id", i)
		case slices.Contains(ids, id):
			return nil, violation("repeated-id", "messages.%d repeats the call %q", i, id)
		case call.kind() != "custom" && !validArguments(call.child("function")):
			return nil, violation("arguments", "messages.%d: the arguments of %q are not a string of JSON", i, id)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func validArguments(call object) bool { return json.Valid([]byte(call.text("arguments"))) }

func validateResponses(request object, _ string) error {
	if request.text("input") != "" {
		return nil
	}
	items := request.list("input")
	tail := request.text("previous_response_id") != "" || request.has("conversation")
	if len(items) == 0 && !tail && !request.has("prompt") {
		return violation("empty", "input is missing or empty")
	}
	seen := map[string]bool{}
	for i, item := range items {
		if id := item.text("id"); id != "" {
			if seen[id] {
				return violation("repeated-id", "input.%d repeats the item id %q", i, id)
			}
			seen[id] = true
		}
		if err := checkItem(items, i); err != nil {
			return err
		}
		// A reference may stand for a call.
		tail = tail || item.kind() == "item_reference"
	}
	return checkItemPairs(items, tail)
}

func checkItem(items []object, i int) error {
	item, last := items[i], i == len(items)-1
	switch item.kind() {
	case "", "message":
		if role := item.text("role"); !slices.Contains([]string{"system", "developer", "user", "assistant"}, role) {
			return violation("role", "input.%d has the role %q", i, role)
		}
		if len(item.blocks("content")) == 0 {
			return violation("empty", "input.%d has no content", i)
		}
		for _, part := range item.list("content") {
			fromModel := part.kind() == "output_text" || part.kind() == "refusal"
			if fromModel != (item.text("role") == "assistant") {
				return violation("part-type", "input.%d: a %s message cannot hold %q", i, item.text("role"), part.kind())
			}
		}
	case "function_call":
		if !validArguments(item) {
			return violation("arguments", "input.%d: the arguments are not a string of JSON", i)
		}
	case "function_call_output":
		if !item.has("output") {
			return violation("required", "input.%d has no output", i)
		}
	case "reasoning":
		if last || !writtenByModel(items[i+1]) {
			return violation("reasoning-unit", "Item input.%d of type 'reasoning' was provided without its required following item.", i)
		}
	case "compaction_trigger":
		if !last {
			return violation("compaction", "input.%d: a compaction_trigger must be last", i)
		}
	}
	return nil
}

func writtenByModel(item object) bool {
	if item.has("role") {
		return item.text("role") == "assistant"
	}
	return !strings.HasSuffix(item.kind(), "_output")
}

func isClientCall(kind string) bool {
	switch kind {
	case "function_call", "custom_tool_call", "computer_call", "shell_call", "apply_patch_call":
		return true
	}
	return false
}

// checkItemPairs matches calls with outputs. In a tail, the call of an output
// may be on the server.
func checkItemPairs(items []object, tail bool) error {
	type pair struct{ kind, id string }
	called, answered := map[pair]bool{}, map[pair]bool{}
	for i, item := range items {
		kind, isOutput := strings.CutSuffix(item.kind(), "_output")
		key := pair{kind, item.text("call_id")}
		switch {
		case !isClientCall(kind):
		case key.id == "":
			return violation("required", "input.%d has no call_id", i)
		case !isOutput:
			called[key] = true
		case answered[key]:
			return violation("repeated-id", "input.%d is a second output for %q", i, key.id)
		case !called[key] && !tail:
			return violation("orphan-result", "input.%d answers %q, which no earlier item calls", i, key.id)
		default:
			answered[key] = true
		}
	}
	for i, item := range items {
		key := pair{item.kind(), item.text("call_id")}
		if isClientCall(key.kind) && !answered[key] && !item.flag("async") {
			return violation("unanswered-call", "input.%d: no output for %q", i, key.id)
		}
	}
	return nil
}
