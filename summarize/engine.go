package summarize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/winnow/winnow/contextmgr"
)

const (
	defaultTimeout = time.Minute
	// framingTokens allows for what a provider puts around two messages.
	framingTokens = 32
	// minRoom is the least that a request must be able to carry to be of use.
	minRoom = 128
)

// engine does one Compress for either Compressor, once that has filled in its
// defaults. A bound that is not positive is no bound.
type engine struct {
	OldestHalf
	packer
	summary contextmgr.Summary // the latest that covers a whole step, with all that was spent
}

func (o OldestHalf) validate(name string) error {
	switch v := reflect.ValueOf(o.Client); {
	case o.Client == nil, (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil():
		return fmt.Errorf("summarize: %s has no Client", name)
	case o.MaxTokens < 0 || o.Window < 0:
		return errors.New("summarize: MaxTokens and Window cannot be negative")
	}
	// The prompt cannot be counted yet, and only adds to what a call needs.
	if _, err := o.roomIn(o.Window, 0); o.Window > 0 && err != nil {
		return err
	}
	if client, ok := o.Client.(interface{ Validate() error }); ok {
		return client.Validate()
	}
	return nil
}

// roomIn returns what a window leaves for quotes, beside the system prompt and the answer.
func (o OldestHalf) roomIn(window, system int) (int, error) {
	fixed := system + cmp.Or(o.MaxTokens, defaultMaxTokens) + framingTokens
	if window < fixed+minRoom {
		return 0, fmt.Errorf("summarize: a window of %d tokens is too small: a call needs at least %d", window, fixed+minRoom)
	}
	return window - fixed, nil
}

// compress covers at least so many steps, even if fewer would make room. It shows
// excerpt tokens of a call's arguments, and by default of its result.
func (o OldestHalf) compress(ctx context.Context, name string, span contextmgr.Span, steps, excerpt int) (contextmgr.Summary, error) {
	if len(span.Steps) == 0 {
		return contextmgr.Summary{}, errors.New("summarize: there are no steps to summarise")
	}
	tok := span.Tokenizer
	if tok == nil {
		tok = contextmgr.TokenizerFunc(func(text string) int { return len(text) })
	}
	room, err := o.roomIn(cmp.Or(o.Window, span.Budget), tok.Count(o.Prompt))
	if err = cmp.Or(o.validate(name), err); err != nil {
		return contextmgr.Summary{}, err
	}
	e := engine{OldestHalf: o, packer: packer{
		quoter: quoter{tok: tok, resultTokens: cmp.Or(o.ResultTokens, excerpt), argumentTokens: excerpt},
		room:   room, steps: span.Steps[:min(max(steps, span.Needed), len(span.Steps))],
	}}
	e.start(span.Task, span.Earlier)
	if err := e.fold(ctx); e.summary.Steps == 0 {
		return e.summary, err
	}
	return e.summary, nil // What is done is kept. A lasting fault shows at the next summary's first call.
}

// fold sends each piece with the summary of those before.
func (e *engine) fold(ctx context.Context) error {
	ctx, cancel := within(ctx, e.MaxWait)
	defer cancel()
	deadline := time.Now().Add(e.MaxWait)
	var slowest time.Duration
	for call, last := 1, false; !last && e.summary.Steps < len(e.steps); call++ {
		started := time.Now()
		last = call == e.MaxCalls || e.MaxWait > 0 && deadline.Sub(started) < 2*slowest
		prompt, err := e.next(last)
		if err != nil {
			return err
		}
		if e.earlier, err = e.ask(ctx, prompt); err == nil && isBare(e.earlier, prompt) {
			if last {
				return errBare
			}
			call++
			last = call == e.MaxCalls
			e.earlier, err = e.askAgain(ctx, prompt, e.earlier)
		}
		if err != nil {
			return err
		}
		if e.summary.Steps = e.covered(); e.summary.Steps > 0 {
			e.summary.Text = e.earlier
		}
		slowest = max(slowest, time.Since(started))
	}
	return nil
}

// askAgain follows a bare answer. No list of words tells "Got it" from a terse summary in
// every language, so that stands only if the model repeats it.
func (e *engine) askAgain(ctx context.Context, prompt, first string) (string, error) {
	second, err := e.ask(ctx, prompt+"\nNow sum that up.") // within framingTokens
	const fewestLetters = 4
	tooShort := utf8.RuneCountInString(strings.Join(word.FindAllString(second, fewestLetters), "")) < fewestLetters
	if err == nil && isBare(second, prompt) && (second != first || tooShort) {
		return "", errBare
	}
	return second, err
}

// ask makes one call, and adds its cost to the summary.
func (e *engine) ask(ctx context.Context, prompt string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", fmt.Errorf("summarize: %w", err)
	}
	ctx, cancel := within(ctx, cmp.Or(e.Timeout, defaultTimeout))
	defer cancel()
	response, err := e.Client.Complete(ctx, Request{System: e.Prompt, Prompt: prompt, MaxTokens: e.MaxTokens})
	if err == nil {
		if response.InputTokens == 0 {
			response.InputTokens = e.tok.Count(e.Prompt) + e.tok.Count(prompt)
		}
		if response.OutputTokens == 0 {
			response.OutputTokens = e.tok.Count(response.Text)
		}
		// A client that reads a stream may return what it had when time ran out.
		err = ctx.Err()
	}
	e.summary.InputTokens += response.InputTokens
	e.summary.OutputTokens += response.OutputTokens
	if err != nil {
		return "", fmt.Errorf("summarize: %w", err)
	}
	return summaryIn(response)
}

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, limit)
}
