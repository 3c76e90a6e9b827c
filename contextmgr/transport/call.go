package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/clock"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/tokenizer"
)

// maxOverflows is how often a request is fitted again after an overflow.
const maxOverflows = 2

// call is one request of the client's, which may take several to the provider.
type call struct {
	// A summary in the background reads these, so they never change.
	transport *Transport
	next      func(*http.Request) (*http.Response, error)
	original  *http.Request
	route     provider.Route
	request   *provider.Request
	scope     string
	name      modelname.Name
	model     tokenizer.Model
	began     time.Time

	summarySpending summarySpending

	ctx     context.Context
	locator *locator // nil if the request belongs to no conversation

	sent  sending
	meter meter
	cold  bool // the provider's cache has expired

	recall recalling

	// What the attempts so far have shown.
	attempts      int
	overflows     int
	overflow      *provider.Overflow // of the last attempt, until the next is fitted
	guess         int                // an input limit to try, where the provider named none
	tooBulky      bool               // the guess is about bytes or attachments, and says nothing of tokens
	fallback      fallback
	askedAgain    bool
	stripThinking bool
}

func (t *Transport) newCall(req *http.Request, next func(*http.Request) (*http.Response, error),
	route provider.Route, request *provider.Request) *call {
	request.Model = cmp.Or(route.Model, request.Model)
	c := &call{
		transport: t, next: next, original: req, route: route, request: request,
		scope: t.scope(req, route.Provider.Traits().Name), name: modelname.Parse(request.Model),
		began: clock.Now(req.Context()),
	}
	c.ctx = context.WithValue(req.Context(), callKey{}, c)
	var known bool
	c.model, known = tokenizer.Lookup(request.Model, t.cfg.Models...)
	// A local model's template may demand it, even if Models gives its limits.
	request.Alternate = !known || c.name.Family == modelname.Unknown
	c.meter.began = time.Now()
	return c
}

// manage runs the call, and reports on it once the reply has ended.
func (c *call) manage() (*http.Response, error) {
	resp, err := c.run()
	switch {
	case c.transport.cfg.OnRequest == nil:
	case err != nil:
		c.finish(0, err)
	case c.streams(resp):
		resp.Body = &tap{body: resp.Body, ended: func(_ string, err error) { c.finish(http.StatusOK, err) }}
	default:
		c.finish(resp.StatusCode, nil)
	}
	return resp, err
}

func (c *call) run() (*http.Response, error) {
	for {
		resp, body, err := c.send()
		switch {
		case err != nil:
			return c.fail(err)
		case c.streams(resp):
			resp.Body, resp.ContentLength = c.clientStream(resp.Body), -1
			resp.Header.Del("Content-Length")
			return resp, nil
		case resp.StatusCode != http.StatusOK || body == "":
			return resp, nil
		}
		rounds := c.recall.rounds
		again, err := c.record(body, false)
		if err != nil {
			return c.fail(err)
		}
		if !again {
			setReply(resp, c.withEarlierRounds(c.forClient(body)))
			return resp, nil
		}
		if c.recall.rounds > rounds {
			c.recall.shown = c.forClient(body)
		}
	}
}

// fail gives a refusal the provider's form.
func (c *call) fail(err error) (*http.Response, error) {
	refusal, ok := errors.AsType[*provider.Refusal](err)
	if !ok {
		return nil, err
	}
	c.meter.failure = refusal
	return refusal.Response(c.route.Provider, c.original), nil
}

// send fits and sends the request, and again after each error that it can cure.
// It also returns the body of the response, if it has read it.
func (c *call) send() (resp *http.Response, body string, err error) {
	for {
		req, err := c.prepare()
		if err != nil {
			_ = c.settle(false) // The first error says more.
		}
		if errors.Is(err, errNothingElse) && resp != nil {
			return resp, body, nil
		}
		if err != nil {
			return nil, "", err
		}
		var read bool
		resp, body, read, err = c.attempt(req)
		unauthorised := err == nil && provider.Unauthorised(resp.StatusCode, body)
		if failure := c.settle(unauthorised); failure != nil && err == nil {
			resp.Body.Close()
			return nil, "", failure
		}
		if unauthorised || !read || !c.cures(resp.StatusCode, body) {
			return resp, body, err
		}
	}
}

// attempt sends one request. It reads the response, unless that is to be passed on
// as it comes.
func (c *call) attempt(req *http.Request) (resp *http.Response, body string, read bool, err error) {
	if c.attempts++; c.attempts > 1 {
		dropIdempotencyKey(req.Header)
	}
	resp, err = c.roundTrip(req, func(why string) { c.retry(why) })
	if err != nil {
		return nil, "", false, err
	}
	if !provider.Decompress(resp) || c.streams(resp) || resp.StatusCode == http.StatusOK && c.route.Unreadable {
		return resp, "", false, nil
	}
	body, err = provider.ReadBody(resp.Body, resp.ContentLength)
	if err == nil && len(body) > provider.MaxBody {
		resp.Body = rejoin(body, resp.Body)
		return resp, "", false, nil
	}
	resp.Body.Close()
	if err != nil {
		return nil, "", false, fmt.Errorf("transport: reading the reply: %w", err)
	}
	resp.Body = io.NopCloser(strings.NewReader(body))
	return resp, body, true, nil
}

// streams reports whether the answer to the client's request holds events.
func (c *call) streams(resp *http.Response) bool {
	return c.holdsEvents(resp, c.request.Stream || c.route.Stream)
}

func (c *call) holdsEvents(resp *http.Response, asked bool) bool {
	if resp.StatusCode != http.StatusOK || resp.Header.Get("Content-Encoding") != "" {
		return false
	}
	label, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return c.route.Provider.Traits().Stream.Matches(label, asked)
}

func setReply(resp *http.Response, body string) {
	resp.Body, resp.ContentLength, resp.TransferEncoding = io.NopCloser(strings.NewReader(body)), int64(len(body)), nil
	if resp.Header != nil {
		resp.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
}

// cures reports whether body is a failure that the next attempt may avoid.
func (c *call) cures(status int, body string) bool {
	if overflow, ok := c.overflowIn(status, body); ok {
		c.learn(overflow, c.locator.at.key)
		if c.overflows++; c.overflows > maxOverflows {
			return false
		}
		_, inTokens := provider.ParseOverflow(status, body)
		c.overflow, c.tooBulky = &overflow, !inTokens && provider.TooBulky(status, body)
		return c.retry("the request overflowed")
	}
	if !provider.Invalid(status, body) {
		return false
	}
	if c.sent.managed && !c.sent.own && !c.stripThinking && c.route.Provider.BlamesReasoning(body, c.sent.askedToDrop) {
		c.stripThinking = true
		return c.retry("thinking from before an edit was refused")
	}
	return c.fallBack(status, body)
}

func (c *call) retry(why string) bool {
	c.report(contextmgr.Event{Kind: EventRetried, Detail: why})
	return true
}

func (c *call) report(event contextmgr.Event) {
	event.Channel = c.locator.at.key
	c.transport.report(event)
}
