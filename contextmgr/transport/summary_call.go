package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/summarize"
)

const (
	// reasoningRoom is added to a summary's output limit for a model that thinks first.
	reasoningRoom = 4096

	// maxAmendments is how often a refused request for a summary is put another way.
	maxAmendments = 4
)

// summaryForm is how a model was last asked for a summary with success.
type summaryForm struct {
	provider.SummaryForm
	thinks bool
}

// upstreamModel is the model that a request is for, as a [summarize.Client].
type upstreamModel struct {
	*clientRequest
	tokenizer contextmgr.Tokenizer

	window int // after an overflow, the size to try next, by our count

	cacheRead, cacheWrite int // a Response has no place for them
}

// Complete asks again, in another form, for as long as the answer suggests one.
func (m *upstreamModel) Complete(ctx context.Context, ask summarize.Request) (response summarize.Response, err error) {
	p := m.route.Provider
	form := m.transport.summaryForms.get(m.modelKey())
	form.thinks = form.thinks || m.name.Reasons()
	canStream := m.wantsStream() && !m.route.Unreadable
	form.Stream = form.Stream && canStream
	room := m.roomToReason(ask)
	for amendments := 0; ; {
		limit := ask.MaxTokens
		if form.thinks {
			limit += room
		}
		draft := m.request.SummaryRequest(ask.System, ask.Prompt, limit, form.SummaryForm)
		status, body, err := m.post(ctx, draft.Body(), form.Stream)
		if err != nil {
			return response, err
		}
		if overflow, ok := m.overflowIn(status, body); ok {
			m.learn(overflow, "")
			m.window = sizeWithin(overflow, m.size(ask)) + ask.MaxTokens
			return response, m.failure(status, body)
		}
		reply, err := provider.ParseReply(p, body)
		if status != http.StatusOK || err != nil {
			other, amended := draft.Amend(body, canStream)
			if amendments++; !amended || amendments > maxAmendments || !provider.Invalid(status, body) {
				return response, m.failure(status, body)
			}
			form.SummaryForm = other
			m.retried("the provider refused it: " + redact(provider.ErrorKind(status, body), m.original))
			continue
		}
		m.cacheRead, m.cacheWrite = m.cacheRead+reply.CacheRead, m.cacheWrite+reply.CacheWrite
		response.InputTokens += reply.InputTokens
		response.OutputTokens += reply.OutputTokens
		cut := reply.Cut || p.Traits().HidesCut && draft.Limit() > 0 && reply.OutputTokens == draft.Limit()
		// Thinking takes too many forms to be told from the text, and some is never shown.
		if cut && !form.thinks && room > 0 && draft.Limit() > 0 {
			form.thinks = true
			m.retried("it was cut off, so the model gets room to think")
			continue
		}
		response.Text, response.Cut, response.Refused = reply.Message.Text(), cut, reply.Refused
		if !cut && !reply.Refused && !reply.EndedNormally() {
			return response, fmt.Errorf("the model did not finish: %.80q", reply.Stop)
		}
		m.transport.summaryForms.set(m.modelKey(), form)
		return response, nil
	}
}

// sizeWithin returns a size that should fit, once one that we counted as sent has overflowed.
func sizeWithin(overflow provider.Overflow, sent int) int {
	if counted := cmp.Or(overflow.InputTokens, sent); overflow.Limit > 0 && counted > overflow.Limit {
		return int(0.8 * float64(sent) * float64(overflow.Limit) / float64(counted))
	}
	return sent * 2 / 5 // Our count is too low, by how much we cannot tell.
}

func (m *upstreamModel) failure(status int, body string) error {
	return fmt.Errorf("the provider answered %d: %s", status, m.errorMessage(body))
}

// retried names no conversation, since a summary may outlive its call.
func (m *upstreamModel) retried(why string) {
	m.transport.report(contextmgr.Event{Kind: EventRetried, Detail: "a summary: " + why})
}

func (m *upstreamModel) size(ask summarize.Request) int {
	return m.tokenizer.Count(ask.System) + m.tokenizer.Count(ask.Prompt)
}

// roomToReason is how much the output limit can grow within the model's limits.
func (m *upstreamModel) roomToReason(ask summarize.Request) int {
	const margin = 128
	room := reasoningRoom
	if window := least(m.stated().Stated, m.model.Window); window > 0 {
		room = min(room, window-m.size(ask)*9/8-ask.MaxTokens-margin)
	}
	if most := m.model.MaxOutput; most > 0 {
		room = min(room, most-ask.MaxTokens)
	}
	return max(0, room)
}

func (m *upstreamModel) post(ctx context.Context, request []byte, stream bool) (status int, body string, err error) {
	req := withBody(ctx, m.original, request)
	if !stream {
		req.URL = m.route.Provider.Unstreamed(req.URL)
		req.Header.Set("Accept", "application/json")
	}
	req.Header.Set(PurposeHeader, "summary")
	dropIdempotencyKey(req.Header)
	resp, err := m.deliver(req, m.retried)
	if err != nil {
		return 0, "", cmp.Or(ctx.Err(), errors.New(redact(err.Error(), req)))
	}
	body, err = m.readWhole(resp, stream)
	return resp.StatusCode, body, err
}
