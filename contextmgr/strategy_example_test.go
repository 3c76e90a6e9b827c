package contextmgr_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

func ExampleTokenizer() {
	words := contextmgr.TokenizerFunc(func(text string) int { return len(strings.Fields(text)) })
	conv, err := contextmgr.New(contextmgr.Config{Budget: 100, Tokenizer: words})
	check(err)
	_, err = conv.Add(contextmgr.User("one two three"))
	check(err)

	// Three words, four tokens for the message and three for the request.
	fmt.Println(conv.Usage().Used)
	// Output: 10
}

// errorPruner forgets tool output that was only an error. It needs no help from
// the model, so it has no instructions and no markup.
type errorPruner struct{}

func (errorPruner) Instructions(budget, used int) string { return "" }
func (errorPruner) Strip(reply string) string            { return reply }

func (errorPruner) Propose(_ string, visible []contextmgr.Message) contextmgr.Proposal {
	proposal := contextmgr.Proposal{Summary: "Some tool calls failed."}
	for _, m := range visible {
		if m.Role == contextmgr.RoleTool && strings.HasPrefix(m.Text(), "error:") {
			proposal.Suggestions = append(proposal.Suggestions, contextmgr.Suggestion{Message: m.ID, Confidence: 1})
		}
	}
	return proposal
}

func ExamplePruner() {
	conv, err := contextmgr.New(contextmgr.Config{Budget: 1000, Pruner: errorPruner{}})
	check(err)
	_, err = conv.Add(
		contextmgr.User("Deploy."),
		contextmgr.Assistant("", contextmgr.ToolCall("call_1", "deploy", "{}")),
		contextmgr.ToolResult("call_1", "error: the connection was reset by the other side"))
	check(err)
	_, err = conv.AddReply(contextmgr.Assistant("That failed."))
	check(err)

	view, err := conv.Fit(context.Background())
	check(err)
	fmt.Println(view.Messages[1].Text())
	fmt.Println(view.Messages[3].Text())
	// Output:
	// [Context Summary]
	// Some tool calls failed.
	// [hidden deploy ERROR, 49 bytes, such as: error: the connection was reset by the other side …from msg:003]
}

func ExampleCompressor() {
	// This one calls no model: it keeps the first sentence of each step.
	firstSentences := contextmgr.CompressorFunc(func(_ context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
		text := span.Earlier
		for _, step := range span.Steps[:span.Needed] {
			sentence, _, _ := strings.Cut(step[0].Text(), ".")
			text += " " + sentence + "."
		}
		return contextmgr.Summary{Text: text, Steps: span.Needed}, nil
	})
	conv, err := contextmgr.New(contextmgr.Config{Budget: 300, Compressor: firstSentences})
	check(err)
	_, err = conv.Add(
		contextmgr.User("Explain tides."),
		contextmgr.Assistant("The moon pulls the sea. "+strings.Repeat("There is more to it. ", 50)),
		contextmgr.User("And waves?"))
	check(err)

	view, err := conv.Fit(context.Background())
	check(err)
	fmt.Println(view.Messages[1].Text())
	// Output:
	// [Earlier conversation summary]
	// The moon pulls the sea.
}
