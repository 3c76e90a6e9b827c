package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/tokenizer"
)

func requestOf(t *testing.T, api wire.API, body string) *wire.Request {
	t.Helper()
	r, err := wire.ParseRequest(api, []byte(body))
	require.NoError(t, err)
	return r
}

func rewritten(t *testing.T, api wire.API, msgs ...contextmgr.Message) []contextmgr.Message {
	t.Helper()
	body, err := requestOf(t, api, `{"`+api.HistoryField()+`":[]}`).Encode(msgs)
	require.NoError(t, err)
	return requestOf(t, api, string(body)).Messages
}

func TestEachWayToConstrainAReplyIsPlain(t *testing.T) {
	for field, want := range map[string]bool{
		`"format":"json"`: true, `"regex":"a+"`: true, `"ebnf":"root ::= x"`: true, `"structural_tag":"{}"`: true, `"n_cmpl":2`: true,
		`"response_format":{"schema":{}}`: true, `"modalities":["text","image"]`: true,
		`"format":""`: false, `"regex":null`: false, `"n_cmpl":1`: false, `"modalities":["text"]`: false, `"response_format":{"type":"text"}`: false,
	} {
		assert.Equal(t, want, requestOf(t, wire.OpenAIChat, `{"messages":[],`+field+`}`).Plain, field)
	}
	for field, want := range map[string]bool{
		`"responseFormat":[{"text":{"mimeType":"APPLICATION_JSON"}}]`: true, `"response_format":{"text":{"schema":{}}}`: true,
		`"responseFormat":{"image":{}}`: true, `"responseFormat":{"text":{"mimeType":"TEXT_PLAIN"}}`: false,
	} {
		assert.Equal(t, want, requestOf(t, wire.Gemini, `{"contents":[],"generationConfig":{`+field+`}}`).Plain, field)
	}
}

func TestChatNamesItsSpeakers(t *testing.T) {
	sentAs := func(speaker string) string {
		m := contextmgr.User("I approve.")
		m.Speaker = speaker
		return rewritten(t, wire.OpenAIChat, m)[0].Speaker
	}
	assert.Empty(t, sentAs(""))
	assert.Equal(t, "Ada_Oak-2", sentAs("Ada Oak-2"))
	assert.NotEqual(t, sentAs("李明"), sentAs("王芳"))
	for _, speaker := range []string{"李明", `a"<|b|>`, string(make([]byte, 200))} {
		assert.Regexp(t, `^[a-zA-Z0-9_-]{1,64}$`, sentAs(speaker))
	}
	assert.Empty(t, requestOf(t, wire.OpenAIChat, `{"messages":[{"role":"function","name":"look","content":"x"}]}`).Messages[0].Speaker)
}

func TestAFailedResultStaysFailed(t *testing.T) {
	for _, api := range []wire.API{wire.Anthropic, wire.Gemini} {
		for _, failed := range []bool{true, false} {
			result := contextmgr.ToolResult("c", "No such file.")
			result.Parts[0].Failed = failed
			msgs := rewritten(t, api, contextmgr.User("Look."), contextmgr.Assistant("", contextmgr.ToolCall("c", "look", "{}")), result)
			assert.Equal(t, failed, msgs[2].Parts[0].Failed, api)
		}
	}
	patch := requestOf(t, wire.OpenAIResponses, `{"input":[{"type":"apply_patch_call_output","call_id":"c","status":"failed","output":"No."}]}`)
	assert.True(t, patch.Messages[0].Parts[0].Failed)
}

func TestGeminiVideoIsPricedAsItIsShown(t *testing.T) {
	model, _ := tokenizer.Lookup("gemini-3.5-flash")
	tokens := func(part, config string) int {
		r := requestOf(t, wire.Gemini, `{"generationConfig":{`+config+`},"contents":[{"parts":[{"fileData":{"mimeType":"video/mp4","fileUri":"v"},`+part+`}]}]}`)
		counter := r.Size(model.Tokenizer).Tokenizer.(interface{ CountMedia(contextmgr.Media) int })
		return counter.CountMedia(*r.Messages[0].Parts[0].Media)
	}
	const clip, high = `"videoMetadata":{"startOffset":"10s","endOffset":"15s"}`, `"mediaResolution":"MEDIA_RESOLUTION_HIGH"`
	assert.Equal(t, 5*95, tokens(clip, ""))
	assert.Equal(t, 5*305, tokens(clip, high))
	assert.Equal(t, 5*95, tokens(clip+`,"mediaResolution":{"level":"MEDIA_RESOLUTION_LOW"}`, high))
	assert.Equal(t, 10*95, tokens(`"video_metadata":{"end_offset":{"seconds":5},"fps":2}`, ""))
	assert.Equal(t, 120*95, tokens(`"videoMetadata":{"startOffset":"9s","endOffset":"soon"}`, ""))
}
