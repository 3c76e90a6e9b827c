package bedrockconverse_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/tokenizer"
)

const (
	tag        = "[msg:003][tokens:9][tally:99]\n"
	cachePoint = `{"cachePoint":{"type":"default","ttl":"1h"}}`
	image      = `{"image":{"format":"png","source":{"bytes":"AAAA"}}}`
	document   = `{"document":{"name":"d","format":"pdf","source":{"bytes":"AAAA"}}}`
	thought    = `{"reasoningContent":{"reasoningText":{"text":"Hm.","signature":"signed"}}}`
	call       = `{"toolUse":{"toolUseId":"1","name":"read","input":{"z":1,"a":2}}}`
	toolSpec   = `{"toolSpec":{"name":"recall","description":"The client's own.","inputSchema":{"json":{"type":"object"}}}}`
)

func api(t testing.TB) provider.Provider {
	p, err := apis.Named("bedrock-converse")
	require.NoError(t, err)
	return p
}

func list(raws ...string) string { return rawjson.NewArray(raws) }
func text(s string) string       { return `{"text":` + rawjson.Quote(s) + `}` }
func user(blocks ...string) string {
	return `{"role":"user","content":` + list(blocks...) + `}`
}
func assistant(blocks ...string) string {
	return `{"role":"assistant","content":` + list(blocks...) + `}`
}
func result(blocks ...string) string {
	return `{"toolResult":{"toolUseId":"1","content":` + list(blocks...) + `}}`
}

func parse(t *testing.T, body string) *provider.Request {
	r, err := provider.ParseRequest(api(t), body)
	require.NoError(t, err)
	return r
}

// edited returns a history as it is written after a change.
func edited(t *testing.T, change func(msgs []contextmgr.Message) []contextmgr.Message, history ...string) string {
	body := `{"messages":` + list(history...) + `}`
	msgs := parse(t, body).Messages
	for i := range msgs {
		msgs[i].Edited = true
	}
	written, err := parse(t, body).Encode(change(msgs))
	require.NoError(t, err)
	return rawjson.Of(string(written)).Get("messages").Raw()
}

func without(indexes ...int) func([]contextmgr.Message) []contextmgr.Message {
	return func(msgs []contextmgr.Message) (kept []contextmgr.Message) {
		for i, m := range msgs {
			if !slices.Contains(indexes, i) {
				kept = append(kept, m)
			}
		}
		return kept
	}
}

func TestTheURLLeadsToTheModelTable(t *testing.T) {
	const id = "us.anthropic.claude-opus-4-5-20251101-v1%3A0"
	for _, path := range []string{
		"/model/" + id, "/gateway/model/global.anthropic.claude-opus-4-5-20251101-v1:0",
		"/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Ainference-profile%2F" + id,
	} {
		u, err := url.Parse(path + "/converse-stream")
		require.NoError(t, err)
		route, ok := apis.Route(u)
		require.True(t, ok && route.Stream, path)
		model, _ := tokenizer.Lookup(route.Model)
		assert.Equal(t, "claude-opus-4-5", model.Name)
		assert.Equal(t, path+"/converse", route.Provider.Unstreamed(u).String())
	}
	for _, path := range []string{"/model/m/invoke", "/converse", "/model/converse", "/model/m/converse?X-Amz-Signature=s", "/model/arn:aws:bedrock:r:1:prompt%2FP:1/converse"} {
		u, err := url.Parse(path)
		require.NoError(t, err)
		_, ok := apis.Route(u)
		assert.False(t, ok, path)
	}
}

func TestPlainRequests(t *testing.T) {
	for fields, want := range map[string]bool{
		`"toolConfig":{"toolChoice":{"auto":{}}},"outputConfig":{"effort":"low"}`: false,
		`"toolConfig":{"toolChoice":{"any":{}}}`:                                  true,
		`"toolConfig":{"toolChoice":{"tool":{"name":"a"}}}`:                       true,
		`"outputConfig":{"textFormat":{"type":"json_schema"}}`:                    true,
		`"messages":` + list(user(text("Hi")), assistant(text("{"), cachePoint)):  true,
	} {
		assert.Equal(t, want, parse(t, `{"messages":[],`+fields+`}`).Plain, fields)
	}
}

