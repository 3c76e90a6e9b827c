package transport_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/summarize"
)

func TestWhatIsNotManagedPassesThroughWithAnEvent(t *testing.T) {
	const chat = `{"model":"gpt-4o", "messages":[{"role":"user","content":"Hi"}]}`
	for name, c := range map[string]struct{ method, path, body, header, value string }{
		"another path":   {"POST", "/v1/messages/count_tokens", chat, "", ""},
		"another method": {"GET", "/v1/chat/completions", "", "", ""},
		"not JSON":       {"POST", "/v1/chat/completions", "\x1f\x8b", "Content-Encoding", "gzip"},
		"too deep":       {"POST", "/v1/chat/completions", strings.Repeat("[", 100_000), "", ""},
		"too large":      {"POST", "/v1/chat/completions", chat + strings.Repeat(" ", 64<<20), "", ""},
		"no messages":    {"POST", "/v1/chat/completions", `{"model":"gpt-4o","messages":[]}`, "", ""},
		"held history":   {"POST", "/v1/responses", `{"model":"gpt-4o","previous_response_id":"r","input":"Hi"}`, "", ""},
		"unknown model":  {"POST", "/v1/chat/completions", strings.Replace(chat, "gpt-4o", "made-up-9", 1), "", ""},
		"signed":         {"POST", "/v1/chat/completions", chat, "Authorization", "AWS4-HMAC-SHA256 Credential=a"},
		"a summary":      {"POST", "/v1/chat/completions", chat, transport.PurposeHeader, "summary"},
	} {
		answer := fmt.Sprintf(`{"choices":[{"message":{"content":%q}}]}`, suggest(1))
		r := newRig(t, transport.Config{Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
			body, err := io.ReadAll(req.Body)
			assert.True(t, c.body == string(body), name)
			assert.Empty(t, req.Header.Get(transport.ConversationHeader), name)
			return respond(200, "application/json", answer), err
		})})
		req := httptest.NewRequest(c.method, c.path, strings.NewReader(c.body))
		req.Header.Set(c.header, c.value)
		req.Header.Set(transport.ConversationHeader, "mine")
		resp, err := r.RoundTrip(req)
		require.NoError(t, err, name)
		got, err := io.ReadAll(resp.Body)
		require.NoError(t, errors.Join(err, resp.Body.Close()))
		assert.Equal(t, answer, string(got), name)
		assert.Equal(t, 1, r.count(transport.EventPassedThrough), name)
		assert.Empty(t, r.keys(), name)
		assert.Equal(t, "mine", req.Header.Get(transport.ConversationHeader), "the caller's request is unchanged")
	}
}

func TestWithPruningOffARequestThatFitsKeepsItsBytes(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Configure: func(_ string, cfg *contextmgr.Config) { cfg.Pruner, cfg.Budget = nil, 9000 }})
		a := r.agent(api, stream)
		a.Model = "claude-opus-5-6"
		r.chat(a, 3)
		a.AddUser("Go on.")
		r.script = []strict.Reply{{Text: suggest(3)}}
		reply, err := a.Send(t.Context())
		require.NoError(t, err)
		want := string(a.Body())
		if api == strict.Ollama {
			want = strings.TrimSuffix(want, "}") + `,"truncate":false}`
		}
		assert.Equal(t, want, r.last())
		assert.Equal(t, suggest(3), reply.Text)
	})
}

func TestConversationIsNamedByContextOrHeader(t *testing.T) {
	r := newRig(t, roomy)
	a := r.agent(strict.OpenAIChat, false)
	a.Header.Set(transport.ConversationHeader, "by header")
	r.say(a, "Hello.")
	for _, id := range []string{"by/context", strings.Repeat("x", 5000), strings.Repeat("x", 5001)} {
		_, err := a.Say(transport.WithConversation(t.Context(), id), "Hello.")
		require.NoError(t, err)
	}
	keys := r.keys()
	require.Len(t, keys, 4)
	assert.Regexp(t, `^\w{20}/by header$`, keys[0])
	assert.Regexp(t, `^\w{20}/by/context$`, keys[1])
	assert.Less(t, len(keys[2]), 400)
	assert.Empty(t, r.requests(func(req strict.Request) bool { return req.Header.Get(transport.ConversationHeader) != "" }))
}

