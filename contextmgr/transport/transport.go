package transport

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/prune"
	"github.com/winnow/winnow/tokenizer"
)

// noBudget stands in a conversation's Config when only the model sets a limit.
const noBudget = 1_000_000_000

// Transport is an [http.RoundTripper] that manages the conversations that pass
// through it. It is safe for concurrent use.
type Transport struct {
	cfg      Config
	channels *engine.Channels
	spare    *engine.Channels // in memory, for Config.FailOpen
	stored   *engine.Channels // the Store's, when observing: only to erase from
	forks    forkIndex

	// chainEnds leads from the ID of a reply that ended in a recall to that of the answer.
	chainEnds recent[string]

	// What has been learnt, by account and model.
	limits       recent[history.Limit]
	summaryForms recent[summaryForm]

	// leftAfter is how long a conversation's client waited for a summary, if it then left.
	leftAfter recent[time.Duration]

	// failedErasures holds the key for which each failed Erase was meant, without the
	// account if none was given.
	failedErasures sync.Map
}

// New returns a Transport.
func New(cfg Config) (*Transport, error) {
	if cfg.Budget < 0 {
		return nil, fmt.Errorf("transport: Budget cannot be negative, got %d", cfg.Budget)
	}
	if cfg.SummaryTokens < 0 {
		return nil, fmt.Errorf("transport: SummaryTokens cannot be negative, got %d", cfg.SummaryTokens)
	}
	if err := checkBudgets(cfg); err != nil {
		return nil, err
	}
	for _, model := range cfg.Models {
		extras := cost.Prices{Input: model.Surcharge.Input, Output: model.Surcharge.Output, CacheWrite: model.LongCacheWrite}
		_, err := contextmgr.New(contextmgr.Config{Budget: noBudget, Prices: model.Prices})
		if err = cmp.Or(err, extras.Validate()); err != nil {
			return nil, fmt.Errorf("transport: the model %q: %w", model.Name, err)
		}
	}
	if cfg.Base == nil {
		cfg.Base = http.DefaultTransport
	}
	cfg.Models, cfg.ModelBudgets = slices.Clone(cfg.Models), maps.Clone(cfg.ModelBudgets)
	t := &Transport{cfg: cfg}
	channels := contextmgr.ChannelsConfig{Config: t.conversationConfig, Store: cfg.Store, MaxLive: cfg.MaxLive, MaxBytes: cfg.MaxBytes}
	var err error
	if t.channels, err = newChannels(channels); err == nil && cfg.Store != nil && (cfg.FailOpen || cfg.Observe) {
		channels.Store = nil
		t.spare, err = newChannels(channels)
	}
	if cfg.Observe && cfg.Store != nil {
		// A managed run must never find a summary that no model wrote.
		t.stored, t.channels, t.spare, t.cfg.Store = t.channels, t.spare, nil, nil
	}
	if err != nil {
		return nil, err
	}
	t.channels.Observing, t.channels.TokenizerOf = cfg.Observe, t.tokenizerOf
	return t, nil
}

// tokenizerOf counts as [fitter.history] did for a conversation's last request.
func (t *Transport) tokenizerOf(last history.Transport, own config.Tokenizer) config.Tokenizer {
	if _, frames := own.(messageCounter); frames {
		return own
	}
	api, err := apis.Named(last.API)
	if err != nil {
		api = apis.All()[0] // Earlier releases did not store it, and the model matters far more.
	}
	model, _ := tokenizer.Lookup(last.Model, t.cfg.Models...)
	request := provider.Request{Provider: api, Model: last.Model, MediaDetail: last.MediaDetail}
	return request.Estimate(cmp.Or[contextmgr.Tokenizer](own, model.Tokenizer)).Tokenizer
}

func newChannels(cfg contextmgr.ChannelsConfig) (*engine.Channels, error) {
	channels, err := contextmgr.NewChannels(cfg)
	return (*engine.Channels)(channels), err
}

func (t *Transport) conversationConfig(key string) contextmgr.Config {
	cfg := contextmgr.Config{
		Budget:        t.largestBudget(),
		Pruner:        &prune.Suggested{},
		Compressor:    summarizer{t, key},
		HoldSummaries: true,
		AutoRecall:    true,
		HoldPrunes:    true,
		OnEvent:       t.cfg.OnEvent,
	}
	if t.cfg.Configure != nil {
		t.cfg.Configure(key, &cfg)
	}
	if cfg.Compressor != nil && t.cfg.Observe {
		cfg.Compressor = summarizer{t, key}
	}
	if cfg.Compressor != nil {
		cfg.Compressor = marking{cfg.Compressor}
	}
	return cfg
}

