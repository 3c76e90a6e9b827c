package main

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/examples/internal/openai"
	"github.com/winnow/winnow/examples/internal/weather"
)

// toolTokens is enough room for the definitions that tools returns.
const toolTokens = weather.ToolTokens + 140

func tools() []openai.Tool {
	recall := contextmgr.RecallTool()
	return append(weather.Tools(), openai.Tool{Name: recall.Name, Description: recall.Description, Parameters: recall.Parameters})
}

func isRecall(call contextmgr.Part) bool { return call.Name == contextmgr.RecallTool().Name }

// answer runs a tool call. The inspector is told of a recall as the transport
// would tell it.
func (a *agent) answer(conv *contextmgr.Conversation, call contextmgr.Part) contextmgr.Message {
	if !isRecall(call) {
		return weather.Call(call)
	}
	quotes := conv.Recall(call.Text)
	found := conv.Find(func(m contextmgr.Message) bool {
		// A quote opens with its message's ID, and that of a result follows its call's.
		return strings.Contains(quotes, "\n"+m.ID.String()+" ") || strings.Contains(quotes, " +"+m.ID.String()+" ")
	})
	a.inspector.OnEvent(contextmgr.Event{Kind: contextmgr.EventRecalled, Channel: key, Detail: queryOf(call), Messages: found})
	return contextmgr.ToolResult(call.CallID, quotes)
}

func queryOf(call contextmgr.Part) string {
	var arguments struct{ Query, ID string }
	if err := json.Unmarshal([]byte(call.Text), &arguments); err != nil {
		return call.Text
	}
	return cmp.Or(arguments.Query, arguments.ID, call.Text)
}

var wrapper = regexp.MustCompile(`</?recalled_messages[^>]*>`)

// unwrapped takes off the wrapper, which is for the model alone.
func unwrapped(quotes string) string {
	return strings.TrimSpace(wrapper.ReplaceAllString(quotes, ""))
}
