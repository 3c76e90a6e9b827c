// Fit shrinks a request body to a token budget. It needs no model.
//
//	fit [-api NAME] [-model NAME] -budget N [FILE]
//	fit [-api NAME] [-model NAME] -count [FILE]
//
// It reads FILE, or standard input, and writes the fitted body to standard
// output and a report to standard error. The input may also be a bare array of
// messages, or one message a line, and the output then has the same shape. The
// output is always UTF-8 with no byte-order mark; apart from that, a request
// that is within the budget comes back byte for byte.
//
// The input may be UTF-8, or UTF-16 with a byte-order mark. For recent Claude models, a request
// that needs an edit also loses its thinking.
//
// The exit status is 1 for bad input, 2 for bad arguments, and 3 if the request
// cannot be made to fit.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/examples/fit/requestfile"
)

const (
	exitBadInput  = 1
	exitUsage     = 2
	exitCannotFit = 3
)

// These mark the errors that have an exit status of their own.
var (
	errNoBudget  = errors.New("give -budget")
	errCannotFit = errors.New("cannot fit")
)

type options struct {
	api         wire.API
	model, file string
	budget      int
	count       bool
	alternate   bool
}

func main() { os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	opts, err := parseArgs(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitUsage
	}
	if err = execute(ctx, opts, stdin, stdout, stderr); err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "fit:", err)
	switch {
	case errors.Is(err, errCannotFit):
		return exitCannotFit
	case errors.Is(err, errNoBudget):
		return exitUsage
	}
	return exitBadInput
}

// parseArgs reports its own errors.
func parseArgs(args []string, stderr io.Writer) (opts options, err error) {
	flags := flag.NewFlagSet("fit", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, "usage: fit [-api NAME] [-model NAME] -budget N [FILE]\n       fit [-api NAME] [-model NAME] -count [FILE]\n")
		flags.PrintDefaults()
	}
	requestfile.APIFlag(flags, &opts.api, "the request's")
	flags.StringVar(&opts.model, "model", "", "count tokens as the model `NAME` does (default: the request's \"model\")")
	flags.Func("budget", "keep the input within `N` tokens (default: what the request's window or a known model allows)", func(value string) error {
		if opts.budget, err = strconv.Atoi(value); err != nil || opts.budget <= 0 {
			return errors.New("want a whole number above 0")
		}
		return nil
	})
	flags.BoolVar(&opts.count, "count", false, "print only the estimate of the input tokens")
	flags.BoolVar(&opts.alternate, "alternate", false, "join user messages that end up side by side, as some local models demand")

	if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
		return opts, err
	}
	// Flags may follow the file too.
	opts.file = flags.Arg(0)
	if err := flags.Parse(flags.Args()[1:]); err != nil || flags.NArg() == 0 {
		return opts, err
	}
	err = fmt.Errorf("want one file, got %q and %q", opts.file, flags.Arg(0))
	fmt.Fprintln(stderr, "fit:", err)
	return opts, err
}

func execute(ctx context.Context, opts options, stdin io.Reader, stdout, stderr io.Writer) error {
	in, err := readInput(opts, stdin)
	if err != nil {
		return err
	}
	in.Request.Alternate = opts.alternate
	f := newFitter(in.Request, opts.model)
	if opts.count {
		_, err = fmt.Fprintln(stdout, f.count(in.Request))
		return err
	}
	if f.budget = opts.budget; f.budget == 0 {
		if f.budget, err = f.modelBudget(in.Request); err != nil {
			return err
		}
	}
	result, err := f.fit(ctx, in.Request)
	if err != nil {
		return err
	}
	text := in.Text
	if result.body != nil {
		if text, err = in.Reshape(result.body); err != nil {
			return err
		}
	}
	if _, err := io.WriteString(stdout, text); err != nil {
		return err
	}
	f.report(stderr, in.Request, result)
	return nil
}

func readInput(opts options, stdin io.Reader) (*requestfile.Input, error) {
	name := "standard input"
	if opts.file != "" && opts.file != "-" {
		file, err := os.Open(opts.file)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, stdin = opts.file, file
	}
	data, err := io.ReadAll(io.LimitReader(stdin, requestfile.MaxSize+1))
	if err != nil {
		return nil, err
	}
	in, err := requestfile.Parse(data, requestfile.Hints{API: opts.api, Model: opts.model})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return in, nil
}
