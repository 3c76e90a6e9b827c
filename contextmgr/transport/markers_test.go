package transport_test

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const claude = "claude-opus-4-6"

var anyMarker = regexp.MustCompile(`"(cache_control|cachePoint)":`)

// markLatest moves the client's markers to its latest messages from the user.
func markLatest(a *agenttest.Agent, markers int, ttl string) {
	for i := len(a.History) - 1; i >= 0; i-- {
		message, _ := a.History[i].(agenttest.Object)
		if message["role"] != "user" {
			continue
		}
		blocks, ok := message["content"].([]any)
		if !ok {
			blocks = []any{agenttest.Object{"type": "text", "text": message["content"]}}
		}
		blocks = blocks[:1:1]
		delete(blocks[0].(agenttest.Object), "cache_control")
		if markers--; markers >= 0 && a.API == strict.Anthropic {
			blocks[0].(agenttest.Object)["cache_control"] = agenttest.Object{"type": "ephemeral", "ttl": ttl}
		} else if markers >= 0 {
			blocks = append(blocks, agenttest.Object{"cachePoint": agenttest.Object{"type": "default", "ttl": ttl}})
		}
		message["content"] = blocks
	}
}

func TestEditsLeaveTheSystemPromptAndTheTaskCached(t *testing.T) {
	t.Parallel()
	for _, api := range []string{strict.Anthropic, strict.BedrockConverse} {
		for name, c := range map[string]struct {
			markers int
			ttl     string
		}{"no markers": {}, "one": {1, "5m"}, "two for an hour": {2, "1h"}, "four": {4, "5m"}} {
			t.Run(api+"/"+name, func(t *testing.T) {
				edits := 0
				r := newRig(t, transport.Config{Budget: 9000, Cache: c.markers == 0, OnRequest: func(_ context.Context, report transport.Report) {
					edits += len(report.Edits)
					assert.False(t, report.Uncached)
				}})
				r.provider.Cache = true
				a := r.reader(api, false)
				a.Model, a.System = claude, prose(1, 600)
				a.AddUser("Read all the pages. " + prose(2, 200))
				for page := range 55 {
					markLatest(a, c.markers, c.ttl)
					a.AddResult(r.step(a, calling("", readPage)).Calls[0], prose(page, 120))
				}
				require.Greater(t, edits, 2)
				assert.Empty(t, r.provider.Violations())
				sent := r.requests(func(req strict.Request) bool { return !req.Summary })
				for _, req := range sent[1:] {
					require.GreaterOrEqual(t, req.Cached, sent[0].Tokens*9/10, "request %d", req.Number)
					require.InDelta(t, req.Tokens, req.Cached+req.Written, 1, "request %d is cached to its end", req.Number)
				}
			})
		}
	}
}

