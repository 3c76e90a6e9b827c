// Fantasy runs an agent of Charm's Fantasy with the tools of an MCP server, whose
// definitions alone are larger than the budget. It reads OPENAI_API_KEY and OPENAI_BASE_URL.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openai"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
)

const (
	budget = 4000
	task   = "Pump 3 is running hot. Check its temperature, and stop it if that is over 90 °C."
)

func main() {
	answer, err := run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func run(ctx context.Context) (string, error) {
	managed, err := transport.New(transport.Config{
		Budget: budget,
		OnEvent: func(e contextmgr.Event) {
			if e.Kind == transport.EventToolsLoaded {
				log.Println("loaded", e.Detail)
			}
		},
	})
	if err != nil {
		return "", err
	}
	provider, err := openai.New(
		openai.WithHTTPClient(managed.Client()),
		openai.WithAPIKey(os.Getenv("OPENAI_API_KEY")),
		openai.WithBaseURL(cmp.Or(os.Getenv("OPENAI_BASE_URL"), openai.DefaultURL)),
	)
	if err != nil {
		return "", err
	}
	model, err := provider.LanguageModel(ctx, "gpt-4.1-mini")
	if err != nil {
		return "", err
	}

	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := newPlantServer().Connect(ctx, serverEnd, nil); err != nil {
		return "", err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "operator", Version: "1"}, nil).Connect(ctx, clientEnd, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	tools, err := toolsOf(ctx, session)
	if err != nil {
		return "", err
	}

	// The agent is given every tool, and knows nothing of Winnow.
	agent := fantasy.NewAgent(model,
		fantasy.WithSystemPrompt("You operate a water plant."),
		fantasy.WithTools(tools...),
		fantasy.WithStopConditions(fantasy.StepCountIs(20)),
	)
	result, err := agent.Generate(ctx, fantasy.AgentCall{Prompt: task})
	if err != nil {
		return "", err
	}
	return result.Response.Content.Text(), nil
}
