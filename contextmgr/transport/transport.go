package transport

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/config"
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
	cfg Config

	// largestBudget is a conversation's own, since its model may change.
	largestBudget int

	channels *engine.Channels
	spare    *engine.Channels   // in memory, for Config.FailOpen
	erasable []*engine.Channels // those two, and the Store's when observing does not use it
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
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	if cfg.Base == nil {
		cfg.Base = http.DefaultTransport
	}
	cfg.Models, cfg.ModelBudgets = slices.Clone(cfg.Models), maps.Clone(cfg.ModelBudgets)
	t := &Transport{cfg: cfg, largestBudget: cmp.Or(cfg.Budget, noBudget)}
	for _, budget := range cfg.ModelBudgets {
		t.largestBudget = max(t.largestBudget, budget)
	}

	stores := []contextmgr.Store{cfg.Store}
	if cfg.Store != nil && (cfg.FailOpen || cfg.Observe) {
		stores = []contextmgr.Store{nil, cfg.Store} // One set in memory, and one that is stored.
	}
	for _, store := range stores {
		channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{Config: t.conversationConfig, Store: store, MaxLive: cfg.MaxLive, MaxBytes: cfg.MaxBytes})
		if err != nil {
			return nil, err
		}
		t.erasable = append(t.erasable, (*engine.Channels)(channels))
	}
	// Observing stays in memory, since a managed run must never find a summary that no model wrote.
	if t.channels = t.erasable[0]; len(stores) > 1 && !cfg.Observe {
		t.spare, t.channels = t.erasable[0], t.erasable[1]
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

func (t *Transport) conversationConfig(key string) contextmgr.Config {
	cfg := contextmgr.Config{
		Budget:        t.largestBudget,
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
	if out.Header == nil {
		out.Header = http.Header{}
	}
	out.Header.Del(ConversationHeader)
	if engine.InSummary(req.Context()) {
		out.Header.Set(PurposeHeader, "summary") // Fitted, it would wait for the conversation that waits for it.
	}
	route, forReply := routeOf(out)
	notForReply := "not a request for a reply: " + req.Method + " " + req.URL.Path
	switch {
	case route.Provider == nil:
		t.report(contextmgr.Event{Kind: EventPassedThrough, Detail: notForReply})
		return next(out)
	case out.Header.Get(PurposeHeader) != "":
		t.report(contextmgr.Event{Kind: EventPassedThrough, Detail: "a summariser's request"})
		return next(out)
	}

	request, unfit, err := readRequest(out, route.Provider)
	if err != nil {
		return nil, err
	}
	if !forReply {
		unfit = errors.New(notForReply)
	}
	r := t.newRequest(out, next, id, route, request)
	switch {
	case unfit == nil && t.cfg.Observe:
		return newCall(r, newRouter(r)).watch()
	case unfit == nil:
		return newCall(r, newRouter(r)).manage()
	case !t.cfg.Observe && !request.Partial && r.mayHoldErased():
		out.Body.Close()
		return nil, fmt.Errorf("%w: %w", errErased, unfit)
	}
	t.report(contextmgr.Event{Kind: EventPassedThrough, Detail: unfit.Error()})
	if !forReply {
		return next(out)
	}
	return r.passOn()
}

func (t *Transport) report(event contextmgr.Event) {
	if t.cfg.OnEvent != nil {
		t.cfg.OnEvent(event)
	}
}