func TestAccountsNeverShareAConversation(t *testing.T) {
	r := newRig(t, roomy)
	ask := func(change func(*http.Request)) {
		a := r.agent(strict.Gemini, false)
		a.AddUser("Hello.")
		req := a.Request(transport.WithConversation(t.Context(), "same"))
		change(req)
		resp, err := r.RoundTrip(req)
		require.NoError(t, err)
		resp.Body.Close()
	}
	for _, secret := range []string{"one", "two"} {
		for _, name := range []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key", "X-Gateway-Token", "Cookie"} {
			ask(func(req *http.Request) { req.Header.Set(name, secret) })
		}
		ask(func(req *http.Request) { req.URL.RawQuery = "key=" + secret })
		ask(func(req *http.Request) { req.URL.Host = secret + ".invalid" })
	}
	ask(func(req *http.Request) {
		req.Header = http.Header{"Authorization": {"one"}, "Idempotency-Key": {"7"}, "Cookie": {"a=b"}, "X-Request-Id": {"7"}}
	})
	assert.Len(t, r.keys(), 16)

	r.cfg.Account = func(*http.Request) string { return "team" }
	r.restart()
	ask(func(req *http.Request) { req.Header.Set("Authorization", "token at noon") })
	ask(func(req *http.Request) { req.Header.Set("Authorization", "token at one") })
	assert.Len(t, r.keys(), 1)
}

func TestMemoryIsBounded(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 9000, MaxLive: 5})
	for n := range 30 {
		r.say(r.agent(strict.OpenAIChat, false), prose(n, 3))
	}
	assert.Len(t, r.keys(), 5)
}

func TestOwnSummarizer(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 1000, Summarizer: summarize.ClientFunc(func(context.Context, summarize.Request) (summarize.Response, error) {
		return summarize.Response{Text: "In my own words."}, nil
	})})
	r.chat(r.agent(strict.Gemini, false), 20)
	assert.Contains(t, r.last(), "In my own words.")
	assert.Empty(t, r.requests(isSummary))
}

func TestMiddlewareSendsEverythingThroughNext(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 1000, Base: roundTripFunc(func(*http.Request) (*http.Response, error) {
		return nil, errors.New("Base was used")
	})})
	a := r.agent(strict.Anthropic, true)
	a.Client.Transport = roundTripFunc(func(req *http.Request) (*http.Response, error) { return r.Middleware(req, r.provider.RoundTrip) })
	r.chat(a, 20)
	assert.Contains(t, r.last(), summaryText)
}

func TestAnEditedRequestCanBeSentAgainAndAsksForNoUsage(t *testing.T) {
	r := newRig(t, roomy)
	a := r.agent(strict.OpenAIChat, true)
	a.Fields = agenttest.Object{"stream_options": nil}
	a.AddUser("Hello.")
	resp, err := r.Middleware(a.Request(t.Context()), func(req *http.Request) (*http.Response, error) {
		req.Body, _ = req.GetBody() // as on a redirect
		return r.provider.RoundTrip(req)
	})
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Empty(t, r.provider.Violations())
	assert.Contains(t, r.last(), "[msg:002]")
	assert.NotContains(t, r.last(), "include_usage", "its last chunk has no choices, which crashes some callers")
}

func TestGzippedReplies(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		var r *rig
		r = newRig(t, transport.Config{Budget: 1000, Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
			assert.Empty(t, req.Header.Get("Accept-Encoding"))
			resp, err := r.provider.RoundTrip(req)
			require.NoError(t, err)
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			_, err = io.Copy(packer, resp.Body)
			err = errors.Join(err, packer.Close())
			resp.Body, resp.ContentLength = io.NopCloser(&packed), int64(packed.Len())
			resp.Header.Set("Content-Encoding", "gzip")
			return resp, err
		})})
		a := r.agent(api, stream)
		a.Header.Set("Accept-Encoding", "br, gzip")
		r.chat(a, 15)
		assert.Equal(t, "Done.", r.say(a, "Next.", strict.Reply{Text: "Done.\n" + suggest(3)}).Text)
		assert.Contains(t, r.last(), summaryText)
	})
}

