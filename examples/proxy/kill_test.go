package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// asProxy makes the test binary run as the proxy, so that tests can kill it.
const asProxy = "WINNOW_TEST_AS_PROXY"

func TestMain(m *testing.M) {
	if os.Getenv(asProxy) != "" {
		main()
	}
	m.Run()
}

// startProxy returns the address of a new process, and a function that kills it
// outright.
func startProxy(t *testing.T, args ...string) (url string, kill func()) {
	process := exec.Command(os.Args[0], append(args, "-listen", "127.0.0.1:0")...)
	process.Env = append(os.Environ(), asProxy+"=1")
	stderr, err := process.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	kill = sync.OnceFunc(func() {
		assert.NoError(t, process.Process.Kill())
		_ = process.Wait()
	})
	t.Cleanup(kill)
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	require.Contains(t, line, "listening on")
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return regexp.MustCompile(`http://[\d.:]+`).FindString(line), kill
}

func TestKilledBetweenRequestsItSendsTheSameRequests(t *testing.T) {
	run := func(killEvery int) (bodies []string, summaries int) {
		provider := &strict.Provider{Reply: func(req strict.Request) strict.Reply {
			tags := regexp.MustCompile(`\[(msg:\d+)\]`).FindAllSubmatch(req.Body, -1)
			if req.Summary || req.Number%5 != 0 || tags == nil {
				return strict.Reply{Text: words(req.Number, 30)}
			}
			return strict.Reply{Text: fmt.Sprintf(`Done.<prune_suggestions><suggestion id="%s" confidence="0.9"/></prune_suggestions>`, tags[len(tags)-3][1])}
		}}
		args := []string{"-upstream", serveHTTP(t, provider), "-budget", "1500", "-store", t.TempDir()}
		agent := agenttest.Agent{Client: http.DefaultClient, API: strict.Anthropic, Model: "claude-haiku-4-5"}
		kill := func() {}
		for turn := range 24 {
			if turn%killEvery == 0 {
				kill()
				agent.URL, kill = startProxy(t, args...)
			}
			agent.Stream = turn%2 == 0
			_, err := agent.Say(t.Context(), words(turn, 150))
			require.NoError(t, err)
		}
		for _, req := range provider.Requests() {
			if bodies = append(bodies, string(req.Body)); req.Summary {
				summaries++
			}
		}
		return bodies, summaries
	}
	unbroken, summaries := run(1000)
	require.GreaterOrEqual(t, summaries, 2)
	killed, _ := run(1)
	assert.Equal(t, unbroken, killed)
}

// Several clients keep the proxy writing, and it is killed at a random moment
// soon after one of them has had an answer.
func TestKilledWhileWritingItLosesNothingAcknowledged(t *testing.T) {
	const clients, roundsPerConversation = 4, 10
	kills := 200
	if testing.Short() {
		kills = 10
	}
	provider := &strict.Provider{ForgetBodies: true, Reply: func(req strict.Request) strict.Reply {
		return strict.Reply{Text: words(req.Number, 30)}
	}}
	dir := t.TempDir()
	args := []string{"-upstream", serveHTTP(t, provider), "-store", dir}
	random := rand.New(rand.NewPCG(1, 2))
	var agents [clients]*agenttest.Agent
	var acknowledged [clients][]string
	total, unacknowledged := 0, 0
	for round := range kills {
		url, kill := startProxy(t, args...)
		answered := make(chan struct{})
		first := sync.OnceFunc(func() { close(answered) })
		var running sync.WaitGroup
		for n := range agents {
			if round%roundsPerConversation == 0 {
				agents[n], acknowledged[n] = &agenttest.Agent{
					Client: http.DefaultClient, API: strict.Anthropic, Model: "claude-haiku-4-5", Stream: n%2 == 0,
					Header: http.Header{transport.ConversationHeader: {fmt.Sprint(round, "-", n)}},
				}, nil
				agents[n].AddUser("Hello.")
			}
			agents[n].URL = url
			running.Go(func() {
				defer first()
				for {
					reply, err := agents[n].Step(t.Context())
					if err != nil {
						assert.NotErrorAs(t, err, new(*agenttest.StatusError))
						return
					}
					acknowledged[n] = append(acknowledged[n], reply.Text)
					agents[n].AddUser(words(round, 60))
					first()
				}
			})
		}
		<-answered
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		kill()
		running.Wait()

		// The store is read before a client's history can mend it.
		for n, agent := range agents {
			stored, messages := storedReplies(t, dir, agent.Header.Get(transport.ConversationHeader))
			require.GreaterOrEqual(t, len(stored), len(acknowledged[n]), "kill %d", round)
			require.Equal(t, strings.Join(acknowledged[n], "|"), strings.Join(stored[:len(acknowledged[n])], "|"), "kill %d", round)
			if messages > 1+2*len(acknowledged[n]) {
				unacknowledged++
			}
			if round%roundsPerConversation == roundsPerConversation-1 {
				total += len(acknowledged[n])
			}
		}
	}
	t.Logf("%d kills, %d replies acknowledged, %d requests cut off after a write", kills, total, unacknowledged)
	assert.GreaterOrEqual(t, total, kills)
	assert.Positive(t, unacknowledged)
}

func storedReplies(t *testing.T, dir, id string) (replies []string, messages int) {
	files, err := store.OpenFiles(dir)
	require.NoError(t, err)
	channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{Store: files, Config: func(string) contextmgr.Config {
		return contextmgr.Config{Budget: 1_000_000}
	}})
	require.NoError(t, err)
	keys, err := channels.Keys(t.Context())
	require.NoError(t, err)
	for _, key := range keys {
		if !strings.HasSuffix(key, "/"+id) {
			continue
		}
		require.NoError(t, channels.Read(t.Context(), key, func(conv *contextmgr.Conversation) error {
			for _, m := range conv.Peek().Messages {
				if messages++; m.Role == contextmgr.RoleAssistant {
					replies = append(replies, m.Text())
				}
			}
			return nil
		}))
	}
	return replies, messages
}