func TestCacheAddsNothingButMarkersToARequestThatFits(t *testing.T) {
	const m = `"cache_control":{"type":"ephemeral"}`
	for name, c := range map[string]struct {
		path, body, want string // no want means the same
		ttl              time.Duration
	}{
		"strings": {path: "/v1/messages", body: `{"model":"claude-opus-5-6","max_tokens":9,"system":"S","messages":[{"role":"user","content":"Hi"}]}`,
			want: `{"model":"claude-opus-5-6","max_tokens":9,"system":[{"type":"text","text":"S",` + m + `}],"messages":[{"role":"user","content":[{"type":"text","text":"Hi",` + m + `}]}]}`},
		"a model with no known limit": {path: "/v1/messages", body: `{"model":"new","max_tokens":9,"messages":[{"role":"user","content":"Hi"}]}`,
			want: `{"model":"new","max_tokens":9,"messages":[{"role":"user","content":[{"type":"text","text":"Hi",` + m + `}]}]}`},
		"a gateway": {path: "/v1/chat/completions", body: `{"model":"anthropic/claude-opus-4.6","messages":[{"role":"user","content":"Hi"}]}`,
			want: `{"model":"anthropic/claude-opus-4.6","messages":[{"role":"user","content":[{"type":"text","text":"Hi",` + m + `}]}]}`},
		"an hour": {path: "/model/" + claude + "/converse", ttl: time.Hour, body: `{"messages":[{"role":"user","content":[{"text":"Hi"}]}]}`,
			want: `{"messages":[{"role":"user","content":[{"text":"Hi"},{"cachePoint":{"type":"default","ttl":"1h"}}]}]}`},
		"the client's own":      {path: "/v1/messages", body: `{"model":"claude-opus-5-6","max_tokens":9,` + m + `,"system":"S","messages":[{"role":"user","content":"Hi"}]}`},
		"GPT":                   {path: "/v1/chat/completions", body: `{"model":"gpt-4o","messages":[{"role":"user","content":"Hi"}]}`},
		"another model, on AWS": {path: "/model/meta.llama3/converse", body: `{"messages":[{"role":"user","content":[{"text":"Hi"}]}]}`},
	} {
		for _, on := range []bool{true, false} {
			r := newDefaultRig(t, transport.Config{Cache: on, CacheTTL: c.ttl})
			resp, err := r.Client().Post("http://provider.invalid"+c.path, "application/json", strings.NewReader(c.body))
			require.NoError(t, err)
			require.NoError(t, resp.Body.Close())
			assert.Equal(t, http.StatusOK, resp.StatusCode, name)
			if on && c.want != "" {
				assert.Equal(t, c.want, r.last(), name)
			} else {
				assert.Equal(t, c.body, r.last(), name)
			}
		}
	}
}

func TestATurnLongerThanTheLookbackStillFindsTheLastRequest(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Cache: true})
	r.provider.Cache = true
	a := r.reader(strict.BedrockConverse, false)
	a.Model = claude
	r.chat(a, 15)
	for _, call := range r.say(a, "Read them all.", strict.Reply{Calls: slices.Repeat([]strict.Call{readPage}, 15)}).Calls {
		a.AddResult(call, "A page.")
	}
	r.step(a)
	sent := r.provider.Requests()
	assert.Equal(t, sent[len(sent)-2].Tokens, sent[len(sent)-1].Cached)
}

func TestAServerThatRefusesMarkersGetsNone(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Cache: true})
	r.provider.Reply = func(req strict.Request) strict.Reply {
		if anyMarker.Match(req.Body) {
			return strict.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"cache_control: Extra inputs are not permitted"}}`}
		}
		return strict.Reply{Text: "OK."}
	}
	a := r.agent(strict.Anthropic, false)
	a.Model = claude
	r.chat(a, 3)
	assert.Len(t, r.provider.Requests(), 4, "only the first is sent twice")
}

func TestTheReportSaysWhenALongConversationIsNotCached(t *testing.T) {
	for _, on := range []bool{false, true} {
		var uncached []bool
		r := newDefaultRig(t, transport.Config{Cache: on, OnRequest: func(_ context.Context, report transport.Report) {
			uncached = append(uncached, report.Uncached)
			assert.Zero(t, report.TokensSaved, "markers are no edit")
		}})
		r.provider.Cache = true
		a := r.agent(strict.Anthropic, true)
		a.Model = claude
		r.chat(a, 2)
		r.say(a, prose(1, 4000))
		assert.Equal(t, []bool{false, false, !on}, uncached)
	}
}

func TestRecordedRequestsStayValidWithAddedMarkers(t *testing.T) {
	marked := 0
	for _, row := range corpus.Rows[corpus.Transcript](t, "corpus/usage.jsonl.gz") {
		if row.API != strict.Anthropic || anyMarker.Match(row.Request) || strict.Validate(row.API, row.Request) != nil {
			continue
		}
		base := &recorder{answer: "{}"}
		newDefaultRig(t, transport.Config{Base: base, Cache: true}).post(row.API, string(row.Request))
		assert.NoError(t, strict.Validate(row.API, []byte(base.last())), row.ID)
		assert.Equal(t, readBack(t, string(row.Request)), readBack(t, base.last()), row.ID)
		if anyMarker.MatchString(base.last()) {
			marked++
		}
	}
	assert.Greater(t, marked, 50)
}
