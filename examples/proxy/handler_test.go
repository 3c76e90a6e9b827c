package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func serveHTTP(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// newProxy returns the handler that the program would serve with these flags.
func newProxy(t *testing.T, args ...string) http.Handler {
	opts, err := parseOptions(args, io.Discard)
	require.NoError(t, err)
	logger := log.New(io.Discard, "", 0)
	manager, err := opts.newTransport(t.Context(), nil, nil)
	require.NoError(t, err)
	return newHandler(opts.upstream, manager, logger)
}

func post(handler http.Handler, target string, body io.Reader) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, target, body))
	return answer
}

func words(number, count int) string {
	return fmt.Sprint("note", number, strings.Repeat(" and so on", count/3))
}

func TestProxyManagesEveryAPI(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		provider := &strict.Provider{Window: 1500, Reply: func(strict.Request) strict.Reply {
			return strict.Reply{Text: "Done.\n<prune_suggestions></prune_suggestions>"}
		}}
		proxy := serveHTTP(t, newProxy(t, "-upstream", serveHTTP(t, provider), "-budget", "1000", "-eager"))
		agent := agenttest.Agent{Client: http.DefaultClient, URL: proxy, API: api, Stream: stream}
		for _, count := range []int{300, 300, 300, 300, 3000, 300} {
			reply, err := agent.Say(t.Context(), words(len(agent.History), count))
			require.NoError(t, err)
			assert.Equal(t, "Done.", reply.Text)
		}
		assert.Empty(t, provider.Violations())
	})
}

func TestFlagsTurnPartsOff(t *testing.T) {
	provider := &strict.Provider{}
	proxy := newProxy(t, "-upstream", serveHTTP(t, provider), "-budget", "500", "-no-prune", "-no-summary", "-no-clip")
	agent := agenttest.Agent{Client: http.DefaultClient, URL: serveHTTP(t, proxy), API: strict.Anthropic}
	for turn := range 8 {
		_, err := agent.Say(t.Context(), words(turn, 150))
		require.NoError(t, err)
	}
	_, err := agent.Say(t.Context(), words(9, 3000))
	assert.ErrorContains(t, err, "status 400")
	require.Len(t, provider.Requests(), 8)
	assert.NotContains(t, string(provider.Requests()[7].Body), "[msg:")
}

func TestForwardsOnlyToItsUpstream(t *testing.T) {
	other := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other server was reached") }))
	upstream := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", other)
		w.WriteHeader(http.StatusTemporaryRedirect)
		fmt.Fprint(w, r.URL.RequestURI())
	}))
	proxy := newProxy(t, "-upstream", upstream+"/v1/")
	for target, want := range map[string]string{
		other + "/files?a=1": "/v1/files?a=1", "/v1/files": "/v1/files", "/v1beta/files": "/v1/v1beta/files",
	} {
		answer := post(proxy, target, nil)
		assert.Equal(t, http.StatusTemporaryRedirect, answer.Code)
		assert.Equal(t, want, answer.Body.String())
	}
	answer := httptest.NewRecorder()
	proxy.ServeHTTP(answer, httptest.NewRequest(http.MethodConnect, strings.TrimPrefix(other, "http://"), nil))
	assert.Equal(t, http.StatusMethodNotAllowed, answer.Code)
}

func TestAPathSharedWithTheUpstreamIsNotRepeated(t *testing.T) {
	upstream := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }))
	proxy := newProxy(t, "-upstream", upstream+"/api/v1")
	for _, target := range []string{"/files", "/v1/files", "/api/v1/files"} {
		assert.Equal(t, "/api/v1/files", post(proxy, target, nil).Body.String())
	}
}

func TestAReplyGainsNoContentType(t *testing.T) {
	upstream := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		fmt.Fprint(w, "<html>")
	}))
	resp, err := http.Get(serveHTTP(t, newProxy(t, "-upstream", upstream)))
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Empty(t, resp.Header.Values("Content-Type"))
}

func TestAClientThatSendsBeforeItReadsSeesTheRefusal(t *testing.T) {
	const size = 65 << 20
	proxy := serveHTTP(t, newProxy(t, "-upstream", serveHTTP(t, &strict.Provider{})))
	conn, err := net.Dial("tcp", strings.TrimPrefix(proxy, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", size)
	_, err = conn.Write(make([]byte, size))
	require.NoError(t, err)
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusRequestEntityTooLarge, resp.StatusCode)
}

// spaces is an endless body.
type spaces struct{ read int }

func (s *spaces) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	s.read += len(p)
	return len(p), nil
}

