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

const defaultTimeout = time.Minute

// engine does the work of both Compressors, once they have filled in their
// defaults. A bound that is not positive is no bound.
type engine struct {
	OldestHalf
	name       string
	leastSteps int // to cover, even if fewer would make room
	excerpt    int // tokens shown of a call's arguments, and by default of its result
}

func (e engine) compress(ctx context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
	if err := e.validate(); err != nil {
		return contextmgr.Summary{}, err
	}
	if len(span.Steps) == 0 {
		return contextmgr.Summary{}, errors.New("summarize: there are no steps to summarise")
	}
	tok := span.Tokenizer
	if tok == nil {
		tok = contextmgr.TokenizerFunc(func(text string) int { return len(text) })
	}
	request := Request{System: e.Prompt, MaxTokens: e.MaxTokens}
	pieces, err := newPacker(quoter{tok: tok, resultTokens: cmp.Or(e.ResultTokens, e.excerpt), argumentTokens: e.excerpt}, cmp.Or(e.Window, span.Budget), request)
	if err != nil {
		return contextmgr.Summary{}, err
	}
	pieces.steps = span.Steps[:min(max(e.leastSteps, span.Needed), len(span.Steps))]
	pieces.start(span.Task, span.Earlier)

	summary, err := e.fold(ctx, request, pieces)
	if summary.Steps > 0 {
		// What is done is kept. A lasting fault shows at the next summary's first call.
		return summary, nil
	}
	return summary, err
}

func (e engine) validate() error {
	switch v := reflect.ValueOf(e.Client); {
	case e.Client == nil, (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil():
		return fmt.Errorf("summarize: %s has no Client", e.name)
	case e.MaxTokens < 0 || e.Window < 0:
		return errors.New("summarize: MaxTokens and Window cannot be negative")
	case e.Window > 0:
		// The prompt cannot be counted yet, and only adds to this.
		if least := cmp.Or(e.MaxTokens, defaultMaxTokens) + framingTokens + minRoom; e.Window < least {
			return fmt.Errorf("summarize: a window of %d tokens is too small: a call needs over %d", e.Window, least)
		}
	}
	if client, ok := e.Client.(interface{ Validate() error }); ok {
		return client.Validate()
	}
	return nil
}

// fold sends each piece with the summary of those before. Whatever stops it, it
// returns the latest summary that covers a whole step, and all that was spent.
func (e engine) fold(ctx context.Context, request Request, pieces *packer) (summary contextmgr.Summary, err error) {
	ctx, cancel := within(ctx, e.MaxWait)
	defer cancel()
	deadline := time.Now().Add(e.MaxWait)
	var slowest time.Duration
	for call := 1; ; call++ {
		started := time.Now()
		last := call == e.MaxCalls || e.MaxWait > 0 && deadline.Sub(started) < 2*slowest
		if request.Prompt, err = pieces.next(last); err != nil {
			return summary, err
		}
		answer, err := e.ask(ctx, request, pieces.tok, &summary)
		if err == nil && isBare(answer, request.Prompt) {
			if last {
				return summary, errBare
			}
			call++
			last = call == e.MaxCalls
			answer, err = e.askAgain(ctx, request, answer, pieces.tok, &summary)
		}
		if err != nil {
			return summary, err
		}
		pieces.earlier = answer
		if summary.Steps = pieces.covered(); summary.Steps > 0 {
			summary.Text = pieces.earlier
		}
		if last || summary.Steps == len(pieces.steps) {
			return summary, nil
		}
		slowest = max(slowest, time.Since(started))
	}
}

// askAgain follows a bare answer. No list of words tells "Got it" from a terse summary in
// every language, so that stands only if the model repeats it.
func (e engine) askAgain(ctx context.Context, request Request, first string, tok contextmgr.Tokenizer, spent *contextmgr.Summary) (string, error) {
	again := request
	again.Prompt += "\nNow sum that up." // within framingTokens
	second, err := e.ask(ctx, again, tok, spent)
	const fewestLetters = 4
	tooShort := utf8.RuneCountInString(strings.Join(word.FindAllString(second, fewestLetters), "")) < fewestLetters
	if err == nil && isBare(second, request.Prompt) && (second != first || tooShort) {
		return "", errBare
	}
	return second, err
}

// ask makes one call, and adds its cost to spent.
func (e engine) ask(ctx context.Context, request Request, tok contextmgr.Tokenizer, spent *contextmgr.Summary) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", fmt.Errorf("summarize: %w", err)
	}
	ctx, cancel := within(ctx, cmp.Or(e.Timeout, defaultTimeout))
	defer cancel()
	response, err := e.Client.Complete(ctx, request)
	if err == nil {
		if response.InputTokens == 0 {
			response.InputTokens = tok.Count(request.System) + tok.Count(request.Prompt)
		}
		if response.OutputTokens == 0 {
			response.OutputTokens = tok.Count(response.Text)
		}
		// A client that reads a stream may return what it had when time ran out.
		err = ctx.Err()
	}
	spent.InputTokens += response.InputTokens
	spent.OutputTokens += response.OutputTokens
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
