package transport_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// The tests keep little and allocate much, so by default a quarter of their time goes to
// the collector. Benchmarks are left as a program would run.
func TestMain(m *testing.M) {
	if flag.Parse(); flag.Lookup("test.bench").Value.String() == "" {
		debug.SetGCPercent(800)
		debug.SetMemoryLimit(512 << 20)
	}
	m.Run()
}

const summaryText = "They talked about fruit."

// rig is a Transport in front of a strict fake provider.
type rig struct {
	*transport.Transport
	t        *testing.T
	cfg      transport.Config
	provider *strict.Provider

	mu       sync.Mutex
	script   []strict.Reply
	events   []contextmgr.Event
	unclosed int
}

// newRig is eager, so that a short conversation has tags and suggestions.
func newRig(t *testing.T, cfg transport.Config) *rig {
	cfg.Eager = true
	return newDefaultRig(t, cfg)
}

// newDefaultRig checks, when the test ends, that every body was closed.
func newDefaultRig(t *testing.T, cfg transport.Config) *rig {
	r := &rig{t: t, provider: &strict.Provider{}}
	r.provider.Reply = func(req strict.Request) strict.Reply {
		r.mu.Lock()
		defer r.mu.Unlock()
		reply := strict.Reply{Text: "OK."}
		if req.Summary {
			reply.Text = summaryText
		} else if len(r.script) > 0 {
			reply, r.script = r.script[0], r.script[1:]
		}
		return reply
	}
	base := cfg.Base
	if base == nil {
		base = r.provider
	}
	cfg.Base = roundTripFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := base.RoundTrip(req)
		if err == nil {
			r.countBody(1)
			resp.Body = closer{resp.Body, sync.OnceFunc(func() { r.countBody(-1) })}
		}
		return resp, err
	})
	cfg.OnEvent = func(e contextmgr.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	}
	r.cfg = cfg
	r.restart()
	t.Cleanup(func() { assert.Zero(t, r.unclosed, "bodies left open") })
	return r
}

func (r *rig) restart() {
	var err error
	r.Transport, err = transport.New(r.cfg)
	require.NoError(r.t, err)
}

func (r *rig) countBody(change int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unclosed += change
}

// agent returns an agent that follows the rig through restarts.
func (r *rig) agent(api string, stream bool) *agenttest.Agent {
	current := roundTripFunc(func(req *http.Request) (*http.Response, error) { return r.RoundTrip(req) })
	return &agenttest.Agent{Client: &http.Client{Transport: current}, API: api, Stream: stream, Header: http.Header{}}
}

// say has the provider give the replies in turn, and "OK." after them.
func (r *rig) say(a *agenttest.Agent, text string, replies ...strict.Reply) agenttest.Reply {
	r.t.Helper()
	r.script = replies
	reply, err := a.Say(r.t.Context(), text)
	require.NoError(r.t, err)
	return reply
}

func (r *rig) chat(a *agenttest.Agent, turns int) {
	r.t.Helper()
	for range turns {
		r.say(a, prose(len(a.History), 40), strict.Reply{Text: prose(-len(a.History), 20)})
	}
}

// last returns the latest body that the provider got.
func (r *rig) last() string {
	requests := r.provider.Requests()
	return string(requests[len(requests)-1].Body)
}

func (r *rig) requests(keep func(strict.Request) bool) (kept []strict.Request) {
	for _, req := range r.provider.Requests() {
		if keep(req) {
			kept = append(kept, req)
		}
	}
	return kept
}

func isSummary(req strict.Request) bool  { return req.Summary }
func overflowed(req strict.Request) bool { return req.Overflow }

func (r *rig) count(kind contextmgr.EventKind) (n int) {
	for _, e := range r.events {
		if e.Kind == kind {
			n++
		}
	}
	return n
}

func (r *rig) keys() []string {
	keys, err := r.Channels().Keys(r.t.Context())
	require.NoError(r.t, err)
	return keys
}

// prose returns a text that starts with its own number.
func prose(number, words int) string {
	fruit := strings.Fields("apples pears plums figs limes dates grapes melons")
	text := fmt.Appendf(nil, "note%d:", number)
	for i := range words {
		text = append(append(text, ' '), fruit[(i*i+number*number)%len(fruit)]...)
	}
	return string(text)
}

func suggest(id int) string {
	return fmt.Sprintf("<prune_suggestions>\n<context_summary>Gist.</context_summary>\n"+
		"<suggestion id=\"msg:%03d\" confidence=\"0.95\" reason=\"used\" />\n</prune_suggestions>", id)
}

// bulky is worth pruning, and has a mark that neither ledger nor recall brings back.
const mark = "zebra crossing"

var bulky = mark + strings.Repeat(" and so on", 150)

// prunable starts a conversation whose message 3 is bulky.
func (r *rig) prunable(a *agenttest.Agent) {
	r.t.Helper()
	r.say(a, "Hello.", strict.Reply{Text: bulky})
	r.say(a, "Thanks.")
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

type closer struct {
	io.ReadCloser
	closed func()
}

func (c closer) Close() error {
	c.closed()
	return c.ReadCloser.Close()
}

func respond(status int, contentType, body string) *http.Response {
	return &http.Response{
		StatusCode: status, Header: http.Header{"Content-Type": {contentType}},
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: -1,
	}
}
