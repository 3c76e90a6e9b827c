package transport

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/summarize"
)

// callKey gives the summariser the request that it works for. The credentials
// travel in the context, so that no conversation ever holds them.
type callKey struct{}

// summarizer is the default Compressor.
type summarizer struct{ client summarize.Client }

func (s summarizer) Compress(ctx context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
	if s.client != nil {
		return (&summarize.OldestHalf{Client: s.client}).Compress(ctx, span)
	}
	c, ok := ctx.Value(callKey{}).(*call)
	if !ok {
		return contextmgr.Summary{}, errors.New("transport: with no Summarizer, only a request can start a summary")
	}
	var spent contextmgr.Summary
	for attempt := 0; ; attempt++ {
		model := &upstreamModel{call: c, tokenizer: span.Tokenizer}
		summary, err := (&summarize.OldestHalf{Client: model}).Compress(ctx, span)
		summary.InputTokens += spent.InputTokens
		summary.OutputTokens += spent.OutputTokens
		if spent = summary; model.overflow == nil || attempt == maxOverflows {
			return summary, err
		}
		span = narrowed(span, *model.overflow, model.sent)
	}
}

// narrowed returns the span to try once a request that we counted as sent has
// overflowed.
func narrowed(span contextmgr.Span, overflow provider.Overflow, sent int) contextmgr.Span {
	const margin, unexplained = 1.1, 2.5
	ratio := margin * float64(overflow.InputTokens) / float64(max(1, sent))
	limit := cmp.Or(overflow.Limit, sent)
	if span.Budget = min(span.Budget, limit); ratio == 0 && sent <= limit {
		ratio = unexplained
	}
	if own := span.Tokenizer; ratio > 1 {
		span.Tokenizer = contextmgr.TokenizerFunc(func(text string) int { return int(math.Ceil(ratio * float64(own.Count(text)))) })
	}
	return span
}
