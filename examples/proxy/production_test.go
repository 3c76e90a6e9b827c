package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// running is the whole program, in this process.
type running struct {
	proxy, inspector string
	signal           func()
	status           func() int

	mu     sync.Mutex
	output strings.Builder
}

func (r *running) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Write(p)
}

// await returns the output once it holds text.
func (r *running) await(t *testing.T, text string) (output string) {
	require.Eventually(t, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		output = r.output.String()
		return strings.Contains(output, text)
	}, time.Minute, time.Millisecond, text)
	return output
}

func startProgram(t *testing.T, upstream http.Handler, args ...string) *running {
	ctx, signal := context.WithCancel(t.Context())
	status := make(chan int, 1)
	r := &running{signal: signal, status: sync.OnceValue(func() int { return <-status })}
	args = append(args, "-upstream", serveHTTP(t, upstream), "-listen", ":0", "-inspect", ":0")
	go func() { status <- run(ctx, args, r) }()
	t.Cleanup(func() { r.status() })
	addresses := regexp.MustCompile(`on (http://[\d.:]+)`).FindAllStringSubmatch(r.await(t, "inspector on"), 2)
	r.proxy, r.inspector = addresses[0][1], addresses[1][1]
	return r
}

func (r *running) agent() *agenttest.Agent {
	return &agenttest.Agent{Client: http.DefaultClient, URL: r.proxy, API: strict.OpenAIChat, Model: "gpt-4o", Header: http.Header{"Authorization": {"Bearer sk-private"}}}
}

func (r *running) get(t *testing.T, path string) (int, string) {
	resp, err := http.Get(r.inspector + path)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(body)
}

func TestObservingIsLoggedAndCounted(t *testing.T) {
	provider := &strict.Provider{Reply: func(req strict.Request) strict.Reply {
		return strict.Reply{Text: map[int]string{1: words(0, 200) + " QX81LM", 9: "It was QX81LM."}[req.Number] + " OK."}
	}}
	r := startProgram(t, provider, "-observe", "-model-budget", "gpt-4o=1500", "-no-ledger", "-no-recall")
	agent, tokens := r.agent(), 0
	for turn := range 9 {
		agent.AddUser(words(turn, 300))
		body := agent.Body()
		_, err := agent.Step(t.Context())
		require.NoError(t, err)
		assert.Equal(t, body, provider.Requests()[turn].Body)
		tokens += provider.Requests()[turn].Tokens
	}
	assert.NotContains(t, r.await(t, "kind=value message=msg:003"), "QX81LM")
	_, text := r.get(t, "/metrics")
	const who = `api="openai-chat",model="gpt-4o",mode="observed"`
	assert.Contains(t, text, `winnow_requests_total{`+who+`,status="200"} 9`)
	assert.Contains(t, text, fmt.Sprintf(`winnow_input_tokens_total{%s,part="before",source="measured"} %d`, who, tokens))
	assert.Contains(t, text, `winnow_misses_total{`+who+`,kind="value"} 1`)
	assert.Contains(t, text, `le="+Inf"} 9`+"\nwinnow_added_seconds_count")
	assert.NotRegexp(t, `QX81LM|sk-private|~`, text)
	for line := range strings.Lines(text) {
		assert.Regexp(t, `^(# (HELP|TYPE) \w+ .+|\w+\{\w+="[^"]*"(,\w+="[^"]*")*\} [-+.e\d]+)\n$`, line)
	}
}

func TestHealthFollowsTheStore(t *testing.T) {
	for failOpen, want := range map[bool][2]int{false: {503, 502}, true: {200, 200}} {
		dir := t.TempDir() + "/store"
		r := startProgram(t, &strict.Provider{}, "-store", dir, fmt.Sprint("-fail-open=", failOpen))
		status, _ := r.get(t, "/healthz")
		assert.Equal(t, http.StatusOK, status)
		require.NoError(t, os.RemoveAll(dir))
		require.NoError(t, os.WriteFile(dir, nil, 0o600))
		status, text := r.get(t, "/healthz")
		assert.Equal(t, want[0], status)
		assert.Contains(t, text, "unavailable")
		if _, err := r.agent().Say(t.Context(), "Hello."); failOpen {
			require.NoError(t, err)
			r.await(t, "FAILED_OPEN")
		} else {
			require.ErrorContains(t, err, fmt.Sprint("status ", want[1]))
		}
	}
}

type fullDisk struct{ contextmgr.Store }

func (fullDisk) Append(context.Context, string, contextmgr.Batch) error { return io.ErrShortWrite }

func TestTheStoreIsChecked(t *testing.T) {
	files, err := store.OpenFiles(t.TempDir())
	require.NoError(t, err)
	require.ErrorIs(t, checkStore(t.Context(), fullDisk{files}), io.ErrShortWrite)
	require.NoError(t, checkStore(t.Context(), files))
	keys, err := files.Keys(t.Context())
	require.NoError(t, err)
	assert.Empty(t, keys)
}

func TestIdleConversationsExpire(t *testing.T) {
	r := startProgram(t, &strict.Provider{}, "-store", t.TempDir(), "-expire", "50ms")
	_, err := r.agent().Say(t.Context(), "Hello.")
	require.NoError(t, err)
	r.await(t, "EXPIRED conversations=1")
}

func TestASignalLetsRepliesFinishWithinTheDrain(t *testing.T) {
	for drain, finishes := range map[string]bool{"1m": true, "1ms": false} {
		arrived, release, result := make(chan bool), make(chan bool), make(chan error)
		r := startProgram(t, &strict.Provider{Reply: func(strict.Request) strict.Reply {
			close(arrived)
			<-release
			return strict.Reply{Text: "OK."}
		}}, "-drain", drain)
		agent := r.agent()
		agent.Stream = true
		go func() {
			_, err := agent.Say(t.Context(), "Hello.")
			result <- err
		}()
		<-arrived
		if r.signal(); finishes {
			status, _ := r.get(t, "/healthz")
			assert.Equal(t, http.StatusServiceUnavailable, status)
		} else {
			r.status()
		}
		close(release)
		assert.Equal(t, finishes, <-result == nil)
		assert.Zero(t, r.status())
	}
}

func TestForeignNamesAndPagesAreRefusedOnLoopback(t *testing.T) {
	for _, c := range []struct {
		args, host, origin, site string
		want                     int
	}{
		{"", "localhost:8787", "", "", 200},
		{"", "127.0.0.1:8787", "http://localhost:3000", "cross-site", 200},
		{"", "other.test", "", "", 403},
		{"", "localhost", "http://other.test", "", 403},
		{"", "localhost", "null", "", 403},
		{"", "localhost", "", "cross-site", 403},
		{"-allow-host other.test", "OTHER.test:8787", "https://other.test", "cross-site", 200},
		{"-listen 0.0.0.0:8787", "winnow.test", "", "", 200},
	} {
		opts, err := parseOptions(strings.Fields("-upstream http://provider.invalid "+c.args), io.Discard)
		require.NoError(t, err)
		req, answer := (&agenttest.Agent{API: strict.OpenAIChat}).Request(t.Context()), httptest.NewRecorder()
		req.Host, req.Header["Origin"], req.Header["Sec-Fetch-Site"] = c.host, []string{c.origin}, []string{c.site}
		opts.guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(answer, req)
		assert.Equal(t, c.want, answer.Code, "%+v", c)
		assert.Equal(t, c.want == 403, strings.Contains(answer.Body.String(), "-allow-host"))
	}
}
