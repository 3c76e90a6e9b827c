package ollama_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
)

type chatMessage struct {
	Role     string `json:"role"`
	Content  string `json:"content"`
	Thinking string `json:"thinking,omitempty"`
}

type chatRequest struct {
	Model    string         `json:"model"`
	Messages []chatMessage  `json:"messages"`
	Stream   bool           `json:"stream"`
	Truncate *bool          `json:"truncate,omitempty"`
	Options  map[string]int `json:"options,omitempty"`
}

// server is a scripted model that cuts prompts as Ollama does.
type server struct {
	window, bytesPerToken int
	old                   bool // it ignores "truncate"
	strict                bool // it refuses "truncate"
	namesSizes            bool
	omitsCached           bool // from its count

	cuts, latest int
	cached       []chatMessage
	last         chatRequest
}

func (s *server) size(messages []chatMessage) (tokens int) {
	for _, m := range messages {
		text := m.Content
		if _, answer, thinks := strings.Cut(text, "</think>"); thinks {
			text = answer
		}
		tokens += 4 + len(strings.ReplaceAll(text, strings.Repeat(" ", 64), "spaces"))/s.bytesPerToken
	}
	return tokens
}

func (s *server) RoundTrip(req *http.Request) (*http.Response, error) {
	var asked chatRequest
	if err := json.NewDecoder(req.Body).Decode(&asked); err != nil {
		return nil, err
	}
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	s.last = asked
	size := s.size(asked.Messages)
	refusal := ""
	switch {
	case s.strict && asked.Truncate != nil:
		refusal = `unknown field "truncate"`
	case size <= s.window:
	case s.old || asked.Truncate == nil || *asked.Truncate:
		s.cuts++
		for _, m := range asked.Messages[:len(asked.Messages)-1] {
			if size > s.window && m.Role != "system" {
				size -= s.size([]chatMessage{m})
			}
		}
		size = min(size, s.window)
	case s.namesSizes:
		refusal = fmt.Sprintf(`{"error":{"code":400,"message":"request (%d tokens) exceeds the available context size (%d tokens), try increasing it"}}`, size, s.window)
	default:
		refusal = "the input length exceeds the context length"
	}
	if refusal != "" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":%q}`, refusal)
	} else {
		s.latest = size
		if s.omitsCached {
			size = s.uncached(asked.Messages, size)
		}
		fmt.Fprintf(w, `{"message":{"role":"assistant","content":"Noted."},"done":true,"done_reason":"stop","prompt_eval_count":%d}`+"\n", size)
	}
	return w.Result(), nil
}

// uncached takes from a prompt's size the start that it shares with the last, unless it was cut.
func (s *server) uncached(messages []chatMessage, size int) int {
	shared := 0
	for size == s.size(messages) && shared < min(len(messages), len(s.cached)) && messages[shared] == s.cached[shared] {
		shared++
	}
	s.cached = messages
	return max(1, size-s.size(messages[:shared]))
}

// chat is a client that sends its whole history each turn.
type chat struct {
	*testing.T
	client  *http.Client
	request chatRequest
	noticed []int // the windows of the cuts that were reported
}

func newChat(t *testing.T, s *server, numCtx int, stream bool) *chat {
	c := &chat{T: t, request: chatRequest{Model: "local", Stream: stream, Options: map[string]int{"num_predict": 64}}}
	if c.request.Messages = []chatMessage{{Role: "system", Content: "Keep the log."}}; numCtx > 0 {
		c.request.Options["num_ctx"] = numCtx
	}
	winnow, err := transport.New(transport.Config{Base: s, Eager: true, OnEvent: func(e contextmgr.Event) {
		if e.Kind == transport.EventOverflow && e.Detail != "" {
			c.noticed = append(c.noticed, e.Tokens)
		}
	}})
	require.NoError(t, err)
	c.client = winnow.Client()
	return c
}

func (c *chat) add(sentences int) {
	text := strings.Repeat(fmt.Sprintf("Entry %d says that the weather at the northern station held steady. ", len(c.request.Messages)), sentences)
	c.request.Messages = append(c.request.Messages, chatMessage{Role: "user", Content: text})
}

func (c *chat) reply() {
	c.request.Messages = append(c.request.Messages, chatMessage{Role: "assistant", Content: "Noted.", Thinking: "Hm."})
}

func (c *chat) talk(turns, sentences int) {
	for range turns {
		c.add(sentences)
		body, err := json.Marshal(c.request)
		require.NoError(c, err)
		resp, err := c.client.Post("http://ollama.invalid/api/chat", "application/json", bytes.NewReader(body))
		require.NoError(c, err)
		answer, err := io.ReadAll(resp.Body)
		require.NoError(c, err)
		require.NoError(c, resp.Body.Close())
		require.Contains(c, string(answer), "Noted.")
		c.reply()
	}
}

func eachSetting(t *testing.T, test func(t *testing.T, s *server, c *chat)) {
	for i, numCtx := range []int{0, 4096, 32_768} { // The last is more than the model has.
		for j, bytesPerToken := range []int{1, 4, 6} {
			t.Run(fmt.Sprint(numCtx, bytesPerToken), func(t *testing.T) {
				t.Parallel()
				s := &server{window: 4096, bytesPerToken: bytesPerToken}
				test(t, s, newChat(t, s, numCtx, (i+j)%2 == 0))
			})
		}
	}
}

