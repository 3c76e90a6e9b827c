package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/examples/fit/requestfile"
	"github.com/winnow/winnow/internal/testkit/strict"
)

var models = map[wire.API]string{
	wire.OpenAIChat: "gpt-4o", wire.OpenAIResponses: "gpt-5", wire.Anthropic: "claude-haiku-4-5", wire.Gemini: "gemini-2.5-flash",
	wire.Ollama: "qwen3:8b", wire.BedrockConverse: "us.anthropic.claude-haiku-4-5-20251001-v1:0",
}

func runFit(tb testing.TB, stdin string, args ...string) (stdout, stderr string, status int) {
	var out, report bytes.Buffer
	status = run(tb.Context(), args, strings.NewReader(stdin), &out, &report)
	return out.String(), report.String(), status
}

func countOf(tb testing.TB, body string, args ...string) int {
	tb.Helper()
	stdout, stderr, status := runFit(tb, body, append(args, "-count")...)
	require.Zero(tb, status, stderr)
	require.Empty(tb, stderr)
	n, err := strconv.Atoi(strings.TrimSuffix(stdout, "\n"))
	require.NoError(tb, err)
	return n
}

func sampleRequest(tb testing.TB, api wire.API) string {
	msgs := []contextmgr.Message{contextmgr.System("You track parcels.")}
	for i := range 12 {
		id := fmt.Sprint("call_", i)
		msgs = append(msgs, contextmgr.User(fmt.Sprintf("Where is parcel %d? 🙂", i)),
			contextmgr.Assistant("", contextmgr.ToolCall(id, "track", fmt.Sprintf(`{"parcel":%d}`, i))),
			contextmgr.ToolResult(id, strings.Repeat("Scanned at the dépôt, and sent on. ", 20)),
			contextmgr.Assistant("It is on its way, and should be with you before the end of the week."))
	}
	settings := cmp.Or(map[wire.API]string{
		wire.Ollama:          `"options":{"num_ctx":1000,"num_predict":100}`,
		wire.BedrockConverse: `"toolConfig":{"tools":[{"toolSpec":{"name":"track","inputSchema":{"json":{"type":"object"}}}}]}`,
	}[api], `"max_tokens":100`)
	template, err := wire.ParseRequest(api, fmt.Appendf(nil, `{"model":%q,%s,%q:[]}`, models[api], settings, api.HistoryField()))
	require.NoError(tb, err)
	body, err := template.Encode(append(msgs, contextmgr.User("And the last one?")))
	require.NoError(tb, err)
	return string(body)
}

func TestFitsEveryAPI(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	for api := range models {
		body := sampleRequest(t, api)
		size := countOf(t, body)
		stdout, stderr, status := runFit(t, body, "-budget", strconv.Itoa(size))
		assert.Zero(t, status)
		assert.Equal(t, body, stdout)
		assert.Contains(t, stderr, string(api)+", "+models[api])

		// A step is kept whole or not at all, and below this budget it is a quarter of it.
		least := 250
		if api == wire.BedrockConverse {
			least += 600 // Its calls need tools, which have a prompt of their own.
		}
		for budget := size - 1; budget > least; budget = budget * 3 / 4 {
			stdout, stderr, status = runFit(t, body, "-budget", strconv.Itoa(budget))
			require.Zero(t, status, stderr)
			assert.NoError(t, strict.Validate(string(api), []byte(stdout)))
			assert.LessOrEqual(t, countOf(t, stdout), budget)
			assert.Greater(t, countOf(t, stdout), budget*3/4, "%s keeps too little of %d", api, budget)
			assert.Contains(t, stdout, "You track parcels.")
			assert.Contains(t, stdout, "And the last one?")
			assert.NotContains(t, stdout, "[tally:")
		}

		stdout, stderr, status = runFit(t, body, "-budget", "5")
		assert.Equal(t, exitCannotFit, status)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, "over the budget of 5")
	}
}

func TestTheRequestsOwnWindowSetsTheBudget(t *testing.T) {
	stdout, stderr, status := runFit(t, sampleRequest(t, wire.Ollama))
	require.Zero(t, status, stderr)
	assert.Contains(t, stderr, "for a budget of 900")
	assert.LessOrEqual(t, countOf(t, stdout), 900)
}

func TestClipsALoneRequest(t *testing.T) {
	stdout, stderr, status := runFit(t, `{"model":"gpt-5","input":"start `+strings.Repeat("word ", 2000)+`end"}`, "-budget", "200")
	require.Zero(t, status, stderr)
	assert.Regexp(t, `^\{"model":"gpt-5","input":"start .* end"\}$`, stdout)
	assert.InDelta(t, 190, countOf(t, stdout), 10)
}

