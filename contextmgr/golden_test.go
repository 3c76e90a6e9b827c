package contextmgr_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/golden"
	"github.com/winnow/winnow/prune"
	"github.com/winnow/winnow/summarize"
	"github.com/winnow/winnow/tokenizer"
)

// TestGoldenViews pins what the model sees. A script's verbs are:
//
//	config JSON      start a Conversation with these fields of Config
//	own-history      keep the history outside, and use FitHistory
//	system, user     add a message
//	reply TEXT       Fit, and add the scripted model's reply
//	call TOOL JSON   the same, for a reply that calls a tool
//	result TEXT      answer that call; with no text, Recall answers it
//	summary TEXT     what the scripted summariser says next; with none, it fails
//	rewrite ID TEXT  change a user's message in the outside history
//	pin, restore ID  and "undo N" call those methods
//	show WHAT        print "instructions" or "summariser" prompts in full
//	view             Fit, and print the view
//
// Every edit and error is printed as it happens.
func TestGoldenViews(t *testing.T) {
	golden.Run(t, "testdata/views", func(t *testing.T, script []golden.Command) string {
		p := &viewPlayer{t: t, shows: map[string]bool{}}
		for _, command := range script {
			p.do(command.Verb, command.Text)
		}
		return strings.TrimLeft(p.out.String(), "\n")
	})
}

type viewPlayer struct {
	t     *testing.T
	conv  *cm.Conversation
	out   strings.Builder
	shows map[string]bool

	ownHistory bool
	history    []cm.Message
	calls      []cm.Part
	summary    string
}

func (p *viewPlayer) do(verb, text string) {
	first, rest, _ := strings.Cut(text, " ")
	switch verb {
	case "config":
		p.configure(text)
	case "own-history":
		p.ownHistory = true
	case "system":
		p.add(cm.System(text))
	case "user":
		p.add(cm.User(text))
	case "reply":
		p.reply(cm.Assistant(text))
	case "call":
		call := cm.ToolCall(fmt.Sprint("call_", len(p.calls)+1), first, rest)
		p.calls = append(p.calls, call)
		p.reply(cm.Assistant("", call))
	case "result":
		call := p.calls[len(p.calls)-1]
		if text == "" {
			text = p.conv.Recall(call.Text)
		}
		p.add(cm.ToolResult(call.CallID, text))
	case "summary":
		p.summary = text
	case "rewrite":
		p.history[golden.Number(p.t, first)-1] = cm.User(rest)
		p.printf("> rewrite %s\n", first)
	case "pin", "restore", "undo":
		p.steer(verb, text)
	case "show":
		require.Contains(p.t, []string{"instructions", "summariser"}, text)
		p.shows[text] = true
	case "view":
		if view, ok := p.fit(); ok {
			p.printView(view)
		}
	default:
		p.t.Fatalf("unknown verb %q", verb)
	}
}

func (p *viewPlayer) configure(fields string) {
	cfg := cm.Config{
		Tokenizer:  tokenizer.O200K(),
		Pruner:     &prune.Suggested{},
		Compressor: &summarize.OldestHalf{Client: summarize.ClientFunc(p.summarise)},
		OnEvent: func(e cm.Event) {
			switch e.Kind {
			case cm.EventPruneRejected, cm.EventSummaryFailed, cm.EventRewound:
				p.printf("%s %v: %s\n", e.Kind, e.Messages, e.Detail)
			}
		},
	}
	decoder := json.NewDecoder(strings.NewReader(fields))
	decoder.DisallowUnknownFields()
	require.NoError(p.t, decoder.Decode(&cfg))
	var err error
	p.conv, err = cm.New(cfg)
	require.NoError(p.t, err)
}

func (p *viewPlayer) summarise(_ context.Context, request summarize.Request) (summarize.Response, error) {
	if p.shows["summariser"] {
		p.printf("\n=== the summariser is asked for at most %d tokens\n--- system\n%s\n--- user\n%s\n===\n\n",
			request.MaxTokens, request.System, request.Prompt)
	}
	if p.summary == "" {
		return summarize.Response{}, errors.New("the scripted summariser is down")
	}
	return summarize.Response{Text: p.summary}, nil
}

func (p *viewPlayer) add(m cm.Message) {
	if p.ownHistory {
		p.history = append(p.history, m)
		return
	}
	_, err := p.conv.Add(m)
	require.NoError(p.t, err)
}

func (p *viewPlayer) reply(m cm.Message) {
	_, ok := p.fit()
	require.True(p.t, ok, "the model cannot reply to a request that does not fit:\n%s", &p.out)
	shown, err := p.conv.AddReply(m)
	require.NoError(p.t, err)
	if shown.Text() != m.Text() {
		p.printf("the user sees: %s\n", shown.Text())
	}
	p.history = append(p.history, shown)
}

func (p *viewPlayer) steer(verb, target string) {
	p.printf("> %s %s\n", verb, target)
	switch n := golden.Number(p.t, target); verb {
	case "pin":
		require.NoError(p.t, p.conv.Pin(cm.ID(n)))
	case "restore":
		require.NoError(p.t, p.conv.Restore(cm.ID(n)))
	default:
		require.NoError(p.t, p.conv.Undo(n))
	}
}

func (p *viewPlayer) fit() (view cm.View, ok bool) {
	var err error
	if p.ownHistory {
		view, err = p.conv.FitHistory(p.t.Context(), cm.History{Messages: p.history})
	} else {
		view, err = p.conv.Fit(p.t.Context())
	}
	if err != nil {
		require.ErrorAs(p.t, err, new(*cm.BudgetError))
		p.printf("BudgetError: %v\n", err)
	}
	for _, e := range view.Edits {
		p.printf("edit %d, after %v: %s %v saves %d: %s\n", e.Number, e.After, e.Kind, e.Messages, e.Saved, cmp.Or(e.Reason, "-"))
	}
	return view, err == nil
}

func (p *viewPlayer) printView(view cm.View) {
	budget := p.conv.Settings().Budget
	p.printf("\n=== view: %d of %d tokens\n", view.Tokens, budget)
	for _, m := range view.Messages {
		p.printf("--- %s\n", m.Role)
		for _, part := range m.Parts {
			text := part.Text
			if !p.shows["instructions"] {
				text = strings.Replace(text, new(prune.Suggested).Instructions(budget, 0), "(the pruning instructions)", 1)
			}
			switch part.Kind {
			case cm.PartToolCall:
				p.printf("(%s) %s ", part.CallID, part.Name)
			case cm.PartToolResult:
				p.printf("(%s) ", part.CallID)
			}
			p.printf("%s\n", text)
		}
	}
	p.printf("===\n")
}

func (p *viewPlayer) printf(format string, args ...any) { fmt.Fprintf(&p.out, format, args...) }
