package transport_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func (r *rig) sendUnauthorised(a agenttest.Agent, text string) {
	r.t.Helper()
	r.script = []strict.Reply{{Status: http.StatusUnauthorized, Body: "{}"}}
	_, err := a.Say(r.t.Context(), text)
	require.ErrorContains(r.t, err, "status 401")
}

func TestAnUnauthorisedRequestSparesADamagedCopy(t *testing.T) {
	for _, id := range []string{"", "job"} {
		dir := t.TempDir()
		storage := storageInFolder(t, dir)
		r := newRig(t, transport.Config{Budget: 2000, Store: storage.Open()})
		a := r.agentOf("ann", id)
		r.say(a, "Badge 7741.")
		logs, _ := filepath.Glob(filepath.Join(dir, "*.log"))
		data, err := os.ReadFile(logs[0])
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(logs[0], []byte(strings.Replace(string(data), "Badge", "Bodge", 1)), 0o600))
		for turn := range 3 {
			if r.restart(); turn == 2 {
				r.say(a, "Go on.")
			}
			r.sendUnauthorised(*a, "never-authorised")
			assert.Contains(t, storage.Dump(), "Bodge", "%q, turn %d", id, turn)
			assert.NotContains(t, storage.Dump(), "never-authorised")
		}
	}
}

func TestAnUnauthorisedRequestLeavesTheSavings(t *testing.T) {
	for _, store := range []contextmgr.Store{nil, openStore(t)} {
		r := newRig(t, transport.Config{Budget: 1500, Store: store})
		a := r.agent(strict.OpenAIChat, false)
		a.Model = "gpt-4o"
		r.chat(a, 25)
		var before, after contextmgr.Usage
		r.inConversation(func(conv *contextmgr.Conversation) { before = conv.Usage() })
		require.NotZero(t, before.TokensSaved)
		if r.sendUnauthorised(*a, "More."); store != nil {
			r.restart()
		}
		r.inConversation(func(conv *contextmgr.Conversation) { after = conv.Usage() })
		assert.Equal(t, before.TokensSaved, after.TokensSaved)
		assert.Equal(t, before.MoneySaved, after.MoneySaved)
	}
}

func TestARetryDoesNotQuoteTheError(t *testing.T) {
	for body, want := range map[string]string{
		`{"detail":[{"msg":"Bad.","input":"my diagnosis"}]}`:           "status 422",
		`{"error":{"message":"my diagnosis","code":"bad_role"}}`:       "status 422, bad_role",
		`{"error":{"code":"in my diagnosis","type":"invalid_prompt"}}`: "status 422, invalid_prompt",
		`my diagnosis`: "status 422",
	} {
		r := newRig(t, transport.Config{Budget: 8000})
		r.say(r.agent(strict.OpenAIChat, false), "my diagnosis", strict.Reply{Status: http.StatusUnprocessableEntity, Body: body})
		require.Equal(t, 1, r.count(transport.EventRetried))
		assert.NotContains(t, fmt.Sprint(r.events), "diagnosis")
		for _, e := range r.events {
			if e.Kind == transport.EventRetried {
				assert.True(t, strings.HasSuffix(e.Detail, want), e.Detail)
			}
		}
	}
}
