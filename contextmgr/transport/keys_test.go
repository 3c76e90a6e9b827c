package transport_test

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// Stores hold conversations under these keys, so a change to any of them orphans
// users' data. If a test here fails, mend the code and leave the vector.

// keyVector is a request and the key that it gets. By default it is a greeting
// in Chat, with no credentials.
type keyVector struct {
	name, url, body string
	header          http.Header
	id              string // given in the context
	key             string
}

const (
	keyHost    = "https://provider.invalid"
	keyChatURL = keyHost + "/v1/chat/completions"
)

// keyAfter sends v, and returns the one key that this added.
func keyAfter(t *testing.T, winnow *transport.Transport, v keyVector) string {
	t.Helper()
	ctx := t.Context()
	before, err := winnow.Channels().Keys(ctx)
	require.NoError(t, err)
	if v.id != "" {
		ctx = transport.WithConversation(ctx, v.id)
	}
	body := cmp.Or(v.body, chatOfTurns("Hello."))
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(v.url, keyChatURL), strings.NewReader(body))
	require.NoError(t, err)
	if v.header != nil {
		req.Header = v.header
	}
	resp, err := winnow.RoundTrip(req)
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	require.Equal(t, http.StatusOK, resp.StatusCode)

	after, err := winnow.Channels().Keys(ctx)
	require.NoError(t, err)
	added := slices.DeleteFunc(after, func(key string) bool { return slices.Contains(before, key) })
	require.Len(t, added, 1)
	return added[0]
}

func keyedTransport(t *testing.T, account func(*http.Request) string) *transport.Transport {
	winnow, err := transport.New(transport.Config{Base: &strict.Provider{}, Budget: 50_000, Account: account})
	require.NoError(t, err)
	return winnow
}

func checkKeyVectors(t *testing.T, account func(*http.Request) string, vectors []keyVector) {
	for _, v := range vectors {
		t.Run(v.name, func(t *testing.T) { assert.Equal(t, v.key, keyAfter(t, keyedTransport(t, account), v)) })
	}
}

// chatOfTurns returns a body in which the user and the assistant take turns.
func chatOfTurns(texts ...string) string {
	for i, text := range texts {
		texts[i] = `{"role":"` + []string{"user", "assistant"}[i%2] + `","content":"` + text + `"}`
	}
	return `{"model":"m","messages":[` + strings.Join(texts, ",") + `]}`
}

func TestKeysOfNamedConversations(t *testing.T) {
	named := http.Header{transport.ConversationHeader: {"ticket-7"}}
	long := strings.Repeat("a", 255)
	checkKeyVectors(t, nil, []keyVector{
		{name: "header", header: named, key: "65btmda65zliwjks4egg/ticket-7"},
		{name: "context before header", header: named, id: "team/Åse 1", key: "65btmda65zliwjks4egg/team/Åse 1"},
		{name: "longest whole ID", id: long + "b", key: "65btmda65zliwjks4egg/" + long + "b"},
		{name: "over-long ID", id: long + "bc", key: "65btmda65zliwjks4egg/" + long + "b…1f3e1c7cf7a271a450bc464b93ecbbaed45bccb6b7bbae37f05843b4ee8819af"},
		{name: "over-long ID cut inside a letter", id: long + "é", key: "65btmda65zliwjks4egg/" + long + "…4b193901682eb0097c0c861742a85b3c534a11db5e8e5864481134cef8992b65"},
	})
}

func TestKeysOfUnnamedConversations(t *testing.T) {
	checkKeyVectors(t, nil, []keyVector{
		{name: "chat", key: "65btmda65zliwjks4egg~tetxwqcpv3kbreph6sri"},
		{name: "another first message", body: chatOfTurns("Good morning."), key: "65btmda65zliwjks4egg~7sfwyz22oha7lk4hwgs4"},
		{name: "later messages", body: chatOfTurns("Hello.", "Hi.", "Bye."), key: "65btmda65zliwjks4egg~tetxwqcpv3kbreph6sri"},
		{name: "a tag", body: chatOfTurns(`[msg:001][tokens:6][tally:6]\nHello.`), key: "65btmda65zliwjks4egg~tetxwqcpv3kbreph6sri"},
		{
			name: "a system prompt", key: "65btmda65zliwjks4egg~tetxwqcpv3kbreph6sri",
			body: `{"model":"m","messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Hello."}]}`,
		},
		{
			name: "a linked image", key: "65btmda65zliwjks4egg~maqmjrxyj6763eaizpxa",
			body: `{"model":"m","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://shop.invalid/a.png"}}]}]}`,
		},
		{
			name: "an inline image", key: "65btmda65zliwjks4egg~pbhwgcszx5ewrn2nrqbn",
			body: `{"model":"m","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}]}`,
		},
		{
			name: "responses", key: "4pywkgl4vlgj4ks3kjcl~tetxwqcpv3kbreph6sri",
			url: keyHost + "/v1/responses", body: `{"model":"m","input":"Hello."}`,
		},
		{
			name: "anthropic", key: "hdltai736wnc3u4kiajs~tetxwqcpv3kbreph6sri",
			url: keyHost + "/v1/messages", body: `{"model":"m","max_tokens":64,"messages":[{"role":"user","content":"Hello."}]}`,
		},
		{
			name: "gemini", key: "hr62suvxuqs6cvluwszb~tetxwqcpv3kbreph6sri",
			url: keyHost + "/v1beta/models/m:generateContent", body: `{"contents":[{"role":"user","parts":[{"text":"Hello."}]}]}`,
		},
	})
}

