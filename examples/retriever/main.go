// Retriever finds a hidden message that shares no word with the question, by its
// embedding. It prints what the model would be sent for two questions.
//
// It needs an OpenAI-compatible /embeddings endpoint: set OPENAI_API_KEY or
// OPENAI_BASE_URL, and OPENAI_EMBEDDING_MODEL unless that is text-embedding-3-small.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

func main() {
	if err := run(context.Background(), os.Stdout, os.Getenv); err != nil {
		fmt.Fprintln(os.Stderr, "retriever:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, w io.Writer, getenv func(string) string) error {
	baseURL, key := getenv("OPENAI_BASE_URL"), getenv("OPENAI_API_KEY")
	if baseURL == "" && key == "" {
		return errors.New("set OPENAI_API_KEY or OPENAI_BASE_URL to a server that has an embeddings endpoint")
	}
	model := cmp.Or(getenv("OPENAI_EMBEDDING_MODEL"), "text-embedding-3-small")
	conv, err := contextmgr.New(contextmgr.Config{
		Budget:     1000,
		AutoRecall: true,
		Retriever:  &embeddings{baseURL: cmp.Or(baseURL, "https://api.openai.com/v1"), apiKey: key, model: model, least: 0.3},
		OnEvent: func(e contextmgr.Event) {
			if e.Kind == contextmgr.EventRetrievalFailed {
				fmt.Fprintln(w, "Searching by words alone:", e.Err)
			}
		},
	})
	if err != nil {
		return err
	}
	if _, err := conv.Add(history()...); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, question := range []string{"Which medication is unsafe given my immune reactions?", "Which drug must the doctor avoid?"} {
		if _, err := conv.Add(contextmgr.User(question)); err != nil {
			return err
		}
		view, err := conv.Fit(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\n\n", view.Messages[len(view.Messages)-1].Text())
		if _, err := conv.AddReply(contextmgr.Assistant("(The model would answer here.)")); err != nil {
			return err
		}
	}
	return nil
}

// history is a scripted chat that outgrows the budget, with one line that matters.
func history() (messages []contextmgr.Message) {
	for day := 1; day <= 60; day++ {
		said := fmt.Sprintf("Plan day %d of the walk along the coast.", day)
		if day == 30 {
			said = "I am allergic to penicillin."
		}
		messages = append(messages, contextmgr.User(said), contextmgr.Assistant(fmt.Sprintf("Noted for day %d.", day)))
	}
	return messages
}
