package transport_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// wiretap notes what passes through it, and may change replies as servers vary them.
type wiretap struct {
	next           http.RoundTripper
	vary           func(reply string) string
	request, reply string
	header         http.Header
}

func (w *wiretap) RoundTrip(req *http.Request) (*http.Response, error) {
	sent, _ := io.ReadAll(req.Body)
	req.Body = io.NopCloser(bytes.NewReader(sent))
	header := req.Header.Clone()
	resp, err := w.next.RoundTrip(req)
	if err != nil || req.Header.Get(transport.PurposeHeader) != "" {
		return resp, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if w.request, w.reply, w.header = string(sent), string(reply), header; w.vary != nil {
		w.reply = w.vary(w.reply)
	}
	passed := *resp
	passed.Body, passed.ContentLength = io.NopCloser(iotest.HalfReader(strings.NewReader(w.reply))), -1
	return &passed, err
}

func seedCount(usual int) int {
	if seeds, err := strconv.Atoi(os.Getenv("WINNOW_SEEDS")); err == nil {
		return seeds
	}
	return usual
}

// Before a conversation's first edit, bytes are equal in both directions. With that
// edit come the instructions, the tags and the tool, all at once.
func TestPromiseUntouched(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for seed := range seedCount(4) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				playUntouched(t, api, stream, rand.New(rand.NewPCG(uint64(seed), uint64(len(api)))))
			})
		}
	})
}

func playUntouched(t *testing.T, api string, stream bool, dice *rand.Rand) {
	files, err := store.OpenFiles(t.TempDir())
	require.NoError(t, err)
	provider, client := &wiretap{}, &wiretap{}
	r := newDefaultRig(t, transport.Config{Budget: 3000 + dice.IntN(3000), Base: provider, Store: files})
	provider.next = r.provider
	if stream && api != strict.BedrockConverse && api != strict.Ollama {
		provider.vary = func(events string) string {
			events = strings.Replace(events, "\n\n", "\n\n: still here\n\n", dice.IntN(4))
			return strings.ReplaceAll(events, "\n", []string{"\n", "\r\n"}[dice.IntN(2)])
		}
	}
	a := r.reader(api, stream)
	client.next, a.Client = a.Client.Transport, &http.Client{Transport: client}
	lookalikes := []string{"", "[msg:002] is it. ", "[msg:002][tokens:7][tally:9]\n", suggest(2), " \n"}
	a.AddUser("Count the fruit.")
	for turn := 0; ; turn++ {
		require.Less(t, turn, 200, "no edit came")
		if dice.IntN(6) == 0 {
			r.restart()
		}
		want := strict.Reply{Thinking: []string{"", "Hm."}[dice.IntN(2)], Text: lookalikes[dice.IntN(len(lookalikes))] + prose(turn, dice.IntN(60))}
		if dice.IntN(2) == 0 {
			want.Calls = []strict.Call{readPage}
		}
		reply := r.step(a, want)
		if r.hides() {
			assert.Greater(t, turn, 3)
			assert.True(t, offersRecall(provider.request))
			assert.Contains(t, provider.request, "<context_management>")
			assert.Regexp(t, `\[msg:\d+\]\[tokens:`, provider.request)
			break
		}
		require.Equal(t, client.request, strings.Replace(provider.request, `,"truncate":false`, "", 1), "turn %d", turn)
		require.Equal(t, client.header, provider.header)
		require.Equal(t, provider.reply, client.reply, "turn %d", turn)
		if len(reply.Calls) > 0 {
			a.AddResult(reply.Calls[0], prose(turn, dice.IntN(300)))
		} else {
			a.AddUser(prose(turn, dice.IntN(60)))
		}
	}
	r.requireUntroubled()
	assert.Len(t, r.keys(), 1)
}

func TestAnUntouchedStreamThatBreaksOffArrivesAsFarAsItGot(t *testing.T) {
	provider := &wiretap{vary: func(events string) string { return events[:len(events)/2] }}
	r := newDefaultRig(t, transport.Config{Budget: 3000, Base: provider})
	provider.next = r.provider
	a := r.agent(strict.Anthropic, true)
	a.AddUser("Hello.")
	resp, err := a.Client.Do(a.Request(t.Context()))
	require.NoError(t, err)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Equal(t, provider.reply, string(got))
}