func TestAResultTakesATagOrAStub(t *testing.T) {
	const (
		object = `{"json":{"z":1,"a":2}}`
		file   = `{"document":{"name":"d","format":"md","source":{"bytes":"SGk="}}}`
		found  = `{"searchResult":{"title":"T","source":"S","content":[{"text":"C"}]}}`
	)
	for _, c := range []struct{ was, reads, tagged, stubbed string }{
		{result(text("a"), text("b")), "a\nb", result(text(tag+"a"), text("b")), result(text("stub"))},
		{result(object, image), `{"a":2,"z":1}`, result(text(tag), object, image), result(text("stub"), image)},
		{result(file), "Hi", result(text(tag), file), result(text("stub"))},
		{result(found), "T\nS\nC", result(found), result(text("stub"))},
		{result(), "", result(text(tag)), result(text("stub"))},
	} {
		for written, want := range map[string]string{tag + c.reads: c.tagged, "stub": c.stubbed} {
			assert.Equal(t, list(user(want)), edited(t, func(msgs []contextmgr.Message) []contextmgr.Message {
				assert.Equal(t, c.reads, msgs[0].Parts[0].Text)
				msgs[0].Parts[0].Text = written
				return msgs
			}, user(c.was)))
		}
	}
}

func TestWhatMustNotChangeIsSealedOrOpaque(t *testing.T) {
	r := parse(t, `{"messages":`+list(user(result(text("a"), `{"novel":{}}`), `{"guardContent":{"text":{"text":"Mine."}}}`, `{"novel":{"a":"b"}}`),
		assistant(thought, `{"reasoningContent":{"redactedContent":"AAAA"}}`, `{"citationsContent":{"content":[{"text":"Cited."}]}}`,
			`{"toolUse":{"type":"server_tool_use","toolUseId":"1"}}`, result(text("Found."))))+`}`)
	parts := slices.Concat(r.Messages[0].Parts, r.Messages[1].Parts)
	require.Len(t, parts, 9)
	for _, p := range parts {
		assert.True(t, p.Sealed || p.Kind == contextmgr.PartOpaque, p)
	}
}

func TestRolesAlternateFromTheUser(t *testing.T) {
	a, b, c, d := text("a"), text("b"), text("c"), text("d")
	history, gap := []string{user(a), assistant(b), user(c), assistant(d)}, user(text("[omitted]"))
	assert.Equal(t, list(user(a, c), assistant(d)), edited(t, without(1), history...))
	assert.Equal(t, list(gap, assistant(b), gap, assistant(d)), edited(t, without(0, 2), history...))
	assert.Equal(t, list(assistant(b), assistant(c)), edited(t, without(2), assistant(b), assistant(c), user(d)), "the client's own order stays")
}

func TestOnlyClaudeGetsTextBesideResults(t *testing.T) {
	r := parse(t, `{"messages":`+list(user(text("a")), assistant(call), user(result()), assistant(text("b")), user(text("c")))+`}`)
	for alternate, want := range map[bool]string{
		false: user(result(), text("c")),
		true:  user(result()) + "," + assistant(text("[omitted]")) + "," + user(text("c")),
	} {
		r.Alternate = alternate
		body, err := r.Encode(without(3)(r.Messages))
		require.NoError(t, err)
		assert.Equal(t, `{"messages":`+list(user(text("a")), assistant(call), want)+`}`, string(body))
	}
}

func TestACachePointOutlivesItsMessage(t *testing.T) {
	a, b := text("a"), text("b")
	assert.Equal(t, list(user(a, cachePoint), assistant(thought)), edited(t, without(2), user(a), assistant(thought), user(b, cachePoint)))
	assert.Equal(t, list(user(a, cachePoint)), edited(t, without(1), user(a, cachePoint), assistant(b, cachePoint)))
	assert.Equal(t, time.Hour, parse(t, `{"messages":`+list(user(a, cachePoint))+`}`).CacheLife())
}

