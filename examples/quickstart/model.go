package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/summarize"
)

// model is a [*wire.Client] or a [*scripted].
type model interface {
	Ask(context.Context, contextmgr.View) (wire.Reply, error)
	summarize.Client
}

// openAI returns a client for OpenAI, or for a compatible server at baseURL.
func openAI(baseURL, key, name string) *wire.Client {
	// OpenAI's newer models refuse the old name of the limit, and other servers ignore the new.
	const official = "https://api.openai.com/v1"
	baseURL, limit := strings.TrimRight(cmp.Or(baseURL, official), "/"), "max_tokens"
	if baseURL == official {
		limit = "max_completion_tokens"
	}
	client := &wire.Client{
		API: wire.OpenAIChat, URL: baseURL + "/chat/completions", Tools: tools,
		Settings: fmt.Sprintf(`{"model":%q,%q:%d}`, name, limit, replyTokens),
	}
	if key != "" {
		client.Header = http.Header{"Authorization": {"Bearer " + key}}
	}
	return client
}

const (
	comparison = "Sydney is the warmest at 27°C and London the coldest at 11°C."
	findings   = "The user asked for the weather in five cities (sample data). " + comparison
)

// scripted stands in for a model. It gives fixed replies to the prompts, in order.
type scripted struct{ asked int }

func (s *scripted) Ask(_ context.Context, view contextmgr.View) (wire.Reply, error) {
	var lookUps []contextmgr.Part
	for i, city := range []string{"Tokyo", "London", "New York", "Sydney", "Paris"} {
		lookUps = append(lookUps, contextmgr.ToolCall(fmt.Sprint("call_", i+1), "get_weather", fmt.Sprintf(`{"city":%q}`, city)))
	}
	closing := "Glad to help. What next?"
	if strings.Contains(view.Messages[0].Text(), "<prune_suggestions>") {
		closing += "\n<prune_suggestions><context_summary>" + findings + "</context_summary>" +
			`<suggestion id="3-8" confidence="0.9" reason="Raw weather data, already compared"/></prune_suggestions>`
	}
	replies := []contextmgr.Message{
		contextmgr.Assistant("", lookUps...),
		contextmgr.Assistant("From sample data: Tokyo 22°C, London 11°C, New York 17°C, Sydney 27°C and Paris 14°C."),
		contextmgr.Assistant(comparison),
		contextmgr.Assistant(closing),
		contextmgr.Assistant("", contextmgr.ToolCall("call_6", "square_root", `{"number":144}`)),
		contextmgr.Assistant("The square root of 144 is 12."),
	}
	s.asked++
	return wire.Reply{Message: replies[(s.asked-1)%len(replies)]}, nil
}

func (*scripted) Complete(context.Context, summarize.Request) (summarize.Response, error) {
	return summarize.Response{Text: findings}, nil
}
