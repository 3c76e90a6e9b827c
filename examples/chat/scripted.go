package main

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/examples/internal/openai"
	"github.com/winnow/winnow/examples/internal/weather"
)

// windPrompt asks for something that only the raw weather reports hold.
const windPrompt = "How strong was the wind in Paris?"

var parisWind = regexp.MustCompile(`Paris.*?wind_kph\D+(\d+)`)

func prompts() []string { return append(weather.Prompts(), windPrompt) }

// scripted is the scripted weather model, with a line more: it answers windPrompt
// from the report if that is in view, and otherwise calls the recall tool.
type scripted struct{ weather.Scripted }

func (s scripted) Chat(ctx context.Context, request openai.Request) (openai.Reply, error) {
	asked := -1
	for i, m := range request.Messages {
		if m.Role == contextmgr.RoleUser && m.ID != 0 {
			asked = i
		}
	}
	if asked < 0 || !strings.Contains(strings.ToLower(request.Messages[asked].Text()), "wind in paris") {
		return s.Scripted.Chat(ctx, request)
	}
	reply := answerWind(request.Messages, asked < len(request.Messages)-1)
	if request.OnText != nil {
		request.OnText(reply.Text())
	}
	return openai.Reply{Message: reply}, nil
}

func answerWind(view []contextmgr.Message, recalled bool) contextmgr.Message {
	for _, m := range slices.Backward(view) {
		if speed := parisWind.FindStringSubmatch(m.Text()); speed != nil && m.Role == contextmgr.RoleTool {
			return contextmgr.Assistant("From sample data: the wind in Paris was " + speed[1] + " km/h.")
		}
	}
	if recalled {
		return contextmgr.Assistant("I found no report for Paris. Ask for its weather first.")
	}
	return contextmgr.Assistant("", contextmgr.ToolCall("call_recall", contextmgr.RecallTool().Name, `{"query":"Paris"}`))
}
