package ollama_test

import (
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/prune"
)

const block = `<prune_suggestions><suggestion id="msg:002" confidence="0.9" reason="used" /></prune_suggestions>`

func api(t testing.TB) provider.Provider {
	p, err := apis.Named("ollama")
	require.NoError(t, err)
	return p
}

func parse(t *testing.T, body string) *provider.Request {
	r, err := provider.ParseRequest(api(t), body)
	require.NoError(t, err)
	return r
}

func history(t *testing.T, r *provider.Request, msgs []contextmgr.Message) string {
	body, err := r.Encode(msgs)
	require.NoError(t, err)
	return rawjson.Of(string(body)).Get("messages").Raw()
}

func TestRoute(t *testing.T) {
	for path, want := range map[string]bool{"/api/chat": true, "/ollama/api/chat/": true, "/api/generate": false, "/api/chats": false} {
		_, ok := api(t).Route(&url.URL{Path: path})
		assert.Equal(t, want, ok, path)
	}
}

func TestSettings(t *testing.T) {
	type settings struct {
		stream, plain     bool
		window, maxOutput int
	}
	for fields, want := range map[string]settings{
		`"options":null,"format":""`:                   {stream: true},
		`"stream":false,"format":"json"`:               {plain: true},
		`"stream":null,"format":{"type":"object"}`:     {stream: true, plain: true},
		`"logprobs":true`:                              {stream: true, plain: true},
		`"options":{"num_ctx":8192,"num_predict":-2}`:  {stream: true, window: 8192},
		`"options":{"num_ctx":-1,"num_predict":100.0}`: {stream: true, maxOutput: 100},
	} {
		r := parse(t, `{"model":"m",`+fields+`}`)
		assert.Equal(t, want, settings{r.Stream, r.Plain, r.Window, r.MaxOutput}, fields)
	}
}

func TestResultsFindTheirCallsByIDThenNameThenOrder(t *testing.T) {
	r := parse(t, `{"messages":[{"role":"assistant","tool_calls":[{"function":{"name":"a"}},{"function":{"name":"a"}},
		{"function":{"name":"b"}},{"id":"x","function":{"name":"a"}}]},{"role":"tool","tool_call_id":"x"},
		{"role":"tool","tool_name":"b"},{"role":"Tool"},{"role":"tool","tool_name":"a","tool_call_id":"mine"}]}`)
	var ids []string
	for _, m := range r.Messages[1:] {
		ids = append(ids, m.Parts[0].CallID)
	}
	assert.Equal(t, []string{"x", "b#1", "a#1", "a#2"}, ids)
}

func TestEditsKeepAllElse(t *testing.T) {
	r := parse(t, `{"messages":[{"role":"user","content":"See.","images":["AAAA"],"x":1},`+
		`{"role":"assistant","thinking":"Hm.","content":"","tool_calls":[{"function":{"index":0,"name":"a","arguments":{"z":1,"a":2}}}]},`+
		`{"role":"tool","content":"Long.","images":["BBBB"],"tool_name":"a"}]}`)
	msgs := slices.Clone(r.Messages)
	stub := contextmgr.Part{Kind: contextmgr.PartText, Text: "[image]"}
	for i := range msgs {
		msgs[i].Edited = true
	}
	msgs[0].Parts[1], msgs[1].Parts = stub, msgs[1].Parts[1:]
	msgs[2].Parts[0].Text, msgs[2].Parts[1] = "Short.", stub
	assert.Equal(t, `[{"role":"user","content":"See.\n\n[image]","images":[],"x":1},`+
		`{"role":"assistant","content":"","tool_calls":[{"function":{"index":0,"name":"a","arguments":{"z":1,"a":2}}}]},`+
		`{"role":"tool","content":"Short.\n\n[image]","tool_name":"a"}]`, history(t, r, msgs))
}

func TestOurResultTakesThePlaceOfItsCall(t *testing.T) {
	r := parse(t, `{"messages":[{"role":"assistant","tool_calls":[{"function":{"name":"a"}},{"function":{"name":"recall"}},{"function":{"name":"b"}}]},`+
		`{"role":"tool","content":"A"},{"role":"tool","content":"B"}]}`)
	ours := contextmgr.Message{Role: contextmgr.RoleTool, Parts: []contextmgr.Part{{Kind: contextmgr.PartToolResult, CallID: "recall#1", Text: "R"}}}
	assert.Contains(t, history(t, r, slices.Insert(slices.Clone(r.Messages), 1, ours)),
		`{"role":"tool","content":"A"},{"role":"tool","content":"R","tool_name":"recall"},{"role":"tool","content":"B"}]`)
}

func TestASummaryKeepsTheModelLoaded(t *testing.T) {
	r := parse(t, `{"model":"m","keep_alive":"1h","format":"json","tools":[{}],"messages":[],"options":{"num_ctx":8192,"stop":["."],"num_predict":-1}}`)
	assert.JSONEq(t, `{"model":"m","keep_alive":"1h","stream":false,"truncate":false,"think":false,"options":{"num_ctx":8192,"num_predict":300},
		"messages":[{"role":"system","content":"S"},{"role":"user","content":"P"}]}`, string(r.SummaryRequest("S", "P", 300, provider.SummaryForm{}).Body()))
}

