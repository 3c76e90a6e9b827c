package wire_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/prune"
	"github.com/winnow/winnow/summarize"
	"github.com/winnow/winnow/tokenizer"
)

func agent(ctx context.Context, url, key, task string, tools ...contextmgr.Tool) string {
	model := &wire.Client{
		API: wire.OpenAIChat, URL: url, Header: http.Header{"Authorization": {"Bearer " + key}},
		Settings: `{"model":"gpt-4o"}`, Tools: append(tools, contextmgr.RecallTool()),
	}
	conv := must(contextmgr.New(contextmgr.Config{
		Budget: 32_000, ReplyTokens: 2000, ToolTokens: 500, Tokenizer: tokenizer.O200K(),
		Pruner: &prune.Suggested{}, Compressor: &summarize.OldestHalf{Client: model},
	}))
	must(conv.Add(contextmgr.User(task)))
	for range 100 {
		view := must(conv.Fit(ctx)) // the messages to send, within the budget
		reply := must(model.Ask(ctx, view))
		conv.Calibrate(view, reply.InputTokens)     // corrects later counts
		shown := must(conv.AddReply(reply.Message)) // takes the model's suggestions out
		if len(shown.Calls()) == 0 && !shown.Empty() {
			return shown.Text()
		}
		for _, call := range shown.Calls() {
			run := myTool(call.Name)
			if call.Name == "recall" {
				run = conv.Recall // fetches what was hidden
			}
			must(conv.Add(contextmgr.ToolResult(call.CallID, run(call.Text))))
		}
	}
	return "The model did not finish."
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func myTool(string) func(arguments string) string {
	return func(arguments string) string {
		return "The page for " + arguments + ".\n" + strings.Repeat("Nothing happens here.\n", 400)
	}
}

// A whole agent, against a scripted model that reads more than its budget holds.
func ExampleClient() {
	var pages, summaries, largest int
	server := httptest.NewServer(&strict.Provider{Reply: func(r strict.Request) strict.Reply {
		body := string(r.Body)
		largest = max(largest, tokenizer.O200K().Count(body))
		switch {
		case !strings.Contains(body, `"tools"`):
			summaries++
			return strict.Reply{Text: "The agent has been reading the book, page by page, and nothing happens."}
		case pages < 40:
			pages++
			call := strict.Call{Name: "read", Arguments: fmt.Sprintf(`{"page":%d}`, pages)}
			return strict.Reply{Text: strings.Repeat("I shall read on. ", 200), Calls: []strict.Call{call}}
		case !strings.Contains(body, "recalled_messages"):
			return strict.Reply{Calls: []strict.Call{{Name: "recall", Arguments: `{"id":"3"}`}}}
		}
		return strict.Reply{Text: `Nothing happens. <prune_suggestions><suggestion id="3" confidence="0.9"/></prune_suggestions>`}
	}})
	defer server.Close()

	read := contextmgr.Tool{Name: "read", Description: "Reads a page.", Parameters: []byte(`{"type":"object","properties":{"page":{"type":"integer"}}}`)}
	fmt.Println(agent(context.Background(), server.URL+"/v1/chat/completions", "key", "What happens in the book?", read))
	fmt.Println("summarised:", summaries > 0, "within the budget:", largest < 32_000)
	// Output:
	// Nothing happens.
	// summarised: true within the budget: true
}
