package accuracy

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/canned"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// liveModel is a model behind an OpenAI-compatible server.
type liveModel struct{ baseURL, key, name string }

func liveModelFrom(getenv func(string) string) (liveModel, bool) {
	return liveModel{
		baseURL: strings.TrimSuffix(cmp.Or(getenv("OPENAI_BASE_URL"), "https://api.openai.com/v1"), "/"),
		key:     getenv("OPENAI_API_KEY"), name: cmp.Or(getenv("OPENAI_MODEL"), "gpt-4o-mini"),
	}, getenv("OPENAI_API_KEY") != ""
}

// suggester asks once for a pause, however many thresholds are tried on it.
func (m liveModel) suggester(Pause) Suggester {
	var reply string
	return func(ctx context.Context, request []contextmgr.Message) (_ string, err error) {
		if reply == "" {
			reply, err = m.ask(ctx, request)
		}
		return reply, err
	}
}

func (m liveModel) ask(ctx context.Context, request []contextmgr.Message) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	var msgs []contextmgr.Message
	for _, msg := range request {
		msgs = append(msgs, contextmgr.Message{Role: msg.Role, Parts: msg.Parts})
	}
	empty, err := wire.ParseRequest(wire.OpenAIChat, fmt.Appendf(nil, `{"model":%s,"messages":[]}`, rawjson.Quote(m.name)))
	if err != nil {
		return "", err
	}
	body, err := empty.Encode(append(msgs, contextmgr.User("Before we go on, reply with your prune suggestions.")))
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.baseURL+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + m.key}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err != nil {
		return "", err
	}
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the model answered %d: %s", resp.StatusCode, provider.ErrorMessage(string(body)))
	}
	reply, err := wire.ParseReply(wire.OpenAIChat, body)
	return cmp.Or(reply.Message.Text(), "Nothing."), err
}

func TestTheLivePathAgainstAScriptedServer(t *testing.T) {
	var asked atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			http.Error(w, `{"error":{"message":"wrong key"}}`, http.StatusUnauthorized)
			return
		}
		asked.Add(1)
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, strict.Validate("openai-chat", body))
		assert.Contains(t, string(body), "[msg:004]")
		const reply = `Here you are. <prune_suggestions><suggestion id="msg:006" confidence="0.7" reason="used" /></prune_suggestions>`
		_, _ = fmt.Fprintf(w, canned.For(string(wire.OpenAIChat)).ReplyFormat, rawjson.Quote(reply), 0)
	}))
	defer server.Close()
	env := map[string]string{"OPENAI_BASE_URL": server.URL}
	_, ok := liveModelFrom(func(name string) string { return env[name] })
	require.False(t, ok, "no key, no call")

	env["OPENAI_API_KEY"] = "right"
	model, _ := liveModelFrom(func(name string) string { return env[name] })
	pauses := generatedPauses(t, model.suggester)
	assert.Equal(t, len(pauses), pruneAll(t, pauses, 0.6, false).Pruned)
	assert.Zero(t, pruneAll(t, pauses, 0.8, false).Pruned)
	assert.EqualValues(t, len(pauses), asked.Load())

	model.key = "wrong"
	_, err := generatedPauses(t, model.suggester)[0].Prune(t.Context(), 0.8, true)
	assert.ErrorContains(t, err, "401: wrong key")
}
