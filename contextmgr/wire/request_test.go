package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
)

// tinyPNG is the header of an image of 300 by 20 pixels.
const tinyPNG = "iVBORw0KGgoAAAANSUhEUgAAASwAAAAUCAAAAAAAAAAAAAAA"

const toolConfig = `"toolConfig":{"tools":[{"toolSpec":{"name":"a","inputSchema":{"json":{"type":"object"}}}}]}`

// richBodies hold most of what each API's history can.
var richBodies = map[wire.API]string{
	wire.Ollama: `{"model":"qwen3:8b", "options":{"num_ctx":8192}, "messages":[
		{"role":"system","content":"Be brief."},
		{"role":"user","content":"caf\u00e9?","images":["` + tinyPNG + `"]},
		{"role":"assistant","content":"","thinking":"Hm.","tool_calls":[{"function":{"name":"a","arguments":{"z":1}}},{"id":"c2","function":{"name":"b"}}]},
		{"role":"tool","content":"one","tool_name":"a","images":["` + tinyPNG + `"]},
		{"role":"tool","tool_call_id":"c2","content":""},
		{"role":"assistant","content":"Done."},
		{"role":"user","content":"Thanks."}]}`,
	wire.BedrockConverse: `{"system":[{"text":"Be brief."},{"cachePoint":{"type":"default"}}], ` + toolConfig + `, "messages":[
		{"role":"user","content":[{"text":"caf\u00e9?"},{"image":{"format":"png","source":{"bytes":"` + tinyPNG + `"}}},
			{"document":{"name":"d","source":{"text":"Notes."}}},{"video":{"format":"mp4","source":{"s3Location":{"uri":"s3://b/v"}}}}]},
		{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"Hm.","signature":"s"}}},
			{"toolUse":{"toolUseId":"c1","name":"a","input":{"z":1}}},{"toolUse":{"toolUseId":"c2","name":"b","input":{}}}]},
		{"role":"user","content":[{"toolResult":{"toolUseId":"c1","content":[{"text":"one"},{"image":{"format":"png","source":{"bytes":"` + tinyPNG + `"}}}]}},
			{"toolResult":{"toolUseId":"c2","status":"error","content":[{"json":{"code":2}}]}},{"cachePoint":{"type":"default"}}]},
		{"role":"assistant","content":[{"text":"Done."},{"citationsContent":{"content":[{"text":"Cited."}],"citations":[]}}]},
		{"role":"user","content":[{"text":"Thanks."},{"guardContent":{"text":{"text":"Mine."}}}]}]}`,
	wire.OpenAIChat: `{"model":"gpt-4o", "seed":12345678901234567890, "messages":[
		{"role":"developer","content":"Be brief."},
		{"role":"user","name":"ann","content":[{"type":"text","text":"caf\u00e9?"},{"type":"image_url","image_url":{"url":"data:image/png;base64,` + tinyPNG + `","detail":"low"}}]},
		{"role":"assistant","content":null,"reasoning_content":"Hm.","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{\"x\": 1}"}}]},
		{"role":"tool","tool_call_id":"a","content":[{"type":"text","text":"one"},{"type":"text","text":"two"}]},
		{"role":"assistant","content":"Done."},
		{"role":"user","content":"Thanks."}]}`,
	wire.OpenAIResponses: `{"model":"gpt-5","instructions":"Be brief.","input":[
		{"role":"user","content":"Go."},
		{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm."}],"encrypted_content":"gAAAA"},
		{"type":"web_search_call","id":"ws_1","status":"completed","action":{"query":"q"}},
		{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Cited.","annotations":[{"type":"url_citation"}]}]},
		{"type":"function_call","call_id":"a","name":"f","arguments":"{}"},
		{"type":"shell_call","call_id":"b","action":{"commands":["ls"]}},
		{"type":"function_call_output","call_id":"a","output":[{"type":"input_image","image_url":"data:image/png;base64,` + tinyPNG + `"}]},
		{"type":"shell_call_output","call_id":"b","output":[{"stdout":"out","stderr":"err","outcome":{"type":"exit"}}]},
		{"type":"additional_tools","tools":[]},
		{"type":"function_call","call_id":"c","name":"g","arguments":"{}","async":true},
		{"role":"user","content":[{"type":"input_text","text":"Thanks."}]}]}`,
	wire.Anthropic: `{"model":"claude-opus-4-5","max_tokens":9,"system":[{"type":"text","text":"Be brief.","cache_control":{"type":"ephemeral"}}],"messages":[
		{"role":"user","content":[{"type":"document","source":{"type":"text","media_type":"text/plain","data":"Doc."}},{"type":"text","text":"Go."}]},
		{"role":"assistant","content":[{"type":"thinking","thinking":"Hm.","signature":"c2ln"},{"type":"tool_use","id":"a","name":"f","input":{"y": "\u003c", "x": 1}},{"type":"tool_use","id":"b","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"one"},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + tinyPNG + `"},"cache_control":{"type":"ephemeral"}}]},{"type":"tool_result","tool_use_id":"b"}]},
		{"role":"system","content":"New rule."},
		{"role":"assistant","content":[{"type":"future","encrypted_state":"AAAA","note":"hi"},{"type":"text","text":"Cited.","citations":[{"type":"char_location"}]}]},
		{"role":"user","content":"Thanks."}]}`,
	wire.Gemini: `{"system_instruction":{"parts":{"text":"Be brief."}},"contents":[
		{"parts":[{"text":"Go."},{"inline_data":{"mime_type":"image/png","data":"` + tinyPNG + `"}}]},
		{"role":"MODEL","parts":[{"thought":true,"text":"Hm."},{"functionCall":{"name":"f","args":{"x":1}},"thoughtSignature":"c2ln"},{"function_call":{"name":"f","args":{"x":2}}}]},
		{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"n":12345678901234567890}}},{"function_response":{"name":"f","response":{"output":"two"}}}]},
		{"role":"model","parts":[{"executableCode":{"code":"1+1"}},{"text":"Done."},{"text":"","thoughtSignature":"c2ln"}]},
		{"role":"user","parts":{"text":"Thanks."}}]}`,
}

func parseBody(tb testing.TB, api wire.API, body string) *wire.Request {
	tb.Helper()
	r, err := wire.ParseRequest(api, []byte(body))
	require.NoError(tb, err)
	return r
}

// outline writes a message on one line: kind/call ID/name, then the text, with
// ! for sealed, ~ for open and * for pinned.
func outline(msgs []contextmgr.Message) []string {
	flag := func(on bool, mark string) string { return map[bool]string{true: mark}[on] }
	var lines []string
	for _, m := range msgs {
		line := string(m.Role) + flag(m.Pinned, "*")
		for _, p := range m.Parts {
			if p.Media != nil {
				p.Text = fmt.Sprintf("%s %dx%d%s", p.Media.Type, p.Media.Width, p.Media.Height, p.Media.Detail)
			}
			line += fmt.Sprintf(" %s%s%s%q", strings.TrimRight(string(p.Kind)+"/"+p.CallID+"/"+p.Name, "/"), flag(p.Sealed, "!"), flag(p.Open, "~"), p.Text)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestParseRequestReadsEveryKindOfPart(t *testing.T) {
	for api, want := range map[wire.API][]string{
		wire.OpenAIChat: {
			`developer text"Be brief."`,
			`user text"café?" media"image/png 300x20low"`,
			`assistant reasoning!"Hm." tool_call/a/f"{\"x\": 1}"`,
			`tool tool_result/a"one\ntwo"`,
			`assistant text"Done."`,
			`user text"Thanks."`,
		},
		wire.OpenAIResponses: {
			`system text"Be brief."`,
			`user text"Go."`,
			`assistant reasoning!"Hm." opaque//web_search_call"type: web_search_call\naction: query: q" text!"Cited." tool_call/a/f"{}" ` +
				`tool_call/b/shell!"type: shell_call\ncall_id: b\naction: commands: ls"`,
			`tool tool_result/a"" media/a"image/png 300x20"`,
			`tool tool_result/b"out\nerr"`,
			`system opaque//additional_tools"type: additional_tools\ntools: "`,
			`assistant tool_call/c/g~"{}"`,
			`user text"Thanks."`,
		},
		wire.Anthropic: {
			`system text"Be brief."`,
			`user text//document"Doc." text"Go."`,
			`assistant reasoning!"Hm." tool_call/a/f"{\"x\":1,\"y\":\"<\"}" tool_call/b/f"{}"`,
			`user tool_result/a"one" media/a"image/png 300x20" tool_result/b""`,
			`system text"New rule."`,
			`assistant opaque//future"type: future\nnote: hi" text!"Cited."`,
			`user text"Thanks."`,
		},
		wire.Gemini: {
			`system text"Be brief."`,
			`user text"Go." media"image/png 300x20"`,
			`assistant reasoning!"Hm." tool_call/f#1/f!"{\"x\":1}" tool_call/f#2/f"{\"x\":2}"`,
			`user tool_result/f#1/f"{\"n\":12345678901234567890}" tool_result/f#2/f"two"`,
			`assistant opaque//executableCode"executableCode: code: 1+1" text"Done."`,
			`user text"Thanks."`,
		},
	} {
		assert.Equal(t, want, outline(parseBody(t, api, richBodies[api]).Messages), api)
	}
}

