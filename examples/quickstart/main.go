// Quickstart shows the three ways that a conversation forgets: the model prunes
// a closed topic, the oldest half is summarised, and the oldest steps are
// dropped when the summariser fails.
//
// It uses a scripted model unless OPENAI_API_KEY or OPENAI_BASE_URL is set.
// OPENAI_MODEL then names the model. To start a program of your own, copy this
// folder, without its test, into a new module.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
	"github.com/winnow/winnow/summarize"
	"github.com/winnow/winnow/tokenizer"
)

const (
	roomyBudget = 4000
	tightBudget = 800
	replyTokens = 500

	// maxCalls stops a model that never finishes its turn.
	maxCalls = 12
)

func main() {
	if err := run(context.Background(), os.Stdout, os.Getenv); err != nil {
		fmt.Fprintln(os.Stderr, "quickstart:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, w io.Writer, getenv func(string) string) error {
	out := printer{w}
	var model model = &scripted{}
	if baseURL, key := getenv("OPENAI_BASE_URL"), getenv("OPENAI_API_KEY"); baseURL != "" || key != "" {
		name := cmp.Or(getenv("OPENAI_MODEL"), "gpt-4o-mini")
		model = openAI(baseURL, key, name)
		out.line("Model: %s. The weather is sample data.", name)
	} else {
		out.line("Model: scripted, with sample weather. Set OPENAI_API_KEY or OPENAI_BASE_URL for a real one.")
	}

	out.line("\n1. The model chooses what to forget")
	if err := showPruning(ctx, out, model); err != nil {
		return err
	}

	out.line("\n2. The scripted conversation, unpruned, in %d tokens: the oldest half is summarised", tightBudget)
	if err := showSummary(ctx, out, model); err != nil {
		return err
	}

	out.line("\n3. The same with a summariser that fails: the oldest steps are dropped")
	return showSummary(ctx, out, summarize.ClientFunc(func(context.Context, summarize.Request) (summarize.Response, error) {
		return summarize.Response{}, errors.New("simulated outage")
	}))
}

func showPruning(ctx context.Context, out printer, model model) error {
	conv, err := contextmgr.New(contextmgr.Config{
		Budget:      roomyBudget,
		ReplyTokens: replyTokens,
		ToolTokens:  toolTokens,
		Tokenizer:   tokenizer.O200K(),
		Pruner:      &prune.Suggested{},
		OnEvent:     out.event,
	})
	if err != nil {
		return err
	}
	if err := play(ctx, out, conv, model); err != nil {
		return err
	}
	if len(conv.Archive()) == 0 {
		out.line("\nThe model chose to forget nothing this time.")
		return nil
	}
	out.view(conv.Peek())
	return nil
}

func showSummary(ctx context.Context, out printer, client summarize.Client) error {
	history, err := scriptedHistory(ctx)
	if err != nil {
		return err
	}
	conv, err := contextmgr.New(contextmgr.Config{
		Budget:     tightBudget,
		Tokenizer:  tokenizer.O200K(),
		Compressor: &summarize.OldestHalf{Client: client, Window: roomyBudget},
		NoMasking:  true, // Masking the tool output would be enough here,
		NoRecord:   true, // and so would the record.
		OnEvent:    out.event,
	})
	if err != nil {
		return err
	}
	view, err := conv.FitHistory(ctx, contextmgr.History{Messages: history})
	if err != nil {
		return err
	}
	out.view(view)
	return nil
}

// scriptedHistory is the weather conversation with nothing forgotten.
func scriptedHistory(ctx context.Context) ([]contextmgr.Message, error) {
	conv, err := contextmgr.New(contextmgr.Config{Budget: roomyBudget, Tokenizer: tokenizer.O200K()})
	if err != nil {
		return nil, err
	}
	err = play(ctx, printer{io.Discard}, conv, &scripted{})
	return conv.Peek().Messages, err
}

func play(ctx context.Context, out printer, conv *contextmgr.Conversation, model model) error {
	if _, err := conv.Add(contextmgr.System(systemPrompt)); err != nil {
		return err
	}
	for _, prompt := range prompts {
		out.line("\nuser: %s", prompt)
		if _, err := conv.Add(contextmgr.User(prompt)); err != nil {
			return err
		}
		if err := answer(ctx, out, conv, model); err != nil {
			return err
		}
		usage := conv.Usage()
		out.line("  budget: %d of %d tokens used", usage.Used, usage.Budget)
	}
	return nil
}

// answer is an agent's loop: fit, ask, run any tools, and go round again.
func answer(ctx context.Context, out printer, conv *contextmgr.Conversation, model model) error {
	for range maxCalls {
		view, err := conv.Fit(ctx)
		if err != nil {
			return err
		}
		reply, err := model.Ask(ctx, view)
		if err != nil {
			return err
		}
		conv.Calibrate(view, reply.InputTokens)
		shown, err := conv.AddReply(reply.Message)
		if err != nil {
			return err
		}
		if text := shown.Text(); text != "" {
			out.line("assistant: %s", text)
		}
		if len(shown.Calls()) == 0 && !shown.Empty() {
			return nil
		}
		for _, call := range shown.Calls() {
			out.line("  tool: %s %s", call.Name, call.Text)
			if _, err := conv.Add(contextmgr.ToolResult(call.CallID, runTool(call))); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("the model gave no answer in %d calls", maxCalls)
}
