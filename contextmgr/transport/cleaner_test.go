package transport_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const usersTag = "[msg:907][tokens:114][tally:2310]"

func TestTheUsersOwnTagsStay(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Budget: 10_000, Eager: true})
		r.provider.ChunkRunes = 3
		a := r.agent(api, stream)
		const answer = "[msg:142] failed, after " + usersTag + " did."
		assert.Equal(t, answer, r.say(a, usersTag+"\nqueue [msg:142] timeout", strict.Reply{Text: answer + " [msg:003][tokens:9][tally:90)"}).Text)
		r.say(a, "Thanks.")
		assert.Contains(t, r.last(), usersTag+`\nqueue`)
		assert.Contains(t, r.last(), answer)
		assert.NotContains(t, r.last(), "tally:90)")
		assert.Len(t, r.keys(), 1)
	})
}

func TestAnIDAtTheStartGoesOnlyIfItCouldBeOurs(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Budget: 10_000})
		r.provider.ChunkRunes = 3
		a := r.agent(api, stream)
		assert.Equal(t, "Hi.", r.say(a, "Hello.", strict.Reply{Text: "[msg:003] Hi."}).Text)
		assert.Equal(t, "Yes.", r.say(a, "Well?", strict.Reply{Text: "[msg:005] [tokens:5] [tally:70]\nYes."}).Text)
		assert.Equal(t, "[msg:404] is the code.", r.say(a, "Which?", strict.Reply{Text: "[msg:404] is the code."}).Text)
		r.say(a, "Thanks.")
		assert.Len(t, r.keys(), 1)
	})
}

func TestAnErasedMessageThatStartsLikeATagStaysErased(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 10_000, Eager: true})
	a := r.agent(strict.OpenAIChat, false)
	r.say(a, "Hello.")
	r.say(a, usersTag+"\n"+mark)
	r.inConversation(func(conv *contextmgr.Conversation) { require.NoError(t, conv.Erase(4)) })
	r.say(a, "Thanks.")
	assert.NotContains(t, r.last(), mark)
}

func TestOnlyATagThatWasSentIsTakenOutOfCode(t *testing.T) {
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newRig(t, transport.Config{Budget: 10_000, Eager: true})
		r.provider.ChunkRunes = 3
		a := r.agent(api, stream)
		r.say(a, "x := 1")
		sent := regexp.MustCompile(`\[msg:002\]\S+?\]\[tally:\d+\]`).FindString(r.last())
		require.NotEmpty(t, sent)
		const code = "x := 1\n" + usersTag + "\n```"
		assert.Equal(t, "```go\n"+code, r.say(a, "Again.", strict.Reply{Text: "```go\n" + sent + "\n" + code}).Text)
		r.say(a, "Thanks.")
		assert.Equal(t, 1, strings.Count(r.last(), sent))
		assert.Len(t, r.keys(), 1)
	})
}

func TestCitationsOfARecallRoundNameTheClientsDocument(t *testing.T) {
	var provider http.RoundTripper
	const cites = `"citations":[{"type":"char_location","document_index":0}],`
	r := newRig(t, transport.Config{Budget: 8000, Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := provider.RoundTrip(req)
		require.NoError(t, err)
		body, err := io.ReadAll(resp.Body)
		return respond(resp.StatusCode, "application/json", strings.Replace(string(body), `"text":"Cited`, cites+`"text":"Cited`, 1)), err
	})})
	provider = r.provider
	a := r.reader(strict.Anthropic, false)
	r.provider.BindThinking = false
	attach := func(text string) {
		document := agenttest.Object{"type": "document", "citations": agenttest.Object{"enabled": true},
			"source": agenttest.Object{"type": "text", "media_type": "text/plain", "data": text}}
		a.History = append(a.History, agenttest.Object{"role": "user", "content": []any{document}})
	}
	r.chat(a, 3)
	attach(mark + prose(1, 2500))
	r.step(a)
	for strings.Contains(r.last(), `"document"`) {
		require.Less(t, len(a.History), 200)
		r.say(a, prose(len(a.History), 300))
	}
	attach("Terms.")
	reply := r.step(a, calling("Cited first.", recallKey), calling("Cited again.\n\n"+suggest(3)))
	assert.Equal(t, 2, strings.Count(reply.Raw, `"document_index":1`), reply.Raw)
	r.say(a, "Thanks.")
	assert.Equal(t, 1, strings.Count(r.last(), "Cited again."))
	assert.NotContains(t, r.last(), "document_index")
	assert.Len(t, r.keys(), 1)
}