// Client returns an HTTP client that uses t.
func (t *Transport) Client() *http.Client { return &http.Client{Transport: t} }

// Channels returns the conversations, to inspect, delete or close. A key is a
// hash of the account and the upstream, followed by "/" and the ID that the
// caller gave, or else by "~" and a hash of how the history starts. To go by
// that ID, see [Transport.Keys] and [Transport.Delete].
func (t *Transport) Channels() *contextmgr.Channels { return (*contextmgr.Channels)(t.channels) }

// RoundTrip fits the request, sends it and cleans the reply. A request that
// cannot fit is answered with the provider's own form of 400.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	return t.Middleware(req, t.cfg.Base.RoundTrip)
}

// Middleware is RoundTrip with next in place of Base, for option.WithMiddleware
// in the OpenAI and Anthropic SDKs. Use it where a later step signs the body, as
// for Bedrock.
func (t *Transport) Middleware(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	id, _ := req.Context().Value(conversationKey{}).(string)
	id = cmp.Or(id, req.Header.Get(ConversationHeader))
	out := req.Clone(req.Context())
	out.Header.Del(ConversationHeader)
	if req.Context().Value(summaryKey{}) != nil && out.Header != nil {
		out.Header.Set(PurposeHeader, "summary")
	}
	forSummary := req.Context().Value(summaryKey{}) != nil || req.Header.Get(PurposeHeader) != ""
	route, ok := apis.Route(req.URL)
	forReply := ok && req.Method == http.MethodPost && req.Body != nil
	request := &provider.Request{Provider: route.Provider}
	passThrough := func(why string, err error) (*http.Response, error) {
		if req.Body != nil && !forSummary && !request.Partial && t.mayHoldErased(req, id) {
			out.Body.Close()
			return nil, fmt.Errorf("%w: %s", errErased, why)
		}
		t.report(contextmgr.Event{Kind: EventPassedThrough, Detail: why, Err: err})
		if !forReply || forSummary || t.cfg.OnRequest == nil {
			return next(out)
		}
		return newCall(t.newRequest(out, next, route, request), nil).watch()
	}

	switch {
	case !forReply:
		return passThrough("not a request for a reply: "+req.Method+" "+req.URL.Path, nil)
	case forSummary:
		return passThrough("a summariser's request", nil)
	case strings.HasPrefix(req.Header.Get("Authorization"), "AWS4-"):
		return passThrough("the body is signed; sign it in Config.Base, or after Middleware", nil)
	}
	body, err := provider.ReadBody(req.Body, req.ContentLength)
	if err != nil {
		req.Body.Close()
		return nil, fmt.Errorf("transport: reading the request: %w", err)
	}
	if len(body) > provider.MaxBody {
		out.Body = rejoin(body, req.Body)
		return passThrough(fmt.Sprintf("the body is over %d MB", provider.MaxBody>>20), nil)
	}
	req.Body.Close()
	if err := req.Context().Err(); err != nil {
		return nil, err
	}

	parsed, err := provider.ParseRequest(route.Provider, body)
	if err == nil {
		request = parsed
	}
	why := "the request has no messages"
	switch {
	case err != nil:
		why = "the body cannot be read"
	case request.Partial:
		why = "the provider holds the history"
	case slices.ContainsFunc(request.Messages, followsPrompt):
		from := t.newRequest(out, next, route, request)
		c := newCall(from, newRouter(from, id))
		request.LightPages = c.fitter.leavesPagesToProvider()
		if t.cfg.Observe {
			setBody(out, readOnly(body))
			return c.watch()
		}
		return c.manage()
	}
	setBody(out, readOnly(body))
	if t.chained(request) {
		return t.newRequest(out, next, route, request).followChain(func() (*http.Response, error) { return passThrough(why, nil) })
	}
	return passThrough(why, err)
}

func (t *Transport) report(event contextmgr.Event) {
	if t.cfg.OnEvent != nil {
		t.cfg.OnEvent(event)
	}
}
