package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/summarize"
)

// reasoningRoom is added to a summary's output limit for a model that thinks first.
const reasoningRoom = 4096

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

// upstreamModel is the model that a call is for, as a [summarize.Client].
type upstreamModel struct {
	call      *call
	tokenizer contextmgr.Tokenizer

	// overflow is set if a request overflowed, and sent is our count of it.
	overflow *provider.Overflow
	sent     int
}

func (m *upstreamModel) Complete(ctx context.Context, ask summarize.Request) (summarize.Response, error) {
	if m.call.name.Reasons() {
		ask.MaxTokens += m.roomToReason(ask)
	}
	reply, err := m.send(ctx, ask)
	response := summarize.Response{InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens}
	if room := m.roomToReason(ask); reply.Cut && reply.Message.Empty() && ask.MaxTokens < reasoningRoom && room > 0 {
		ask.MaxTokens += room
		reply, err = m.send(ctx, ask)
		response.InputTokens += reply.InputTokens
		response.OutputTokens += reply.OutputTokens
	}
	response.Text, response.Cut, response.Refused = reply.Message.Text(), reply.Cut, reply.Refused
	return response, err
}

func (m *upstreamModel) size(ask summarize.Request) int {
	return m.tokenizer.Count(ask.System) + m.tokenizer.Count(ask.Prompt)
}

// roomToReason is how much the output limit can grow within the model's limits.
func (m *upstreamModel) roomToReason(ask summarize.Request) int {
	const margin = 128
	learnt, _ := m.call.transport.limits.get(m.call.limitKey())
	room := reasoningRoom
	if window := least(learnt.Stated, m.call.model.Window); window > 0 {
		room = min(room, window-m.size(ask)*9/8-ask.MaxTokens-margin)
	}
	if most := m.call.model.MaxOutput; most > 0 {
		room = min(room, most-ask.MaxTokens)
	}
	return max(0, room)
}

func (m *upstreamModel) send(ctx context.Context, ask summarize.Request) (provider.Reply, error) {
	c := m.call
	req := withBody(ctx, c.original, c.request.SummaryBody(ask.System, ask.Prompt, ask.MaxTokens))
	req.URL = c.route.Provider.Unstreamed(req.URL)
	req.Header.Set(PurposeHeader, "summary")
	req.Header.Set("Accept", "application/json")
	dropIdempotencyKey(req.Header)
	resp, err := c.roundTrip(req)
	if err != nil {
		if ctx.Err() != nil {
			return provider.Reply{}, ctx.Err()
		}
		return provider.Reply{}, errors.New(redact(err.Error(), req))
	}
	defer resp.Body.Close()
	provider.Decompress(resp)
	body, err := provider.ReadBody(resp.Body, resp.ContentLength)
	if err != nil {
		return provider.Reply{}, err
	}
	if resp.StatusCode == http.StatusOK {
		if reply, err := provider.ParseReply(c.route.Provider, body); err == nil {
			reply.Cut = reply.Cut || c.route.Provider.Traits().HidesCut && reply.OutputTokens == ask.MaxTokens
			return reply, nil
		}
	}
	if overflow, ok := provider.ParseOverflow(resp.StatusCode, body); ok {
		c.learn(overflow, "")
		m.overflow, m.sent = &overflow, m.size(ask)
	}
	return provider.Reply{}, fmt.Errorf("the provider answered %d: %s", resp.StatusCode, redact(provider.ErrorMessage(body), req))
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