func TestABlockThatGoesLeavesTheRestValid(t *testing.T) {
	lessFirst := func(msgs []contextmgr.Message) []contextmgr.Message {
		msgs[0].Parts = msgs[0].Parts[1:]
		return msgs
	}
	assert.Equal(t, list(user(text("a"), cachePoint)), edited(t, lessFirst, user(image, cachePoint, text("a"))))
	assert.Equal(t, list(user(document, text("[omitted]"))), edited(t, lessFirst, user(text("a"), document)))
}

func TestCitationsGoWithTheirDocument(t *testing.T) {
	const cited = `{"citationsContent":{"content":[{"text":"So."}],"citations":[{"location":{"documentPage":{"documentIndex":0}}}]}}`
	history := []string{user(text("a"), document), assistant(call), user(text("b")), assistant(cited)}
	assert.Equal(t, list(user(text("b")), assistant(text("So."))), edited(t, without(0, 1), history...))
	assert.Contains(t, edited(t, without(1), history...), cited)
}

func TestOurToolJoinsTheClientsAndIsCounted(t *testing.T) {
	r := parse(t, `{"toolConfig":{"tools":`+list(toolSpec, cachePoint)+`},"messages":[]}`)
	offer := r.Offer(contextmgr.RecallTool())
	body, err := r.EncodeOffering(nil, offer)
	require.NoError(t, err)
	ours := rawjson.Of(string(body)).Get("toolConfig", "tools").Index(2).Get("toolSpec")
	assert.Equal(t, "winnow_recall", ours.Get("name").Str())
	assert.True(t, ours.Get("inputSchema", "json", "properties").Has("query"))

	cost := func(api wire.API, body string) int {
		r, err := wire.ParseRequest(api, []byte(body))
		require.NoError(t, err)
		return r.Size(tokenizer.O200K()).ToolTokens
	}
	assert.Equal(t,
		cost(wire.Anthropic, `{"tool_choice":{"type":"any"},"tools":[{"name":"recall","description":"The client's own.","input_schema":{"type":"object"}}],"messages":[]}`),
		cost(wire.BedrockConverse, strings.Replace(r.Body, `"tools"`, `"toolChoice":{"any":{}},"tools"`, 1)))
}

func TestASummaryKeepsTheGuardrailAndRoomToThink(t *testing.T) {
	const kept = `"guardrailConfig":{"guardrailIdentifier":"g"},"additionalModelRequestFields":{"thinking":{"budget_tokens":1024}}`
	r := parse(t, `{`+kept+`,"system":[{"text":"Old."}],"toolConfig":{"tools":[`+toolSpec+`]},"inferenceConfig":{"stopSequences":["."],"maxTokens":9},"messages":[]}`)
	assert.JSONEq(t, `{`+kept+`,"system":[{"text":"S"}],"inferenceConfig":{"maxTokens":1324},"messages":[`+user(text("P"))+`]}`,
		string(r.SummaryRequest("S", "P", 300, provider.SummaryForm{}).Body()))
}

func TestStaleThinkingIsDroppedByTheModelsOwnFields(t *testing.T) {
	const want = `{"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}},"anthropic_beta":["thinking-binding-controls-2026-08-01"]}`
	for _, fields := range []string{"null", "{}", `{"thinking":{"type":"adaptive"},"anthropic_beta":[]}`, want} {
		r := parse(t, `{"messages":[],"other":{},"additionalModelRequestFields":`+fields+`}`)
		body, asked := r.Provider.AskToDrop(r, []byte(r.Body), nil)
		require.True(t, asked)
		assert.JSONEq(t, `{"messages":[],"other":{},"additionalModelRequestFields":`+want+`}`, string(body))
	}
}

func TestDetect(t *testing.T) {
	for body, want := range map[string]wire.API{
		`{"system":[{"text":"a"}],"messages":` + list(user(text("a"))) + `}`: wire.BedrockConverse,
		list(user(result())):            wire.BedrockConverse,
		`{"modelId":"m","messages":[]}`: wire.BedrockConverse,
		`{"system":"a","messages":` + list(user(`{"type":"text","text":"a"}`)) + `}`: wire.Anthropic,
	} {
		assert.Equal(t, want, wire.Detect([]byte(body), ""), body)
	}
}
