package transport

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/summarize"
)

// requestKey gives the summariser the request that it works for. The credentials
// travel in the context, so that no conversation ever holds them.
type requestKey struct{}

const (
	// callsPerSummary bounds one summary, and summariesPerRequest those of a request
	// that is fitted more than once. Later requests catch up.
	callsPerSummary, summariesPerRequest = 6, 3

	usualSummaryWait = 2 * time.Minute
)

// summarySpending is what a request has spent on summaries. One in the background
// may add to it at any time.
type summarySpending struct{ started, waited atomic.Int64 }

// summarizer is the default Compressor, of the conversation with that key.
type summarizer struct {
	transport *Transport
	key       string
}

func (summarizer) ReadsInPieces() bool { return true }

// Compress keeps a summary within what the request has left. A client that leaves
// takes the work with it, so its next try gets half as long as it waited.
func (s summarizer) Compress(ctx context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
	t := s.transport
	from, _ := ctx.Value(requestKey{}).(*clientRequest)
	if from == nil && t.cfg.Summarizer == nil {
		return contextmgr.Summary{}, errors.New("transport: with no Summarizer, only a request can start a summary")
	}
	spent := new(summarySpending)
	if from != nil {
		spent = &from.summaries
	}
	wait := cmp.Or(t.cfg.SummaryTimeout, usualSummaryWait)
	if wait < 0 {
		wait = math.MaxInt64
	}
	if wait -= time.Duration(spent.waited.Load()); wait <= 0 || spent.started.Add(1) > summariesPerRequest {
		return contextmgr.Summary{}, errors.New("transport: the request has spent enough on summaries")
	}
	if left := t.leftAfter.get(s.key); left > 0 {
		wait = min(wait, left/2)
	}
	began := time.Now()
	summary, err := s.write(ctx, from, span, wait)
	waited := time.Since(began)
	spent.waited.Add(int64(waited))
	if ctx.Err() == nil {
		waited = 0
	}
	t.leftAfter.set(s.key, waited)
	return summary, err
}

// write tries smaller pieces if the request's own model finds one too long.
func (s summarizer) write(ctx context.Context, from *clientRequest, span contextmgr.Span, wait time.Duration) (contextmgr.Summary, error) {
	cfg, began := &s.transport.cfg, time.Now()
	model := &upstreamModel{clientRequest: from, tokenizer: span.Tokenizer}
	settings := summarize.OldestHalf{
		Client: cfg.Summarizer, Prompt: cfg.SummaryPrompt, MaxTokens: cfg.SummaryTokens, Timeout: cfg.SummaryTimeout, MaxCalls: callsPerSummary,
	}
	if cfg.Observe {
		settings.Client = standIn{span.Tokenizer}
	} else if settings.Client == nil {
		settings.Client = model
	}
	var compressor contextmgr.Compressor = &settings
	callsTools := func(messages []contextmgr.Message) bool { return hasPart(isCall, messages...) }
	if slices.ContainsFunc(span.Steps, callsTools) || from != nil && callsTools(from.request.Messages) {
		compressor = (*summarize.WorkingNotes)(&settings)
	}
	var spent contextmgr.Summary
	for attempt := 0; ; attempt++ {
		settings.MaxWait = max(1, wait-time.Since(began))
		summary, err := compressor.Compress(ctx, span)
		summary.InputTokens += spent.InputTokens
		summary.OutputTokens += spent.OutputTokens
		summary.CacheRead, summary.CacheWrite = model.cacheRead, model.cacheWrite
		if spent = summary; err == nil || model.window == 0 || attempt == maxOverflows {
			return summary, err
		}
		span.Budget, model.window = model.window, 0
	}
}
