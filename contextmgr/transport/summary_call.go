package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/summarize"
)

const (
	// reasoningRoom is added to a summary's output limit for a model that thinks first.
	reasoningRoom = 4096

	// maxAmendments is how often a refused request for a summary is put another way.
	maxAmendments = 4
)

// summaryManner is how a model was last asked for a summary with success.
type summaryManner struct {
	provider.SummaryForm
	thinks bool
}

// upstreamModel is the model that a call is for, as a [summarize.Client].
type upstreamModel struct {
	call      *call
	tokenizer contextmgr.Tokenizer

	// overflow is set if a request overflowed, and sent is our count of it.
	overflow *provider.Overflow
	sent     int

	cacheUse Bill // a Response has no place for it
}

// Complete asks again, in another manner, for as long as the answer suggests one.
func (m *upstreamModel) Complete(ctx context.Context, ask summarize.Request) (response summarize.Response, err error) {
	c, p := m.call, m.call.route.Provider
	manner, _ := c.transport.summaryManners.get(c.limitKey())
	manner.thinks = manner.thinks || c.name.Reasons()
	canStream := (c.request.Stream || c.route.Stream) && !c.route.Unreadable
	manner.Stream = manner.Stream && canStream
	room := m.roomToReason(ask)
	for amendments := 0; ; {
		limit := ask.MaxTokens
		if manner.thinks {
			limit += room
		}
		draft := c.request.SummaryRequest(ask.System, ask.Prompt, limit, manner.SummaryForm)
		status, body, err := m.post(ctx, draft.Body(), manner.Stream)
		if err != nil {
			return response, err
		}
		if overflow, ok := c.overflowIn(status, body); ok {
			c.learn(overflow, "")
			m.overflow, m.sent = &overflow, m.size(ask)
			return response, m.failure(status, body)
		}
		reply, err := provider.ParseReply(p, body)
		if status != http.StatusOK || err != nil {
			form, amended := draft.Amend(body, canStream)
			if amendments++; !amended || amendments > maxAmendments || !provider.Invalid(status, body) {
				return response, m.failure(status, body)
			}
			manner.SummaryForm = form
			m.retried("the provider refused it: " + redact(provider.ErrorKind(status, body), c.original))
			continue
		}
		read, written := provider.CacheUse(p, body, reply.InputTokens)
		m.cacheUse.add(Bill{CacheRead: read, CacheWrite: written})
		response.InputTokens += reply.InputTokens
		response.OutputTokens += reply.OutputTokens
		cut := reply.Cut || p.Traits().HidesCut && draft.Limit() > 0 && reply.OutputTokens == draft.Limit()
		// Thinking takes too many forms to be told from the text, and some is never shown.
		if cut && !manner.thinks && room > 0 && draft.Limit() > 0 {
			manner.thinks = true
			m.retried("it was cut off, so the model gets room to think")
			continue
		}
		response.Text, response.Cut, response.Refused = reply.Message.Text(), cut, reply.Refused
		if !cut && !reply.Refused && !provider.EndedNormally(p, body) {
			return response, fmt.Errorf("the model did not finish: %.80q", p.StopReason(rawjson.Of(body)))
		}
		c.transport.summaryManners.set(c.limitKey(), manner)
		return response, nil
	}
}

func (m *upstreamModel) failure(status int, body string) error {
	return fmt.Errorf("the provider answered %d: %s", status, redact(provider.ErrorMessage(body), m.call.original))
}

// retried names no conversation, since a summary may outlive its call.
func (m *upstreamModel) retried(why string) {
	m.call.transport.report(contextmgr.Event{Kind: EventRetried, Detail: "a summary: " + why})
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

func (m *upstreamModel) post(ctx context.Context, request []byte, stream bool) (status int, body string, err error) {
	c := m.call
	req := withBody(ctx, c.original, request)
	if !stream {
		req.URL = c.route.Provider.Unstreamed(req.URL)
		req.Header.Set("Accept", "application/json")
	}
	req.Header.Set(PurposeHeader, "summary")
	dropIdempotencyKey(req.Header)
	resp, err := c.roundTrip(req, m.retried)
	if err != nil {
		return 0, "", cmp.Or(ctx.Err(), errors.New(redact(err.Error(), req)))
	}
	body, err = c.readWhole(resp, stream)
	return resp.StatusCode, body, err
}

// readWhole returns an answer in one piece, even if it came as a stream, and closes it.
func (c *call) readWhole(resp *http.Response, stream bool) (body string, err error) {
	defer resp.Body.Close()
	provider.Decompress(resp)
	if !c.holdsEvents(resp, stream) {
		return provider.ReadBody(resp.Body, resp.ContentLength)
	}
	events := provider.NewStream(resp.Body, provider.Cleaner{Request: c.request}, func(ending provider.Ending) (*provider.Sequel, error) {
		body = cmp.Or(ending.Failure, ending.Reply)
		return nil, io.EOF
	})
	if _, err = io.Copy(io.Discard, io.LimitReader(events, provider.MaxBody)); body == "" {
		return "", cmp.Or(err, errors.New("the stream broke off"))
	}
	return body, nil
}
