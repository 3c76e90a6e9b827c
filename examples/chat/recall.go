package main

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/examples/internal/openai"
	"github.com/winnow/winnow/examples/internal/weather"
	"github.com/winnow/winnow/internal/view/markup"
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
	found := conv.Find(func(m contextmgr.Message) bool { return markup.Quotes(quotes, int(m.ID)) })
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

// unwrapped takes off the wrapper, which is for the model alone.
func unwrapped(quotes string) string {
	start, end, _ := strings.Cut(markup.Recalled.Wrap("\x00"), "\x00")
	return strings.TrimSpace(strings.NewReplacer(start, "", end, "").Replace(quotes))
}
