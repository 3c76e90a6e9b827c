package transport

import (
	"bytes"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
)

// Every decision to send a request again is made in this file.

const (
	// maxOverflows is how often a request is fitted again after an overflow.
	maxOverflows = 2

	// maxUncut is for a server that is asked to refuse what it would cut. It is high
	// because such a refusal costs next to nothing, and may name no size.
	maxUncut = 10
)

// fallback is how much is left out of a request after the provider has refused it. Only
// a success shows that the fault was ours, so only a success changes how later requests
// start. Its numbers are stored.
type fallback int

const (
	noFallback fallback = iota

	// withoutMarkup leaves out the instructions, the tags, recalled text, and the recall
	// tool with its calls and results.
	withoutMarkup

	// withoutWinnow sends the client's own bytes, or if they do not fit, leaves out the notes.
	withoutWinnow
)

// errNothingElse says that no request is left to try, so the last answer stands. The
// client gets it only if that answer was not meant for it, as after a recall.
var errNothingElse error = &provider.Refusal{
	Status: http.StatusBadRequest, Message: "Winnow had to ask the provider again, and the request was too large to send.", Overflow: true,
}

// retrier holds what a call's attempts have shown, and so how the next must differ.
type retrier struct {
	*clientRequest
	router *router
	limits *limits

	attempts      int
	uncutRefusals int
	askedAgain    bool
	stripThinking bool
	fallback      fallback
	refused       []byte // the latest body that was found invalid
}

// cures reports whether body is a failure that the next attempt may avoid.
func (r *retrier) cures(sent attempt, status int, body string) bool {
	stated, overflowed := r.overflowIn(status, body)
	_, inTokens := provider.ParseOverflow(status, body)
	invalid, uncut := provider.Invalid(status, body), r.asksUncut(sent) && status != http.StatusOK
	switch {
	case uncut && inTokens:
		r.learn(stated, r.router.at.key)
		r.limits.guess = r.limits.guessAfter(stated, sent.view.Tokens, r.uncutRefusals)
		r.uncutRefusals++
		return r.retry("the request overflowed")
	case uncut && invalid && strings.Contains(body, r.route.Provider.Traits().CutSwitch):
		r.uncutRefusals = maxUncut
		return r.retry("the server does not know how to refuse a long prompt")
	case overflowed:
		r.learn(stated, r.router.at.key)
		if r.limits.overflows++; r.limits.overflows > maxOverflows {
			return false
		}
		r.limits.overflow, r.limits.tooBulky = &stated, !inTokens && provider.TooBulky(status, body)
		return r.retry("the request overflowed")
	case !invalid || !sent.managed:
		return false
	case !sent.own && !r.stripThinking && provider.BlamesReasoning(body, sent.askedToDrop):
		r.stripThinking = true
		return r.retry("thinking from before an edit was refused")
	case string(sent.body) != r.request.Body && r.fallBack(sent):
		return r.retry("the provider refused the request as Winnow changed it: " + redact(provider.ErrorKind(status, body), r.original))
	}
	return false
}

// mayAskAgain is for a reply that held only suggestions. Answered says that the client has had some of it.
func (r *retrier) mayAskAgain(sent attempt, answered bool) bool {
	return !r.askedAgain && !sent.untouched && !answered
}

func (r *retrier) askAgain() { r.askedAgain = r.retry("the reply held only prune suggestions") }

// fallBack has the next attempt leave out more than one that was refused, if it can.
func (r *retrier) fallBack(refused attempt) bool {
	if refused.fallback == withoutWinnow {
		return false
	}
	r.fallback, r.refused = refused.fallback+1, refused.body
	return true
}

// repeats reports whether an attempt is the one that was refused.
func (r *retrier) repeats(next attempt) bool {
	return r.refused != nil && bytes.Equal(next.body, r.refused)
}

func (r *retrier) retry(why string) bool {
	r.router.report(contextmgr.Event{Kind: EventRetried, Detail: why})
	return true
}

// asksUncut reports whether a server that cuts long prompts is asked to refuse instead.
// The client's own request is left to be cut as it would be without Winnow.
func (r *retrier) asksUncut(a attempt) bool {
	return r.cutsSilently() && a.managed && !a.own && r.uncutRefusals < maxUncut
}

func (r *retrier) send(req *http.Request, a attempt) (*http.Response, error) {
	if r.attempts++; r.attempts > 1 {
		dropIdempotencyKey(req.Header)
	}
	if r.asksUncut(a) {
		setBody(req, r.request.Uncut(a.body)...)
	}
	return r.deliver(req, func(why string) { r.retry(why) })
}

// reportFallback tells the caller what the provider has just accepted.
func (r *retrier) reportFallback(sent attempt) {
	detail := "the provider took the request without Winnow's instructions, tags and notes"
	switch {
	case r.fallback == noFallback:
		return
	case sent.own:
		detail = "the provider took the request only as the client wrote it"
	case sent.fallback == withoutMarkup:
		detail = "the provider took the request without Winnow's instructions and tags"
	}
	r.router.report(contextmgr.Event{Kind: EventFellBack, Detail: detail})
}

// deliver sends req once more, and says so, if a kept connection turns out to be
// closed. Some servers close one after each stream without warning, and net/http
// does not send a POST again. A connection that lasts a while after the request
// was not closed already: the server has the request, and may be acting on it.
func (r *clientRequest) deliver(req *http.Request, retried func(why string)) (*http.Response, error) {
	const noticedWithin = time.Second
	var reused atomic.Bool
	var written atomic.Pointer[time.Time]
	resp, err := r.next(req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn:              func(conn httptrace.GotConnInfo) { reused.Store(conn.Reused) },
		WroteRequest:         func(httptrace.WroteRequestInfo) { written.Store(new(time.Now())) },
		GotFirstResponseByte: func() { reused.Store(false) },
	})))
	netErr, ok := errors.AsType[net.Error](err)
	if err == nil || !reused.Load() || ok && netErr.Timeout() || req.Context().Err() != nil {
		return resp, err
	}
	if at := written.Load(); at != nil && time.Since(*at) > noticedWithin {
		return resp, err
	}
	retried("a kept connection closed with no answer; the provider may have read the request twice")
	req.Body, _ = req.GetBody()
	return r.next(req)
}
