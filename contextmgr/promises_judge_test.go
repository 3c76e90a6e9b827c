package contextmgr_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	cm "github.com/winnow/winnow/contextmgr"
)

// What is here judges views from their documented form, and shares no code with
// the Conversation.

var (
	tagLines = regexp.MustCompile(`^(?:\[msg:\d+\]\[tokens:\d+\]\[tally:\d+\]\n)+`)
	tagID    = regexp.MustCompile(`\[msg:(\d+)\]`)
)

func withoutTags(text string) string { return text[len(tagLines.FindString(text)):] }

// byteCounter is an exact tokenizer for an imaginary provider.
type byteCounter struct{ bytesPerToken int }

func (r byteCounter) Count(text string) int {
	return (len(text) + r.bytesPerToken - 1) / r.bytesPerToken
}

func (r byteCounter) CountMessage(m cm.Message) int {
	n := 5
	for _, p := range m.Parts {
		if n += 1 + r.Count(p.Text) + r.Count(p.Name); p.Media != nil {
			n += 85
		}
	}
	return n
}

func (r byteCounter) request(toolTokens int, messages []cm.Message) int {
	n := 3 + toolTokens
	for _, m := range messages {
		n += r.CountMessage(m)
	}
	return n
}

func isInstruction(m cm.Message) bool { return m.Role == cm.RoleSystem || m.Role == cm.RoleDeveloper }

func partsOf(m cm.Message, kind cm.PartKind) []cm.Part {
	return slices.DeleteFunc(slices.Clone(m.Parts), func(p cm.Part) bool { return p.Kind != kind })
}

func isResult(m cm.Message) bool { return len(partsOf(m, cm.PartToolResult)) > 0 }

func isFixed(p cm.Part) bool {
	return p.Sealed || p.Kind == cm.PartReasoning || p.Kind == cm.PartOpaque
}

func stepsOf(history []cm.Message) [][]cm.Message {
	var steps [][]cm.Message
	for _, m := range history {
		if isResult(m) {
			steps[len(steps)-1] = append(steps[len(steps)-1], m)
		} else {
			steps = append(steps, []cm.Message{m})
		}
	}
	return steps
}

func currentRequest(history []cm.Message) cm.Message {
	for _, m := range slices.Backward(history) {
		if m.Role == cm.RoleUser && !isResult(m) {
			return m
		}
	}
	return cm.Message{}
}

func byNative(messages []cm.Message) map[string]cm.Message {
	found := map[string]cm.Message{}
	for _, m := range messages {
		if m.Native != "" {
			found[m.Native] = m
		}
	}
	return found
}

// whyRefused says why a provider would refuse messages, if it would.
func whyRefused(messages []cm.Message) error {
	var waiting, running []string
	previous := cm.RoleAssistant
	for i, m := range messages {
		fail := func(what string) error { return fmt.Errorf("message %d (%v): %s", i, m.ID, what) }
		if !isResult(m) && len(waiting) > 0 {
			return fail("comes between a call and its result")
		}
		if m.Role == cm.RoleAssistant && previous == cm.RoleAssistant {
			return fail("an assistant message is first, or follows another")
		}
		if !isInstruction(m) {
			previous = m.Role
		}
		if len(m.Parts) == len(partsOf(m, cm.PartReasoning)) {
			return fail("is empty")
		}
		for _, p := range m.Parts {
			answered := slices.Index(waiting, p.CallID)
			switch {
			case !utf8.ValidString(p.Text):
				return fail("is not UTF-8")
			case p.Kind == cm.PartText && strings.TrimSpace(p.Text) == "":
				return fail("has blank text")
			case p.Kind == cm.PartToolCall && (!json.Valid([]byte(p.Text)) || p.Text[0] != '{'):
				return fail("has arguments that are not a JSON object")
			case p.Kind == cm.PartToolCall && p.Open:
				running = append(running, p.CallID)
			case p.Kind == cm.PartToolCall:
				waiting = append(waiting, p.CallID)
			case p.Kind == cm.PartToolResult && answered < 0 && slices.Contains(running, p.CallID):
			case p.Kind == cm.PartToolResult && answered < 0:
				return fail("has a result with no call")
			case p.Kind == cm.PartToolResult:
				waiting = slices.Delete(waiting, answered, answered+1)
			}
		}
	}
	if len(waiting) > 0 {
		return errors.New("the last call has no result")
	}
	return nil
}

// isVerbatim reports whether shown says all that original does, allowing for
// tags before it and for parts that were added.
func isVerbatim(original, shown cm.Message) bool {
	var parts []cm.Part
	for _, p := range shown.Parts {
		if p.Source != 0 {
			p.Text = withoutTags(p.Text)
			parts = append(parts, p)
		}
	}
	return shown.Role == original.Role && reflect.DeepEqual(original.Parts, parts)
}

// protectedMinimum is a generous size for the smallest view that the promises
// allow. A Conversation may refuse only budgets below it.
func protectedMinimum(cfg cm.Config, history []cm.Message) (tokens, messages int) {
	const tagBytes, stubBytes = 40, 120
	r := cfg.Tokenizer.(byteCounter)
	tokens = 3 + cfg.ToolTokens
	tag, marker := 0, r.CountMessage(cm.User(strings.Repeat("x", stubBytes)))
	if cfg.Pruner != nil {
		tag = 1 + r.Count(strings.Repeat("x", tagBytes))
		tokens += r.CountMessage(cm.System("\n\n" + cfg.Pruner.Instructions(cfg.Budget, 0)))
		if !isInstruction(history[0]) {
			messages++
		}
	}
	request, steps := currentRequest(history).Native, stepsOf(history)
	newest := len(steps) - 1
	for newest > 0 && isInstruction(steps[newest][0]) {
		newest--
	}
	previous, kept, spoken := cm.RoleAssistant, 0, false
	for i, step := range steps {
		if i != newest && !slices.ContainsFunc(step, func(m cm.Message) bool { return m.Pinned || isInstruction(m) || m.Native == request }) {
			continue
		}
		// A user's turn must come before a reply, and end the system prompt.
		endsPrompt := i > kept && !spoken && step[0].Role != cm.RoleUser
		if kept++; endsPrompt || step[0].Role == cm.RoleAssistant && previous == cm.RoleAssistant {
			tokens, messages, previous, spoken = tokens+marker, messages+1, cm.RoleUser, true
		}
		// Nor may a user's turn come straight after a tool's.
		if previous == cm.RoleTool && step[0].Role == cm.RoleUser {
			tokens, messages = tokens+marker, messages+1
		}
		for _, m := range step {
			whole := m.Pinned || isInstruction(m) || m.Native == request && !cfg.ClipRequest
			m.Parts = slices.Clone(m.Parts)
			for j, p := range m.Parts {
				if !whole && !isFixed(p) {
					m.Parts[j].Text = p.Text[:min(len(p.Text), stubBytes)]
				}
			}
			if tokens, messages = tokens+tag+r.CountMessage(m), messages+1; !isInstruction(m) {
				previous, spoken = m.Role, true
			}
		}
	}
	return tokens, messages
}

// outline is a view in brief, for failure messages.
func outline(messages []cm.Message) string {
	var b strings.Builder
	for _, m := range messages {
		fmt.Fprintf(&b, "\n%v %s %s pinned=%t", m.ID, m.Role, m.Native, m.Pinned)
		for _, p := range m.Parts {
			fmt.Fprintf(&b, " | %s(%d, fixed=%t) %.60q", p.Kind, len(p.Text), isFixed(p), p.Text)
		}
	}
	return b.String()
}