func TestPartsIgnoreMarkersAndSpelling(t *testing.T) {
	const marker = `,"cache_control":{"type":"ephemeral"}`
	plain := parseBody(t, wire.Anthropic, `{"system":"s","messages":[{"role":"user","content":"u"},
		{"role":"assistant","content":[{"type":"future","a":1},{"type":"tool_use","id":"a","name":"f","input":{"b":"<","a":1}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"r"}]}]}`)
	marked := parseBody(t, wire.Anthropic, `{"system":[{"type":"text","text":"s"`+marker+`}],"messages":[{"role":"user","content":[{"type":"text","text":"u"`+marker+`}]},
		{"role":"assistant","content":[{"type":"future","a":1`+marker+`},{"type":"tool_use","id":"a","name":"f","input":{"a": 1, "b": "\u003c"}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"r"`+marker+`}]}]}]}`)
	require.Len(t, marked.Messages, 4)
	for i, m := range marked.Messages {
		assert.Equal(t, plain.Messages[i].Parts, m.Parts)
	}
}

func TestEncodedDataIsNeverText(t *testing.T) {
	data := strings.Repeat("QUJD", 100)
	r := parseBody(t, wire.OpenAIResponses, `{"input":[{"type":"image_generation_call","result":"`+data+`"},
		{"type":"compaction","encrypted_content":"gAAAA"},
		{"role":"user","content":[{"type":"input_file","file_data":"data:text/csv;base64,YSxi"}]}]}`)
	assert.Equal(t, []string{
		`assistant* opaque//image_generation_call"type: image_generation_call\nresult: " opaque//compaction!"type: compaction"`,
		`user opaque//text/csv"a,b"`,
	}, outline(r.Messages))
}