func TestStripsOnlyBoundThinking(t *testing.T) {
	body := strings.ReplaceAll(sampleRequest(t, wire.Anthropic), `[{"type":"tool_use"`, `[{"type":"thinking","thinking":"Hm.","signature":"c2ln"},{"type":"tool_use"`)
	for args, kept := range map[string]bool{
		"-model claude-opus-5-5 -budget 2000": false, "-model claude-opus-5-5": true, "-model claude-opus-4-5 -budget 2000": true,
	} {
		stdout, stderr, status := runFit(t, body, strings.Fields(args)...)
		require.Zero(t, status, stderr)
		assert.Equal(t, kept, strings.Contains(stdout, `"thinking"`), args)
	}
}

func asUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, []byte(sampleRequest(t, wire.OpenAIChat)), "", "  "))
	text := strings.ReplaceAll(indented.String(), "\n", "\r\n") + "\r\n"
	want, _, _ := runFit(t, text, "-budget", "600")
	require.NoError(t, strict.Validate(strict.OpenAIChat, []byte(want)))
	for _, saved := range []string{
		"\uFEFF" + text, asUTF16("\uFEFF"+text, binary.LittleEndian), asUTF16("\uFEFF"+text, binary.BigEndian),
	} {
		file := filepath.Join(t.TempDir(), "request.json")
		require.NoError(t, os.WriteFile(file, []byte(saved), 0o600))
		got, _, _ := runFit(t, "", file, "-budget", "600")
		assert.Equal(t, want, got)
		got, _, _ = runFit(t, "", file)
		assert.Equal(t, text, got)
	}
}

func TestKeepsTheShapeOfTheInput(t *testing.T) {
	for api, model := range models {
		var request map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(sampleRequest(t, api)), &request))
		array := request[api.HistoryField()]
		var messages []json.RawMessage
		require.NoError(t, json.Unmarshal(array, &messages))
		var lines strings.Builder
		for _, message := range messages {
			lines.WriteString(string(message) + "\r\n\r\n")
		}

		fromArray, stderr, status := runFit(t, string(array), "-model", model, "-budget", "500")
		require.Zero(t, status, stderr)
		assert.Contains(t, stderr, string(api)+",")
		assert.NoError(t, strict.Validate(string(api), fmt.Appendf(nil, `{"model":"m","max_tokens":1,"toolConfig":%s,%q:%s}`, cmp.Or(string(request["toolConfig"]), "null"), api.HistoryField(), fromArray)))
		fromLines, _, _ := runFit(t, lines.String(), "-model", model, "-budget", "500")
		assert.Equal(t, fromArray, "["+strings.ReplaceAll(strings.TrimSpace(fromLines), "\r\n", ",")+"]\n")
		args := []string{"-model", model}
		if api == wire.Ollama {
			args = append(args, "-budget", "100000") // Bare messages have no num_ctx.
		}
		unchanged, _, _ := runFit(t, lines.String(), args...)
		assert.Equal(t, lines.String(), unchanged)
	}
}

func TestDetectsTheAPI(t *testing.T) {
	const hello = `{"role":"user","content":"hi"}`
	for body, want := range map[string]wire.API{
		hello: wire.OpenAIChat,
		`{"model":"claude-opus-5","messages":[` + hello + `]}`:                                 wire.Anthropic,
		`{"model":"claude-opus-5","messages":[{"role":"system","content":"s"},` + hello + `]}`: wire.OpenAIChat,
		`{"model":"claude-opus-5","tools":[{"function":{}}],"messages":[` + hello + `]}`:       wire.OpenAIChat,
		`{"model":"local","system":"s","messages":[` + hello + `]}`:                            wire.Anthropic,
		`{"model":"local","tools":[{"name":"f"}],"messages":[` + hello + `]}`:                  wire.Anthropic,
		`{"input":"hi"}`: wire.OpenAIResponses,
		`{"type":"custom_tool_call","call_id":"a","input":"x"}`: wire.OpenAIResponses,
		`{"parts":[{"text":"hi"}]}`:                             wire.Gemini,
	} {
		in, err := requestfile.Parse([]byte(body), requestfile.Hints{})
		require.NoError(t, err, body)
		assert.Equal(t, want, in.Request.API, body)
	}
}