func TestNoPromptIsCutAndTheWindowIsUsed(t *testing.T) {
	for _, namesSizes := range []bool{false, true} {
		eachSetting(t, func(t *testing.T, s *server, c *chat) {
			s.namesSizes = namesSizes
			c.talk(30, 4*s.bytesPerToken)
			largest := 0
			for range 20 {
				c.talk(1, 4*s.bytesPerToken)
				largest = max(largest, s.latest)
			}
			assert.Zero(t, s.cuts)
			assert.Empty(t, c.noticed)
			assert.Greater(t, largest, s.window/2)
		})
	}
}

func TestALongHistoryIsNotCutAtItsFirstRequest(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *server, c *chat) {
		for range 200 {
			c.add(3 * s.bytesPerToken)
			c.reply()
		}
		c.talk(3, 3)
		assert.Zero(t, s.cuts)
	})
}

func TestAnOldServersCutIsNoticedAndNotRepeated(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *server, c *chat) {
		s.old = true
		c.talk(30, 4*s.bytesPerToken)
		early := s.cuts
		c.talk(30, 4*s.bytesPerToken)
		assert.LessOrEqual(t, early, 2)
		assert.Equal(t, early, s.cuts)
		assert.Equal(t, early > 0, len(c.noticed) > 0)
		for _, window := range c.noticed {
			assert.InDelta(t, s.window, window, 300)
		}
	})
}

func TestAnOldServerStopsCuttingALongHistory(t *testing.T) {
	for _, turns := range []int{30, 120} {
		eachSetting(t, func(t *testing.T, s *server, c *chat) {
			s.old = true
			for range turns {
				c.add(3 * s.bytesPerToken)
				c.reply()
			}
			c.talk(6, 3*s.bytesPerToken)
			early := s.cuts
			c.talk(20, 3*s.bytesPerToken)
			assert.Equal(t, early, s.cuts)
		})
	}
}

func TestALowCountIsNotAlwaysACut(t *testing.T) {
	for name, reply := range map[string]chatMessage{
		"reasoning":         {Content: "Noted.", Thinking: strings.Repeat("Let me see. ", 300)},
		"reasoning in text": {Content: "<think>" + strings.Repeat("Let me see. ", 300) + "</think>Noted."},
		"a run of spaces":   {Content: "Noted." + strings.Repeat(" ", 5000) + "."},
	} {
		c := newChat(t, &server{window: 32_768, bytesPerToken: 6}, 0, false)
		reply.Role = "assistant"
		for range 10 {
			c.talk(1, 1)
			c.request.Messages[len(c.request.Messages)-1] = reply
		}
		assert.Empty(t, c.noticed, name)
	}
}

func TestACountWithoutTheCachedPrefixIsNoCut(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *server, c *chat) {
		s.old, s.omitsCached = true, true
		c.talk(5, 4*s.bytesPerToken)
		assert.Empty(t, c.noticed)
		assert.Len(t, s.last.Messages, len(c.request.Messages)-1)

		c.talk(25, 4*s.bytesPerToken)
		early, largest := s.cuts, 0
		for range 30 {
			c.talk(1, 4*s.bytesPerToken)
			largest = max(largest, s.latest)
		}
		assert.LessOrEqual(t, early, 2)
		assert.Equal(t, early, s.cuts)
		assert.Greater(t, largest, s.window/2)
	})
}

func TestACachedPromptSentAgainIsNoCut(t *testing.T) {
	c := newChat(t, &server{window: 32_768, bytesPerToken: 4, omitsCached: true}, 0, false)
	for range 2 {
		c.request.Messages = c.request.Messages[:1]
		c.talk(1, 200)
	}
	assert.Empty(t, c.noticed)
}

func TestACutThatLeavesOnlyTheLastMessageIsNoticed(t *testing.T) {
	c := newChat(t, &server{window: 4096, bytesPerToken: 4, old: true}, 0, false)
	c.talk(1, 100)
	c.talk(3, 10)
	c.talk(1, 80)
	require.Empty(t, c.noticed)
	c.talk(1, 200)
	assert.Len(t, c.noticed, 1)
}

func TestWhatCannotBeShortenedGoesAsTheClientWroteIt(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *server, c *chat) {
		c.request.Messages[0].Content = strings.Repeat("Keep the log in good order. ", 2000)
		c.talk(2, 1)
		assert.Equal(t, 2, s.cuts)
		assert.Equal(t, c.request.Messages[:4], s.last.Messages)
	})
}

func TestAServerThatRefusesTheSwitchIsAskedWithout(t *testing.T) {
	s := &server{window: 4096, bytesPerToken: 4, strict: true}
	newChat(t, s, 4096, false).talk(40, 12)
	assert.Zero(t, s.cuts)
}

func TestTheClientsOwnSwitchStands(t *testing.T) {
	s := &server{window: 4096, bytesPerToken: 4}
	c := newChat(t, s, 4096, false)
	c.request.Truncate = new(true)
	c.talk(1, 1)
	assert.Equal(t, new(true), s.last.Truncate)
}

func TestOurInstructionsDoNotDisplaceTheModelsOwn(t *testing.T) {
	s := &server{window: 4096, bytesPerToken: 4}
	c := newChat(t, s, 4096, false)
	c.request.Messages = nil
	c.talk(2, 1)
	require.Len(t, s.last.Messages, 3)
	assert.Equal(t, "user", s.last.Messages[0].Role)
	assert.Contains(t, s.last.Messages[0].Content, "prune_suggestions")
	assert.Contains(t, s.last.Messages[0].Content, c.request.Messages[0].Content)
}
