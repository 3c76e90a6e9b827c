package summarize_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/summarize"
)

func ExampleOldestHalf() {
	client := summarize.ClientFunc(func(ctx context.Context, r summarize.Request) (summarize.Response, error) {
		// Send r.System and r.Prompt to your model here. This answer is scripted.
		return summarize.Response{Text: "The user is planning a week in Lisbon."}, nil
	})
	conv, err := contextmgr.New(contextmgr.Config{
		Budget:      32_000,
		MaxMessages: 20,
		Compressor:  &summarize.OldestHalf{Client: client},
	})
	if err != nil {
		log.Fatal(err)
	}
	for day := 1; day <= 9; day++ {
		_, err := conv.Add(
			contextmgr.User(fmt.Sprintf("What should I do on day %d?", day)),
			contextmgr.Assistant(strings.Repeat("Walk, eat and ride a tram. ", 40)),
		)
		if err != nil {
			log.Fatal(err)
		}
	}

	view, err := conv.Fit(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(view.Edits[0].Kind, view.Edits[0].Text)
	// Output: summary The user is planning a week in Lisbon.
}

func ExampleWorkingNotes_background() {
	ctx := context.Background()
	client := summarize.ClientFunc(func(context.Context, summarize.Request) (summarize.Response, error) {
		return summarize.Response{Text: "Goal: plan each day in Lisbon."}, nil // A scripted answer.
	})
	conv, err := contextmgr.New(contextmgr.Config{
		Budget:              8000,
		Compressor:          &summarize.WorkingNotes{Client: client},
		BackgroundSummaries: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer conv.CancelSummary()

	for day := 1; len(conv.Edits()) == 0; day++ {
		_, err := conv.Add(
			contextmgr.Assistant(strings.Repeat("Walk, eat and ride a tram. ", 40)),
			contextmgr.User(fmt.Sprintf("What should I do on day %d?", day)),
		)
		if err != nil {
			log.Fatal(err)
		}
		if _, err := conv.Fit(ctx); err != nil {
			log.Fatal(err)
		}
		// This stands for the time that your model and your user take.
		if err := conv.WaitSummary(ctx); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(conv.Edits()[0].Kind, conv.Edits()[0].Text)
	// Output: summary Goal: plan each day in Lisbon.
}
