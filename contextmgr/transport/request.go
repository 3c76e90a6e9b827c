package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/clock"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/tokenizer"
)

// clientRequest is a request as it came, and the way to its provider. A summary in
// the background reads it, so it does not change once it has been fitted.
type clientRequest struct {
	transport *Transport
	ctx       context.Context
	next      func(*http.Request) (*http.Response, error)
	original  *http.Request
	route     provider.Route
	request   *provider.Request
	scope     string
	name      modelname.Name
	model     tokenizer.Model
	prices    contextmgr.Prices
	began     time.Time

	summaries summarySpending
}

func (t *Transport) newRequest(req *http.Request, next func(*http.Request) (*http.Response, error),
	route provider.Route, request *provider.Request) *clientRequest {
	// The name is stored, and must not keep the whole body alive.
	request.Model = strings.Clone(strings.ToValidUTF8(cmp.Or(route.Model, request.Model), "\uFFFD"))
	r := &clientRequest{
		transport: t, next: next, original: req, route: route, request: request,
		scope: t.scope(req, route.Provider.Traits().Name), name: modelname.Parse(request.Model),
		began: clock.Now(req.Context()),
	}
	r.ctx = context.WithValue(req.Context(), requestKey{}, r)
	var known bool
	r.model, known = tokenizer.Lookup(request.Model, t.cfg.Models...)
	r.prices = r.modelPrices()
	// A local model's template may demand it, even if Models gives its limits.
	request.Alternate = !known || r.name.Family == modelname.Unknown
	return r
}

// modelKey is for what is learnt of one account's model.
func (r *clientRequest) modelKey() string { return r.scope + "/" + r.request.Model }

func (r *clientRequest) wantsStream() bool { return r.request.Stream || r.route.Stream }

// streams reports whether the answer to the client's request holds events.
func (r *clientRequest) streams(resp *http.Response) bool {
	return r.holdsEvents(resp, r.wantsStream())
}

func (r *clientRequest) holdsEvents(resp *http.Response, asked bool) bool {
	if resp.StatusCode != http.StatusOK || resp.Header.Get("Content-Encoding") != "" {
		return false
	}
	label, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return r.route.Provider.Traits().Stream.Matches(label, asked)
}

// read returns a response's body, unless that is to be passed on as it comes. Either
// way, the response can still be read from its start.
func (r *clientRequest) read(resp *http.Response) (body string, read bool, err error) {
	if !provider.Decompress(resp) || r.streams(resp) || resp.StatusCode == http.StatusOK && r.route.Unreadable {
		return "", false, nil
	}
	body, err = provider.ReadBody(resp.Body, resp.ContentLength)
	if err == nil && len(body) > provider.MaxBody {
		resp.Body = rejoin(body, resp.Body)
		return "", false, nil
	}
	resp.Body.Close()
	if err != nil {
		return "", false, fmt.Errorf("transport: reading the reply: %w", err)
	}
	resp.Body = io.NopCloser(strings.NewReader(body))
	return body, true, nil
}

// readWhole returns an answer in one piece, even if it came as a stream, and closes it.
func (r *clientRequest) readWhole(resp *http.Response, stream bool) (body string, err error) {
	defer resp.Body.Close()
	provider.Decompress(resp)
	if !r.holdsEvents(resp, stream) {
		return provider.ReadBody(resp.Body, resp.ContentLength)
	}
	events := provider.NewStream(resp.Body, provider.Cleaner{Request: r.request}, func(ending provider.Ending) (*provider.Sequel, error) {
		body = cmp.Or(ending.Failure, ending.Reply)
		return nil, io.EOF
	})
	if _, err = io.Copy(io.Discard, io.LimitReader(events, provider.MaxBody)); body == "" {
		return "", cmp.Or(err, errors.New("the stream broke off"))
	}
	return body, nil
}

func (r *clientRequest) errorMessage(body string) string {
	return redact(provider.ErrorMessage(body), r.original)
}
