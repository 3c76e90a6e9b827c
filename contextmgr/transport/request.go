package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/clock"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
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
	scope     string // see [Transport.scope]
	id        string // the name of its conversation, if any
	name      modelname.Name
	model     tokenizer.Model
	prices    contextmgr.Prices
	began     time.Time

	summaries summarySpending
}

// historyPaths also take a whole history, to count or compact it. Each is given with
// the ending that the path for a reply has in its place.
var historyPaths = [...][2]string{
	{"/count_tokens", ""}, {"/input_tokens", ""}, {"/compact", ""}, {":countTokens", ":generateContent"}, {"/count-tokens", "/converse"},
}

// routeOf returns no Provider for a request that holds no history.
func routeOf(req *http.Request) (route provider.Route, forReply bool) {
	if req.Method != http.MethodPost || req.Body == nil {
		return route, false
	}
	address := *req.URL
	for _, path := range historyPaths {
		if start, ok := strings.CutSuffix(req.URL.Path, path[0]); ok {
			address.Path, address.RawPath = start+path[1], ""
		}
	}
	if known, ok := apis.Route(&address); ok {
		route = known
	}
	return route, address.Path == req.URL.Path
}

// readRequest returns as much as it can read, and why that cannot be fitted, if so.
// Unless there is an error, req can still be sent.
func readRequest(req *http.Request, p provider.Provider) (request *provider.Request, unfit, err error) {
	unread := &provider.Request{Provider: p}
	if strings.HasPrefix(req.Header.Get("Authorization"), "AWS4-") {
		return unread, errors.New("the body is signed; sign it in Config.Base, or after Middleware"), nil
	}
	body, err := provider.ReadBody(req.Body, req.ContentLength)
	if err == nil && len(body) > provider.MaxBody {
		req.Body = rejoin(body, req.Body)
		return unread, fmt.Errorf("the body is over %d MB", provider.MaxBody>>20), nil
	}
	req.Body.Close()
	if err = cmp.Or(err, req.Context().Err()); err != nil {
		return nil, nil, fmt.Errorf("transport: reading the request: %w", err)
	}
	setBody(req, readOnly(body))
	switch request, err = provider.ParseRequest(p, body); {
	case err != nil:
		return unread, fmt.Errorf("the body cannot be read: %w", err), nil
	case request.Partial:
		unfit = errors.New("the provider holds the history")
	case !slices.ContainsFunc(request.Messages, followsPrompt):
		unfit = errors.New("the request has no messages")
	}
	return request, unfit, nil
}

func (t *Transport) newRequest(req *http.Request, next func(*http.Request) (*http.Response, error),
	id string, route provider.Route, request *provider.Request) *clientRequest {
	// The name is stored, and must not keep the whole body alive.
	request.Model = strings.Clone(strings.ToValidUTF8(cmp.Or(route.Model, request.Model), "\uFFFD"))
	r := &clientRequest{
		transport: t, next: next, original: req, id: id, route: route, request: request,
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

// providerShortens reports whether the provider is asked to clear or compact the history itself.
func (r *clientRequest) providerShortens() bool {
	asked := r.request.Field("context_management").Raw()
	return strings.Contains(asked, "clear_tool_uses") || strings.Contains(asked, "compact")
}

func followsPrompt(m contextmgr.Message) bool { return !content.Instructs(m) }

func isReply(m contextmgr.Message) bool { return m.Role == contextmgr.RoleAssistant }

func isCall(p contextmgr.Part) bool { return p.Kind == contextmgr.PartToolCall }

func hasPart(match func(contextmgr.Part) bool, messages ...contextmgr.Message) bool {
	return slices.ContainsFunc(messages, func(m contextmgr.Message) bool { return slices.ContainsFunc(m.Parts, match) })
}