func TestGeminiPairsWhenOnlyOneSideHasAnID(t *testing.T) {
	for _, ids := range [][2]string{{`"id":"7",`, ``}, {``, `"id":"7",`}} {
		r := parseBody(t, wire.Gemini, `{"contents":[{"role":"model","parts":[{"functionCall":{`+ids[0]+`"name":"f"}}]},
			{"parts":[{"functionResponse":{`+ids[1]+`"name":"f","response":{}}}]}]}`)
		assert.Equal(t, r.Messages[0].Parts[0].CallID, r.Messages[1].Parts[0].CallID)
	}
}

func TestGeminiChunksAreOneMessage(t *testing.T) {
	const body = `{"contents":[{"role":"model","parts":[{"text":"Hel"}]},{"role":"model","parts":[{"text":"lo"}]},` +
		`{"role":"model","parts":[{"functionCall":{"name":"f"}}]},{"role":"model","parts":[{"functionCall":{"name":"f"}}]}]}`
	r := parseBody(t, wire.Gemini, body)
	assert.Equal(t, []string{`assistant text"Hel" text"lo" tool_call/f#1/f"{}" tool_call/f#2/f"{}"`}, outline(r.Messages))
	template := parseBody(t, wire.Gemini, `{"contents":[]}`)
	assert.Equal(t, strings.Replace(body, "Hel", "> Hel", 1), encodeView(t, template, withText(r.Messages[0], 0, "> Hel")))
}

func TestServerToolsPairOnlyAcrossMessages(t *testing.T) {
	r := parseBody(t, wire.Anthropic, `{"messages":[
		{"role":"assistant","content":[{"type":"mcp_tool_use","id":"a"},{"type":"mcp_tool_result","tool_use_id":"a"},{"type":"mcp_tool_use","id":"b"}]},
		{"role":"assistant","content":[{"type":"mcp_tool_result","tool_use_id":"b"}]}]}`)
	var got []string
	for _, m := range r.Messages {
		for _, p := range m.Parts {
			got = append(got, string(p.Kind)+" "+p.CallID)
		}
	}
	assert.Equal(t, []string{"opaque ", "opaque ", "tool_call b", "tool_result b"}, got)
}