func TestNamesTheCauseAndThePlace(t *testing.T) {
	const hello = `{"role":"user","content":"hé"}`
	for input, want := range map[string]string{
		" \n":                                 "the input is empty",
		"{\r\n \"é\": [1,]}":                  "line 2, column 10: expected a value, found ']'",
		"\n" + `{"prompt":"hi"}`:              `line 2, column 1: expected a request with "messages", "input" or "contents"`,
		`{"messages":[{"role":"bot"}]}`:       `line 1, column 22: unknown role "bot" (read as openai-chat)`,
		" [" + hello + ",\n  7]":              "line 2, column 3: expected a message to be an object, found a number",
		hello + "\n\n" + `{"role":"bot"}`:     `line 3, column 9: unknown role "bot"`,
		hello + "\n" + `{"role":"user"`:       "line 2, column 15: expected ',' or '}', found the end of the JSON",
		`{"input":"a"}` + "\n" + `{}`:         "line 2, column 1: found a second JSON value",
		"{\"input\":\"caf\xe9\"}":             "line 1, column 14: found a byte that is not UTF-8",
		"\xff\xfe{":                           "line 1, column 1: expected a value",
		"\xff\xfe\x00\x00{\x00\x00\x00":       "line 1, column 1: expected a value",
		"\x1f\x8b\x08":                        "line 1, column 2: found a byte that is not UTF-8",
		asUTF16(hello, binary.BigEndian)[:20]: "line 1, column 1: expected a value",
		`{"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}": "line 1, column 205: JSON is nested",
		strings.Repeat("[", 1_000_000):                                      "line 1, column 201: JSON is nested more than 200 deep",
	} {
		stdout, stderr, status := runFit(t, input, "-budget", "100")
		assert.Equal(t, exitBadInput, status)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, want)
	}
}

func TestBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"":                         "give -budget or -model",
		"-model made-up-9":         `the limits of the model "made-up-9" are not known`,
		"-budget 0":                "above 0",
		"-budget 8k":               "whole number",
		"-api cohere":              "want openai-chat, openai-responses, anthropic, gemini, ollama or bedrock-converse",
		"-count one.json two.json": "want one file",
	} {
		_, stderr, status := runFit(t, `{"input":"hi"}`, strings.Fields(args)...)
		assert.Equal(t, exitUsage, status, args)
		assert.Contains(t, stderr, want)
	}
}

func TestLeavesServerHeldHistoryAlone(t *testing.T) {
	body := `{"previous_response_id":"r","input":"` + strings.Repeat("word ", 200) + `"}`
	stdout, _, _ := runFit(t, body, "-budget", "1000")
	assert.Equal(t, body, stdout)
	_, stderr, status := runFit(t, body, "-budget", "100")
	assert.Equal(t, exitCannotFit, status)
	assert.Contains(t, stderr, "the server holds the earlier history")
}

func FuzzFit(f *testing.F) {
	const long = `"one two three four five six seven eight nine ten, one two three four five six seven eight nine ten"`
	f.Add(`[{"role":"user","content":`+long+`},{"role":"assistant","content":`+long+`},{"role":"user","content":"b"}]`, uint8(50))
	f.Add(`{"parts":[{"text":`+long+`}]}`+"\n"+`{"role":"model","parts":[{"functionCall":{"name":"f","args":{"a":`+long+`}}}]}`, uint8(70))
	f.Add(asUTF16("\uFEFF"+`{"input":`+long+`}`, binary.BigEndian), uint8(30))
	f.Fuzz(func(t *testing.T, input string, budget uint8) {
		in, err := requestfile.Parse([]byte(input), requestfile.Hints{})
		if err != nil {
			return
		}
		api := "-api=" + string(in.Request.API)
		stdout, stderr, status := runFit(t, input, api, "-budget", strconv.Itoa(int(budget)+1))
		if status != exitCannotFit {
			require.Zero(t, status, stderr)
			require.LessOrEqual(t, countOf(t, stdout, api), int(budget)+1)
		}
	})
}

func TestAlternateJoinsUserMessages(t *testing.T) {
	repeatsARole := func(args ...string) bool {
		stdout, stderr, status := runFit(t, sampleRequest(t, wire.OpenAIChat), append(args, "-budget", "300")...)
		require.Zero(t, status, stderr)
		request, err := wire.ParseRequest(wire.OpenAIChat, []byte(stdout))
		require.NoError(t, err)
		for i, m := range request.Messages[1:] {
			if m.Role == request.Messages[i].Role {
				return true
			}
		}
		return false
	}
	assert.True(t, repeatsARole())
	assert.False(t, repeatsARole("-alternate"))
}

func TestAToolLoopStillOpensWithItsThinking(t *testing.T) {
	thinking := `{"type":"thinking","thinking":"A plan.","signature":"c2ln"},`
	body := `{"model":"claude-sonnet-4-5","max_tokens":2000,"thinking":{"type":"enabled","budget_tokens":1024},"messages":[{"role":"user","content":"Go."}`
	for i := range 30 {
		body += fmt.Sprintf(`,{"role":"assistant","content":[%s{"type":"tool_use","id":"t%d","name":"read","input":{"path":"/srv/app/file%[2]d.go"}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%[2]d","content":%q}]}`, thinking, i, strings.Repeat("line ", 50))
		thinking = ""
	}
	stdout, stderr, status := runFit(t, body+"]}", "-budget", "800")
	require.Zero(t, status, stderr)
	require.Contains(t, stderr, "record messages")
	request, err := wire.ParseRequest(wire.Anthropic, []byte(stdout))
	require.NoError(t, err)
	assert.Equal(t, contextmgr.PartReasoning, request.Messages[1].Parts[0].Kind)
	for i := 2; i < len(request.Messages); i += 2 {
		assert.Len(t, request.Messages[i].Parts, 1, "text beside a result would start a new turn")
	}
}