func TestKeysOfForks(t *testing.T) {
	const call = `{"model":"m","messages":[{"role":"user","content":"Hello."},
		{"role":"assistant","tool_calls":[{"id":"c1","type":"function","function":{"name":"look","arguments":"{\"b\": 1, \"a\": 2}"}}]},
		{"role":"tool","tool_call_id":"c1","content":"Nothing."}]}`
	const block = `\n<prune_suggestions><suggestion id=\"msg:001\" confidence=\"0.9\" reason=\"old\" /></prune_suggestions>`
	for _, v := range []keyVector{
		{name: "at a user's message", body: chatOfTurns("Hello.", "Hi.", "Coffee?"), key: "65btmda65zliwjks4egg~ihjwvhgjfyqqq2jqheiy"},
		{name: "at a reply", body: chatOfTurns("Hello.", "Welcome.", "Tea?"), key: "65btmda65zliwjks4egg~zpq2le2xy7pqwdxpybqv"},
		{name: "at that reply, raw", body: chatOfTurns("Hello.", "Welcome."+block, "Tea?"), key: "65btmda65zliwjks4egg~zpq2le2xy7pqwdxpybqv"},
		{name: "at a call", body: call, key: "65btmda65zliwjks4egg~n6kxuywx5akjis4qe3qd"},
		{name: "where the history stops short", body: chatOfTurns("Hello."), key: "65btmda65zliwjks4egg~tetxwqcpv3kbreph6sri."},
	} {
		t.Run(v.name, func(t *testing.T) {
			winnow := keyedTransport(t, nil)
			keyAfter(t, winnow, keyVector{body: chatOfTurns("Hello.", "Hi.", "Tea?")})
			assert.Equal(t, v.key, keyAfter(t, winnow, v))
		})
	}
}

func TestKeysOfCredentials(t *testing.T) {
	header := func(pairs ...string) http.Header {
		h := http.Header{}
		for pair := range slices.Chunk(pairs, 2) {
			h.Add(pair[0], pair[1])
		}
		return h
	}
	checkKeyVectors(t, nil, []keyVector{
		{name: "none", id: "c", key: "65btmda65zliwjks4egg/c"},
		{name: "another host", id: "c", url: "https://gateway.invalid:8443/v1/chat/completions", key: "5z7j7m56lwi3s3crgqav/c"},
		{name: "bearer", id: "c", header: header("Authorization", "Bearer k"), key: "n37vjs2qsxmke7hteiao/c"},
		{name: "x-api-key", id: "c", header: header("X-Api-Key", "k"), key: "3kbheb2dcmr2lbua3uhy/c"},
		{name: "x-goog-api-key", id: "c", header: header("X-Goog-Api-Key", "k"), key: "ynvhdycp46fs44p262oz/c"},
		{name: "api-key", id: "c", header: header("Api-Key", "k"), key: "hnc7aihxlzm2we4yz5jn/c"},
		{name: "query", id: "c", url: keyChatURL + "?key=k&api-version=1", key: "plaujltgum67qeypvuly/c"},
		{name: "user in the URL", id: "c", url: "https://ada:k@provider.invalid/v1/chat/completions", key: "ldd3qldknzl6tjnqiuu6/c"},
		{name: "cookie", id: "c", header: header("Cookie", "login=k"), key: "tgvdqy5w3gvy3giuh3qq/c"},
		{
			name: "bearer, and headers that do not count", id: "c", key: "n37vjs2qsxmke7hteiao/c",
			header: header("Authorization", "Bearer k", "Cookie", "login=k", "Idempotency-Key", "1", "User-Agent", "sdk"),
		},
		{
			name: "organisation and project", id: "c", key: "kzog5m7exllcy3fyh24b/c",
			header: header("OpenAI-Project", "p", "Authorization", "Bearer k", "OpenAI-Organization", "o"),
		},
		{
			name: "a gateway's own headers", id: "c", key: "tjx2plprjoghaipks2ce/c",
			header: header("Gateway-Auth", "a", "Gateway-Token", "t", "Gateway-Secret", "s", "Gateway-Account-Id", "i"),
		},
	})
}

func TestKeysOfAnAccount(t *testing.T) {
	checkKeyVectors(t, func(*http.Request) string { return "tenant-1" }, []keyVector{
		{name: "named", id: "c", key: "q7cywnzb43k3pwyxb7pl/c"},
		{name: "with credentials", id: "c", header: http.Header{"Authorization": {"Bearer k"}}, key: "q7cywnzb43k3pwyxb7pl/c"},
		{name: "unnamed", key: "q7cywnzb43k3pwyxb7pl~tetxwqcpv3kbreph6sri"},
	})
}