func TestRequestSettings(t *testing.T) {
	for _, c := range []struct {
		api          wire.API
		fields, want string
	}{
		{wire.OpenAIChat, `"tool_choice":"auto","n":1,"response_format":{"type":"text"},"max_tokens":5,"stream":true`, "5 stream"},
		{wire.OpenAIChat, `"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"auto"}},"max_tokens":5,"max_completion_tokens":6`, "6"},
		{wire.OpenAIChat, `"tool_choice":"required"`, "0 plain"},
		{wire.OpenAIChat, `"function_call":{"name":"f"}`, "0 plain"},
		{wire.OpenAIChat, `"response_format":{"type":"json_object"}`, "0 plain"},
		{wire.OpenAIChat, `"logprobs":true`, "0 plain"},
		{wire.OpenAIChat, `"logprobs":false`, "0"},
		{wire.OpenAIResponses, `"include":["message.output_text.logprobs"]`, "0 plain"},
		{wire.OpenAIResponses, `"include":["reasoning.encrypted_content"]`, "0"},
		{wire.Gemini, `"generationConfig":{"responseLogprobs":true}`, "0 plain"},
		{wire.OpenAIChat, `"n":2`, "0 plain"},
		{wire.OpenAIChat, `"grammar":"root ::= x"`, "0 plain"},
		{wire.OpenAIResponses, `"previous_response_id":null,"truncation":"disabled","max_output_tokens":7`, "7"},
		{wire.OpenAIResponses, `"previous_response_id":"r"`, "0 partial hidden"},
		{wire.OpenAIResponses, `"conversation":{"id":"c"}`, "0 partial hidden"},
		{wire.OpenAIResponses, `"truncation":"auto"`, "0 hidden"},
		{wire.OpenAIResponses, `"input":[{"id":"msg_1"}]`, "0 hidden"},
		{wire.OpenAIResponses, `"input":[{"role":"user","content":[{"type":"input_file","file_id":"f"}]}]`, "0 hidden"},
		{wire.OpenAIResponses, `"text":{"format":{"type":"json_schema"}}`, "0 plain"},
		{wire.Anthropic, `"tool_choice":{"type":"any"}`, "0 plain"},
		{wire.Anthropic, `"output_config":{"effort":"low"},"tool_choice":{"type":"auto"}`, "0"},
		{wire.Anthropic, `"output_config":{"format":{}}`, "0 plain"},
		{wire.Anthropic, `"messages":[{"role":"assistant","content":"{"}]`, "0 plain"},
		{wire.Anthropic, `"messages":[{"role":"assistant","content":[{"type":"server_tool_use"}]}]`, "0"},
		{wire.Anthropic, `"thread":{"type":"continue"}`, "0 partial hidden"},
		{wire.Anthropic, `"context_management":{"edits":[{}]}`, "0 hidden"},
		{wire.Gemini, `"generation_config":{"max_output_tokens":8,"response_mime_type":"text/plain","responseModalities":["TEXT"]}`, "8"},
		{wire.Gemini, `"generationConfig":{"responseMimeType":"application/json"}`, "0 plain"},
		{wire.Gemini, `"generationConfig":{"candidateCount":2}`, "0 plain"},
		{wire.Gemini, `"toolConfig":{"functionCallingConfig":{"mode":"ANY"}}`, "0 plain"},
		{wire.Gemini, `"continuation_token":"dA=="`, "0 hidden"},
		{wire.Gemini, `"cached_content":"c"`, "0 partial hidden"},
	} {
		r := parseBody(t, c.api, `{"messages":[],"input":[],"contents":[],`+c.fields+`}`)
		got := fmt.Sprint(r.MaxOutput)
		for i, on := range []bool{r.Parsed().Stream, r.Plain, r.Partial, r.HiddenSize} {
			if on {
				got += []string{" stream", " plain", " partial", " hidden"}[i]
			}
		}
		assert.Equal(t, c.want, got, c.fields)
	}
}

func TestRequestField(t *testing.T) {
	r := parseBody(t, wire.Gemini, `{"contents":[],"tool_config": { "a": 1 }}`).Parsed()
	assert.Equal(t, `{ "a": 1 }`, r.Field("toolConfig").Raw())
	assert.Empty(t, r.Field("tools").Raw())
}

func TestParseRequestNamesTheFault(t *testing.T) {
	for body, want := range map[string]string{
		`{"messages":[}`:                  "expected a value, found '}' at byte 13",
		`[]`:                              "expected the request to be an object, found an array at byte 0",
		`{}`:                              `found no "messages" in the object at byte 0`,
		`{"messages":7}`:                  "expected the history to be an array, found a number at byte 12",
		`{"messages":["hi"]}`:             "expected a message to be an object, found a string at byte 13",
		`{"messages":[{"role":"bot"}]}`:   `unknown role "bot" at byte 21`,
		`{"messages":[{"content":"hi"}]}`: `found no "role" in the message at byte 13`,
		`{"messages":[{"role":"user","content":1}]}`: "expected content to be a string or an array, found a number at byte 38",
		`{"a":` + strings.Repeat("[", 300):           "JSON is nested more than 200 deep at byte 204",
	} {
		_, err := wire.ParseRequest(wire.OpenAIChat, []byte(body))
		assert.EqualError(t, err, "wire: openai-chat request: "+want)
	}
	_, err := wire.ParseRequest("cohere", []byte(`{}`))
	assert.ErrorContains(t, err, `unknown API "cohere"`)
}
