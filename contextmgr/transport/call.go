package transport

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/winnow/winnow/internal/provider"
)

// call is one request of the client's, which may take several to the provider. It runs
// the loop; each of its parts owns the state of one decision.
type call struct {
	*clientRequest
	router  *router   // which conversation it belongs to; nil for none
	limits  *limits   // how big a request may be
	fitter  *fitter   // what is sent next
	retries *retrier  // whether it is sent again
	recalls *recaller // the rounds with the recall tool
	replies *recorder // what is kept of a reply
	meter   *meter    // what it all cost
}

func newCall(r *clientRequest, router *router) *call {
	c := &call{clientRequest: r, router: router, limits: &limits{clientRequest: r}, recalls: &recaller{clientRequest: r}}
	c.retries = &retrier{clientRequest: r, router: router, limits: c.limits}
	c.fitter = &fitter{clientRequest: r, router: router, limits: c.limits, retries: c.retries, recalls: c.recalls}
	c.fitter.tools = &deferrer{fitter: c.fitter}
	c.meter = &meter{fitter: c.fitter, started: time.Now()}
	c.replies = &recorder{fitter: c.fitter, meter: c.meter}
	return c
}

// manage runs the call, and reports on it once the reply has ended.
func (c *call) manage() (*http.Response, error) {
	resp, err := c.run()
	if refusal, ok := errors.AsType[*provider.Refusal](err); ok {
		c.meter.failure = refusal
		resp, err = refusal.Response(c.route.Provider, c.original), nil
	}
	switch {
	case err != nil:
		c.meter.finish(0, err)
	case c.streams(resp):
		resp.Body = &tap{body: resp.Body, ended: func(_ string, err error) { c.meter.finish(http.StatusOK, err) }}
	default:
		c.meter.finish(resp.StatusCode, nil)
	}
	return resp, err
}

// run goes round until there is a reply for the client. A stream goes on in streamEnded.
func (c *call) run() (*http.Response, error) {
	shown := "" // the recall rounds so far, as one clean reply
	for round := 1; ; round++ {
		resp, body, err := c.send()
		switch {
		case err != nil || resp.StatusCode != http.StatusOK:
			return resp, err
		case c.streams(resp):
			setStream(resp, c.clientStream(resp.Body))
			return resp, nil
		case round > 1 && !json.Valid(readOnly(body)):
			resp.Body.Close()
			return nil, badGateway("Winnow asked the provider again, and the reply could not be read.")
		case body == "":
			return resp, nil
		}
		next, err := c.replies.record(body, false)
		if err != nil {
			return nil, err
		}
		if next != askAgain {
			cleaner := c.cleaner(c.fitter.sent)
			shown = provider.Join(c.route.Provider, shown, cleaner.WithoutOwnCalls(cleaner.Clean(body)))
		}
		if next == done {
			if rounds := c.meter.earlierRounds(); rounds != "" {
				shown = provider.WithUsageNote(shown, earlierRoundsField, rounds)
			}
			setReply(resp, shown)
			return resp, nil
		}
	}
}

// send fits and sends the request, and again after each error that the retrier can cure.
// It also returns the body of the response, if it has read it.
func (c *call) send() (resp *http.Response, body string, err error) {
	for {
		req, err := c.prepare()
		if err != nil {
			_ = c.router.settle(false) // The first error says more.
			if errors.Is(err, errNothingElse) && resp != nil {
				return resp, body, nil
			}
			return nil, "", err
		}
		var read bool
		if resp, err = c.retries.send(req, c.fitter.sent); err == nil {
			body, read, err = c.read(resp)
		}
		unauthorised := err == nil && provider.Unauthorised(resp.StatusCode, body)
		if failure := c.router.settle(unauthorised); failure != nil && err == nil {
			resp.Body.Close()
			err = failure
		}
		if err != nil {
			return nil, "", err
		}
		if unauthorised || !read || !c.retries.cures(c.fitter.sent, resp.StatusCode, body) {
			return resp, body, nil
		}
	}
}

// prepare returns the next request to send, which is never one that was refused.
func (c *call) prepare() (*http.Request, error) {
	defer c.meter.addTime(time.Now())
	for {
		req, err := c.fitter.prepare()
		if err != nil || !c.retries.repeats(c.fitter.sent) {
			return req, err
		}
		if !c.retries.fallBack(c.fitter.sent) {
			return nil, errNothingElse
		}
	}
}

func badGateway(message string) error {
	return &provider.Refusal{Status: http.StatusBadGateway, Message: message}
}
