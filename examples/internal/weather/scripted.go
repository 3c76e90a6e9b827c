package weather

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/examples/internal/openai"
	"github.com/winnow/winnow/summarize"
)

const (
	comparison = "Sydney is the warmest at 27°C and London the coldest at 11°C."
	findings   = "The user asked for the weather in five cities (sample data). " + comparison
	offScript  = "I am a scripted model and know only the suggested prompts. Set OPENAI_API_KEY or OPENAI_BASE_URL for a real one."
)

var squareRoot = regexp.MustCompile(`square root of (\d+(?:\.\d+)?)`)

// tags matches the labels that open a message while a Pruner is set.
var tags = regexp.MustCompile(`^(\[(msg|tokens|tally):[^\]]*\]\s*)+`)

// Scripted stands in for a model. It picks fixed answers by keywords in the
// latest message, and keeps no state.
type Scripted struct {
	// Pause is the time between the words of a streamed reply.
	Pause time.Duration
}

// Chat answers the latest of [Prompts], or the tool results that followed it.
func (s Scripted) Chat(ctx context.Context, request openai.Request) (openai.Reply, error) {
	reply := answer(request.Messages)
	if request.OnText != nil {
		for word := range strings.SplitAfterSeq(reply.Text(), " ") {
			select {
			case <-ctx.Done():
				return openai.Reply{}, ctx.Err()
			case <-time.After(s.Pause):
				request.OnText(word)
			}
		}
	}
	return openai.Reply{Message: reply}, nil
}

// Complete returns a fixed summary of the weather conversation.
func (Scripted) Complete(context.Context, summarize.Request) (summarize.Response, error) {
	return summarize.Response{Text: findings}, nil
}

func answer(messages []contextmgr.Message) contextmgr.Message {
	prompt, result := latest(messages)
	named := slices.DeleteFunc(cities(), func(c city) bool { return !strings.Contains(prompt, strings.ToLower(c.name)) })
	root := squareRoot.FindStringSubmatch(prompt)
	switch {
	case root != nil && result != "":
		return contextmgr.Assistant(fmt.Sprintf("The square root of %s is %s.", root[1], result))
	case root != nil:
		number, _ := strconv.ParseFloat(root[1], 64)
		return contextmgr.Assistant("", contextmgr.ToolCall("call_sqrt", calculatorTool, fmt.Sprintf(`{"op":"sqrt","a":%v}`, number)))
	case strings.Contains(prompt, "complete"):
		return contextmgr.Assistant("Glad to help. What next?" + suggestions(messages))
	case strings.Contains(prompt, "compare"):
		return contextmgr.Assistant(comparison)
	case len(named) > 0 && result != "":
		var readings []string
		for _, c := range named {
			readings = append(readings, fmt.Sprintf("%s %d°C, %s", c.name, c.celsius, c.sky))
		}
		return contextmgr.Assistant("From sample data: " + strings.Join(readings, "; ") + ".")
	case len(named) > 0:
		var calls []contextmgr.Part
		for i, c := range named {
			calls = append(calls, contextmgr.ToolCall(fmt.Sprint("call_", i+1), weatherTool, fmt.Sprintf(`{"city":%q}`, c.name)))
		}
		return contextmgr.Assistant("", calls...)
	}
	return contextmgr.Assistant(offScript)
}

// latest returns what the user last wrote, and the last tool result since.
func latest(messages []contextmgr.Message) (prompt, result string) {
	for _, m := range messages {
		switch {
		case m.Role == contextmgr.RoleUser && m.ID != 0 && len(m.Parts) > 0:
			prompt, result = strings.ToLower(tags.ReplaceAllString(m.Parts[0].Text, "")), ""
		case m.Role == contextmgr.RoleTool:
			result = tags.ReplaceAllString(m.Text(), "")
		}
	}
	return prompt, result
}

// suggestions names the weather calls and their results, if the system prompt
// asks for a block.
func suggestions(messages []contextmgr.Message) string {
	if !strings.Contains(messages[0].Text(), "<prune_suggestions>") {
		return ""
	}
	var lines strings.Builder
	inWeatherStep := false
	for _, m := range messages {
		reason := "Raw weather data, already compared"
		if m.Role != contextmgr.RoleTool {
			reason = "Weather look-ups, finished"
			inWeatherStep = slices.ContainsFunc(m.Parts, func(p contextmgr.Part) bool { return p.Name == weatherTool })
		}
		if inWeatherStep {
			fmt.Fprintf(&lines, "  <suggestion id=\"%s\" confidence=\"0.9\" reason=%q />\n", m.ID, reason)
		}
	}
	if lines.Len() == 0 {
		return ""
	}
	return "\n\n<prune_suggestions>\n  <context_summary>" + findings + "</context_summary>\n" + lines.String() + "</prune_suggestions>"
}