func TestKeptConnectionThatWasClosedIsNoError(t *testing.T) {
	provider := &strict.Provider{Reply: func(strict.Request) strict.Reply { return strict.Reply{Text: summaryText} }}
	var used sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, again := used.LoadOrStore(req.RemoteAddr, true); again {
			panic(http.ErrAbortHandler)
		}
		provider.ServeHTTP(w, req)
	}))
	defer server.Close()
	r := newRig(t, transport.Config{Budget: 1000, Base: server.Client().Transport})
	a := r.agent(strict.OpenAIChat, false)
	a.URL = server.URL
	r.chat(a, 15)
	assert.Positive(t, r.count(contextmgr.EventSummarized))
	assert.Zero(t, r.count(contextmgr.EventSummaryFailed))
}

// A goroutine left behind in a synctest bubble fails its test.
func TestCancellationReachesTheSummariserAndTheUpstream(t *testing.T) {
	for _, purpose := range []string{"summary", ""} {
		synctest.Test(t, func(t *testing.T) {
			var r *rig
			hang, hung := true, 0
			r = newRig(t, transport.Config{Budget: 1000, Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
				if hang && req.Header.Get(transport.PurposeHeader) == purpose {
					hung++
					<-req.Context().Done()
					return nil, req.Context().Err()
				}
				return r.provider.RoundTrip(req)
			})})
			a := r.agent(strict.OpenAIChat, true)
			a.AddUser("Hello.")
			for turn := range 20 {
				a.History = append(a.History, agenttest.Object{"role": "assistant", "content": prose(turn, 60)})
				a.AddUser("More.")
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start := time.Now()
			_, err := a.Send(ctx)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, time.Second, time.Since(start))
			assert.Equal(t, 1, hung)

			hang = false
			_, err = a.Send(t.Context())
			require.NoError(t, err)
			assert.Contains(t, r.last(), summaryText)
			assert.Zero(t, r.count(contextmgr.EventFIFOFallback))
		})
	}
}

func TestStreamIsLiveAndCloseInterruptsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, upstream := io.Pipe()
		r := newRig(t, transport.Config{Budget: 9000, Base: roundTripFunc(func(*http.Request) (*http.Response, error) {
			resp := respond(200, "text/plain; charset=utf-8", "")
			resp.Body = source
			return resp, nil
		})})
		a := r.agent(strict.OpenAIChat, true)
		a.AddUser("Hello.")
		resp, err := r.RoundTrip(a.Request(t.Context()))
		require.NoError(t, err)
		defer resp.Body.Close()
		var got bytes.Buffer
		go func(body io.Reader) { _, _ = io.Copy(struct{ io.Writer }{&got}, body) }(resp.Body)
		_, err = io.WriteString(upstream, `data: {"choices":[{"delta":{"content":"First"}}]}`+"\n\n")
		require.NoError(t, err)
		synctest.Wait()
		assert.Contains(t, got.String(), "First")
	})
}

func FuzzRoundTrip(f *testing.F) {
	for i, api := range agenttest.APIs {
		a := agenttest.Agent{API: api, Stream: i%2 == 0}
		a.AddUser(prose(i, 30))
		f.Add(uint8(i), a.Body())
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		r := newRig(t, transport.Config{Budget: 300})
		a := r.agent(agenttest.APIs[int(which)%len(agenttest.APIs)], false)
		req := a.Request(t.Context())
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		resp, err := r.RoundTrip(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		_, err = io.Copy(io.Discard, resp.Body)
		require.NoError(t, err)
		if strict.Validate(a.API, body) == nil {
			for _, sent := range r.requests(func(req strict.Request) bool { return !req.Summary }) {
				require.NoError(t, strict.Validate(a.API, sent.Body))
			}
		}
	})
}
