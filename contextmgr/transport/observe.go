package transport

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/summarize"
)

// watch sends the client's request and returns the reply, both untouched. All
// else waits until the reply has ended.
func (c *call) watch() (*http.Response, error) {
	resp, err := c.next(c.original)
	if c.router == nil && c.transport.cfg.OnRequest == nil {
		return resp, err
	}
	if err != nil {
		c.meter.finish(0, err)
		return nil, err
	}
	seen := http.Response{StatusCode: resp.StatusCode, Header: resp.Header.Clone()}
	resp.Body = &tap{body: resp.Body, keeps: true, ended: func(kept string, err error) {
		seen.Body = io.NopCloser(strings.NewReader(kept))
		c.study(&seen)
		c.meter.finish(seen.StatusCode, err)
	}}
	return resp, nil
}

// study works out what a copy of the reply shows. Nothing in it can fail the request.
func (c *call) study(resp *http.Response) {
	defer func() {
		if cause := recover(); cause != nil {
			c.unobserved(fmt.Errorf("panic: %v", cause))
		}
	}()
	began := time.Now()
	body, _ := c.readWhole(resp, c.wantsStream()) // A reply that broke off has no usage.
	if c.router != nil && !provider.Unauthorised(resp.StatusCode, body) {
		// A client may hang up as soon as it has its reply.
		c.ctx, c.original = context.WithoutCancel(c.ctx), c.original.WithContext(context.WithoutCancel(c.original.Context()))
		if overflow, ok := c.overflowIn(resp.StatusCode, body); ok {
			c.learn(overflow, c.router.at.key)
		}
		if _, err := c.prepare(); cmp.Or(c.router.settle(false), err) != nil {
			c.unobserved(err)
		}
	}
	if resp.StatusCode == http.StatusOK {
		if err := c.judge(body); err != nil {
			c.unobserved(err)
		}
	}
	c.meter.added = time.Since(began)
}

func (c *call) unobserved(err error) {
	c.transport.report(contextmgr.Event{Kind: EventPassedThrough, Detail: "the request could not be observed", Err: err})
}

// judge holds the real reply against the view that would have been sent.
func (c *call) judge(body string) error {
	reply, _ := c.meter.note(body)
	if !c.fitter.sent.managed || c.meter.useless {
		return nil
	}
	return c.transport.channels.Update(c.ctx, c.router.at.key, func(conv *engine.Conversation) error {
		c.meter.charge(conv, true)
		// A server that cuts a prompt counts only what is left of it.
		if reply.InputTokens > 0 && !c.request.HiddenSize && !c.request.Resumes && !c.cutsSilently() {
			conv.Calibrate(c.fitter.sent.view.Stamp, c.meter.saving.After.Input)
		}
		c.meter.misses = findMisses(reply.Message, c.fitter.sent.view, c.request.Root.Get("tools").Raw(), (*contextmgr.Conversation)(conv).Archive())
		conv.UpdateTransport(func(t *history.Transport) { t.Misses += len(c.meter.misses) })
		for _, miss := range c.meter.misses {
			c.transport.report(contextmgr.Event{Kind: EventMissed, Channel: c.router.at.key, Messages: []contextmgr.ID{miss.Message}, Detail: miss.Text})
		}
		return nil
	})
}

// standIn takes the summariser's place when no model may be called. What it
// writes has a likely size, and says nothing.
type standIn struct{ tokenizer contextmgr.Tokenizer }

func (s standIn) Complete(_ context.Context, ask summarize.Request) (summarize.Response, error) {
	const line, shareOfLimit = markup.StandIn + " ", 4
	text := strings.Repeat(line, max(1, ask.MaxTokens/shareOfLimit/max(1, s.tokenizer.Count(line))))
	return summarize.Response{
		Text: text, InputTokens: s.tokenizer.Count(ask.System) + s.tokenizer.Count(ask.Prompt), OutputTokens: s.tokenizer.Count(text),
	}, nil
}
