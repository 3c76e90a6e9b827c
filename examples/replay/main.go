// Command replay shows what Winnow and three simple strategies would forget of
// your own conversations, and what each would cost. It calls no model.
//
//	replay [-budget N] [-ablate] [-json FILE] [-svg FILE] FILE...
//
// A file holds request bodies in any API of package wire, each with a whole
// conversation: one, an array, or one a line. It may be gzipped. A folder stands
// for the .json and .jsonl files in it, and "-" for standard input. With -demo,
// generated transcripts are used instead.
//
// Progress goes to standard error and a table to standard output. The exit status
// is 1 for bad input and 2 for bad arguments.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/examples/fit/requestfile"
	"github.com/winnow/winnow/internal/accuracy"
)

type options struct {
	api              wire.API
	budget, requests int
	ablate, demo     bool
	json, svg        string
	files            []string
}

func main() { os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	opts, err := parseArgs(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	if err := execute(ctx, opts, stdin, stdout, stderr); err != nil {
		fmt.Fprintln(stderr, "replay:", err)
		return 1
	}
	return 0
}

// parseArgs reports its own errors.
func parseArgs(args []string, stderr io.Writer) (opts options, err error) {
	flags := flag.NewFlagSet("replay", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, "usage: replay [flags] FILE...\n       replay [flags] -demo\n")
		flags.PrintDefaults()
	}
	requestfile.APIFlag(flags, &opts.api, "the requests'")
	flags.IntVar(&opts.budget, "budget", 0, "keep the messages within `N` o200k tokens (default: the system prompt, 400 and a third of each history)")
	flags.IntVar(&opts.requests, "requests", 0, "replay only the first `N` requests of each conversation")
	flags.BoolVar(&opts.ablate, "ablate", false, "also run Winnow with each mechanism turned off")
	flags.BoolVar(&opts.demo, "demo", false, "use generated transcripts of a coding agent")
	flags.StringVar(&opts.json, "json", "", "write the results as JSON to `FILE`; - puts them in the table's place")
	flags.StringVar(&opts.svg, "svg", "", "write a chart of needs kept against the bill with fetches to `FILE`")

	// Flags may follow the files too.
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		opts.files = append(opts.files, flags.Arg(0))
	}
	switch {
	case err != nil:
		return opts, err
	case opts.budget < 0 || opts.requests < 0:
		err = errors.New("-budget and -requests cannot be negative")
	case opts.demo == (len(opts.files) > 0):
		err = errors.New("give either files or -demo")
	default:
		return opts, nil
	}
	fmt.Fprintln(stderr, "replay:", err)
	flags.Usage()
	return opts, err
}

func execute(ctx context.Context, opts options, stdin io.Reader, stdout, stderr io.Writer) error {
	transcripts, err := load(opts, stdin, stderr)
	if err != nil {
		return err
	}
	strategies := []accuracy.Strategy{accuracy.Winnow{}.Named("winnow")}
	if opts.ablate {
		strategies = append(strategies, accuracy.Ablations()...)
	}
	strategies = append(strategies, accuracy.Baselines()...)

	scores := make([]accuracy.Score, len(strategies))
	for n, t := range transcripts {
		replay := newReplay(t, opts)
		fmt.Fprintf(stderr, "[%d/%d] %s: %d messages, budget %d\n", n+1, len(transcripts), t.ID, len(t.Request.Messages), replay.Budget)
		if window := t.Request.Window; 0 < window && window*3/4 < replay.Budget {
			fmt.Fprintf(stderr, "replay: Winnow also keeps to the request's own window of %d tokens, which the others ignore\n", window)
		}
		for i, strategy := range strategies {
			score, err := replay.Run(ctx, strategy)
			if err != nil {
				return err
			}
			scores[i].Add(score)
		}
	}
	return newReport(opts, len(transcripts), strategies, scores).write(opts, stdout, stderr)
}

func newReplay(t accuracy.Transcript, opts options) accuracy.Replay {
	replay := accuracy.Replay{Transcript: t, Counter: accuracy.NewCounter(), Budget: opts.budget, MaxRequests: opts.requests}
	if replay.Budget == 0 {
		replay.Budget = accuracy.TightBudget(replay.Counter, t.Request.Messages)
	}
	return replay
}