func TestAnUntouchedConversationIsFollowed(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newDefaultRig(t, transport.Config{Budget: 3000})
		r.say(r.agent(api, stream), "Hello.", strict.Reply{Text: "Good morning."})
		r.inConversation(func(conv *contextmgr.Conversation) {
			messages := conv.Peek().Messages
			require.Len(t, messages, 3)
			assert.Equal(t, "Good morning.", messages[2].Text())
			assert.Zero(t, conv.Usage().TokensSaved)
		})
	})
}

func TestACallersChangeCountsAsTheFirstEdit(t *testing.T) {
	for name, change := range map[string]func(*contextmgr.Conversation) error{
		"erasure":  func(conv *contextmgr.Conversation) error { return conv.Erase(3) },
		"pin":      func(conv *contextmgr.Conversation) error { return conv.Pin(3) },
		"settings": func(conv *contextmgr.Conversation) error { return conv.SetSettings(contextmgr.Settings{Budget: 9000}) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newDefaultRig(t, transport.Config{Budget: 8000})
			a := r.reader(strict.OpenAIChat, false)
			r.prunable(a)
			r.inConversation(func(conv *contextmgr.Conversation) { require.NoError(t, change(conv)) })
			r.say(a, "Go on.")
			assert.Contains(t, r.last(), "[msg:002]")
			assert.True(t, offersRecall(r.last()))
			assert.Equal(t, name != "erasure", strings.Contains(r.last(), mark))
		})
	}
}

func TestAShortHistoryIsUntouchedThoughItOpensLikeAnEditedOne(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Budget: 1500})
	long, short := r.agent(strict.OpenAIChat, false), r.agent(strict.OpenAIChat, false)
	r.chat(long, 25)
	require.True(t, r.edited())
	short.History = slices.Clone(long.History[:4])
	short.AddUser("Something else.")
	sent := string(short.Body())
	r.step(short)
	assert.Equal(t, sent, r.last())
}

func TestAChangingSystemPromptChangesNoMessage(t *testing.T) {
	r := newRig(t, roomy)
	a := r.agent(strict.Anthropic, false)
	previous := ""
	for turn := range 8 {
		a.System = "Be brief. " + prose(turn, turn*turn%7*20)
		r.chat(a, 1)
		if previous != "" {
			requireExtends(t, previous, r.last())
		}
		previous = r.last()
		r.inConversation(func(conv *contextmgr.Conversation) {
			tallies := regexp.MustCompile(`tally:(\d+)`).FindAllStringSubmatch(previous, -1)
			newest, _ := strconv.Atoi(tallies[len(tallies)-1][1])
			turns := conv.Usage().Turns
			assert.InDelta(t, turns[len(turns)-1].Sent, newest, 10, "the newest tally is true")
		})
	}
}

// The scripted model suggests a step from a few turns back on every tenth turn.
func TestPrunesDoNotRaiseTheBill(t *testing.T) {
	t.Parallel()
	bill := func(suggests bool) (total float64) {
		r := newRig(t, transport.Config{Budget: 200_000, Cache: true})
		r.provider.Cache = true
		a := r.reader(strict.Anthropic, false)
		a.AddUser("Read all the pages.")
		for turn := range 60 {
			reply := calling("Next.", readPage)
			if suggests && turn%10 == 9 {
				reply.Text += suggest(2*turn - 6)
			}
			a.AddResult(r.step(a, reply).Calls[0], prose(turn, 300))
		}
		require.Equal(t, suggests, r.count(contextmgr.EventPruneSuggestion) > 0)
		for _, req := range r.provider.Requests() {
			total += 0.1*float64(req.Cached) + 1.25*float64(req.Written)
		}
		return total
	}
	assert.LessOrEqual(t, bill(true), bill(false))
}

func TestAReplyListsItsEarlierRounds(t *testing.T) {
	t.Parallel()
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newDefaultRig(t, transport.Config{Budget: 8000})
		a := r.reader(api, stream)
		r.bury(a)
		before := len(r.provider.Requests())
		reply := r.step(a, calling("Let me look.", recallKey), calling("Under the heron."))
		first := slices.DeleteFunc(r.provider.Requests()[before:], isSummary)[0]
		assert.Regexp(t, fmt.Sprintf(`"winnow_earlier_rounds":\[\{"input_tokens":%d,[^{]*"output_tokens":[1-9]\d*\}\]`, first.Tokens), reply.Raw)
		assert.NotContains(t, r.say(a, "Thanks.").Raw, "winnow_")
	})
}