func TestASummaryEndsWithinTheWindow(t *testing.T) {
	r := parse(t, `{"model":"m","options":{"num_ctx":2000}}`)
	assert.Equal(t, 1000, r.SummaryRequest("", strings.Repeat("a", 3000), 4500, provider.SummaryForm{}).Limit())
}

func TestDetect(t *testing.T) {
	for body, want := range map[string]wire.API{
		`{"messages":[{"role":"system","content":"a"}],"options":null}`:                                 wire.Ollama,
		`[{"role":"assistant","tool_calls":[{"function":{"arguments":{}}}]},{"role":"tool"}]`:           wire.Ollama,
		`[{"role":"user","images":["AAAA"]}]`:                                                           wire.Ollama,
		`{"think":true,"messages":[{"role":"assistant","tool_calls":[{"function":{"arguments":""}}]}]}`: wire.OpenAIChat,
		`{"messages":[{"role":"user","content":"a"}]}`:                                                  wire.OpenAIChat,
	} {
		assert.Equal(t, want, wire.Detect([]byte(body), ""), body)
	}
}

func TestOverflowsAreKnownInEveryWording(t *testing.T) {
	for message, want := range map[string]provider.Overflow{
		"the input length exceeds the context length":                                                       {},
		"the prompt is longer than the context length currently available to the model; shorten the prompt": {},
		fmt.Sprintf(api(t).Traits().TooLong, 9, 8, "tokens"):                                                {InputTokens: 9, Limit: 8},
	} {
		got, ok := provider.ParseOverflow(400, api(t).RefusalBody(&provider.Refusal{Message: message}))
		assert.True(t, ok, message)
		assert.Equal(t, want, got)
	}
}

func line(content, more string, done bool) string {
	return fmt.Sprintf(`{"model":"m","message":{"role":"assistant","content":%s%s},"done":%t}`+"\n", rawjson.Quote(content), more, done)
}

func cleaner(t testing.TB) provider.Cleaner {
	return provider.Cleaner{Request: &provider.Request{Provider: api(t)}, OwnTool: "recall", NewFilter: func() provider.Filter { return new(prune.Filter) }}
}

// relay returns what a client gets of rounds, and how each ended.
func relay(t *testing.T, rounds ...string) (shown string, endings []provider.Ending) {
	body := func() io.ReadCloser { return io.NopCloser(strings.NewReader(rounds[len(endings)])) }
	all, err := io.ReadAll(provider.NewStream(body(), cleaner(t), func(e provider.Ending) (*provider.Sequel, error) {
		if endings = append(endings, e); len(endings) == len(rounds) {
			return nil, nil
		}
		return &provider.Sequel{Body: body(), Cleaner: cleaner(t)}, nil
	}))
	require.NoError(t, err)
	return string(all), endings
}

func said(stream string) (text string) {
	for line := range strings.Lines(stream) {
		text += rawjson.Of(line).Get("message", "content").Str()
	}
	return text
}

func TestAStreamLosesOnlyItsMarkup(t *testing.T) {
	for text, want := range map[string]string{"Done.\n" + block: "Done.", "a < b [": "a < b [", block: ""} {
		stream := line("", `,"thinking":"Hm."`, false)
		for _, r := range text {
			stream += line(string(r), "", false)
		}
		shown, endings := relay(t, stream+line("", "", true))
		assert.Equal(t, want, said(shown))
		assert.True(t, strings.HasSuffix(shown, line("", "", true)))
		assert.Equal(t, []provider.Ending{{Reply: strings.TrimSpace(line(text, `,"thinking":"Hm."`, true)), Answered: want != ""}}, endings)
	}
}

func TestRecallRoundsMakeOneReply(t *testing.T) {
	const recall, read = `{"function":{"index":0,"name":"recall","arguments":{}}}`, `{"function":{"index":%d,"name":"read","arguments":{}}}`
	first, second := line("Looking.", `,"tool_calls":[`+recall+`]`, true), line("Found.", `,"tool_calls":[`+recall+","+fmt.Sprintf(read, 1)+`]`, true)
	call := `,"tool_calls":[` + fmt.Sprintf(read, 0) + `]`
	shown, _ := relay(t, first, second)
	assert.Equal(t, line("Looking.", "", false)+line("\n\nFound.", call, true), shown)
	c := cleaner(t)
	assert.JSONEq(t, line("Looking.\n\nFound.", call, true), provider.Join(api(t), c.WithoutOwnCalls(first), c.WithoutOwnCalls(second)))
}

func TestAnErrorEndsAStreamAfterItsText(t *testing.T) {
	const failure = `{"error":"out of memory"}`
	shown, endings := relay(t, line("a <", "", false)+failure+"\n")
	assert.Equal(t, "a <", said(shown))
	assert.True(t, strings.HasSuffix(shown, failure+"\n"))
	assert.Equal(t, []provider.Ending{{Failure: failure, Answered: true}}, endings)
}

func FuzzStreamedRepliesStayJSON(f *testing.F) {
	f.Add(line("Hi <", `,"tool_calls":[{"function":{"index":0,"name":"recall"}}]`, false) + line(block, "", true))
	f.Fuzz(func(t *testing.T, stream string) {
		_, endings := relay(t, stream+"\n", stream+"\n") // Half a line is an error.
		for _, e := range endings {
			require.True(t, e.Failure != "" || rawjson.Of(e.Reply).Present(), e.Reply)
		}
	})
}