func TestLimitsOnSizeAndDepth(t *testing.T) {
	provider := &strict.Provider{}
	proxy := newProxy(t, "-upstream", serveHTTP(t, provider), "-budget", "9000")

	declared, body := httptest.NewRecorder(), &spaces{}
	req := httptest.NewRequest(http.MethodPost, "/v1/messages", body)
	req.ContentLength = 64<<20 + 1
	proxy.ServeHTTP(declared, req)
	assert.Zero(t, body.read)
	for _, answer := range []*httptest.ResponseRecorder{declared, post(proxy, "/v1/messages", &spaces{})} {
		assert.Equal(t, http.StatusRequestEntityTooLarge, answer.Code)
		assert.JSONEq(t, `{"type":"error","error":{"type":"request_too_large","message":"Winnow's proxy takes a body of at most 64 MB."}}`, answer.Body.String())
	}

	nested := func(depth int) io.Reader {
		return strings.NewReader(`{"model":"m","messages":[{"role":"user","content":"Hi"}],"x":` +
			strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}`)
	}
	answer := post(proxy, "/v1/chat/completions", nested(201))
	assert.Equal(t, http.StatusBadRequest, answer.Code)
	assert.Contains(t, answer.Body.String(), "nested at most 200 deep")
	assert.Empty(t, provider.Requests())
	assert.Equal(t, http.StatusOK, post(proxy, "/v1/chat/completions", nested(200)).Code)
}

func TestUpstreamThatHangsUpIsA502(t *testing.T) {
	upstream := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	answer := post(newProxy(t, "-upstream", upstream), "/v1beta/models/m:generateContent?key=sesame", strings.NewReader(`{}`))
	assert.Equal(t, http.StatusBadGateway, answer.Code)
	assert.Contains(t, answer.Body.String(), "UNAVAILABLE")
	assert.NotContains(t, answer.Body.String(), "sesame")
}

func TestStreamIsLiveAndHangingUpReachesTheUpstream(t *testing.T) {
	hungUp := make(chan struct{})
	upstream := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"First"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		close(hungUp)
	}))
	agent := agenttest.Agent{URL: serveHTTP(t, newProxy(t, "-upstream", upstream, "-budget", "9000")), API: strict.OpenAIChat, Stream: true}
	agent.AddUser("Hello.")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	resp, err := http.DefaultClient.Do(agent.Request(ctx))
	require.NoError(t, err)
	defer resp.Body.Close()
	line, err := bufio.NewReader(resp.Body).ReadString('\n')
	require.NoError(t, err)
	assert.Contains(t, line, "First")
	cancel()
	<-hungUp
}

func TestInspectorHasItsOwnAddressAndAnswersOnlyToItsName(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	logged, stderr := io.Pipe()
	args := []string{"-upstream", serveHTTP(t, &strict.Provider{}), "-budget", "9000", "-listen", ":0", "-inspect", ":0"}
	status := make(chan int)
	go func() { status <- run(ctx, args, stderr) }()
	banner, err := bufio.NewReader(logged).ReadString('\n')
	require.NoError(t, errors.Join(err, logged.Close()))
	urls := regexp.MustCompile(`http://[\d.:]+`).FindAllString(banner, -1)
	require.Len(t, urls, 3, banner)
	proxy, inspector := urls[0], urls[2]

	agent := agenttest.Agent{Client: http.DefaultClient, URL: proxy, API: strict.Gemini, Header: http.Header{"X-Winnow-Conversation": {"ticket-7"}}}
	_, err = agent.Say(ctx, "Hello.")
	require.NoError(t, err)
	get := func(url, host string) string {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/api/conversations", nil)
		require.NoError(t, err)
		req.Host = host
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		return resp.Status + string(body)
	}
	assert.Contains(t, get(inspector, "localhost"), "ticket-7")
	assert.Contains(t, get(inspector, "elsewhere.invalid"), "403")
	assert.Contains(t, get(proxy, "localhost"), "404")
	stop()
	assert.Zero(t, <-status)
}

func TestBadFlagsNameTheCause(t *testing.T) {
	for args, want := range map[string]string{
		"":                                      "-upstream is required",
		"-upstream provider.invalid":            "http:// or https://",
		"-upstream http://me:pw@host.invalid":   "credentials",
		"-upstream http://h.invalid -budget -1": "negative",
		"-upstream http://h.invalid extra":      `unexpected argument "extra"`,
		"-budget lots":                          "usage: proxy",
	} {
		var stderr strings.Builder
		assert.Equal(t, 2, run(t.Context(), strings.Fields(args), &stderr))
		assert.Contains(t, stderr.String(), want)
	}
}

func TestListensOnLoopbackUnlessToldOtherwise(t *testing.T) {
	for args, want := range map[string]string{
		"": "127.0.0.1:8787", "-listen :90": "127.0.0.1:90", "-listen 90": "127.0.0.1:90", "-listen 0.0.0.0:90": "0.0.0.0:90",
	} {
		opts, err := parseOptions(strings.Fields("-upstream http://h.invalid "+args), io.Discard)
		require.NoError(t, err)
		assert.Equal(t, want, opts.listen)
	}
}
