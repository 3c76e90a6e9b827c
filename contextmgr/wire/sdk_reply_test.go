package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
)

func TestFieldsThatAnSDKLeftUnset(t *testing.T) {
	const (
		noAudio  = `"audio":{"id":"","data":"","expires_at":0,"transcript":""}`
		unset    = `"refusal":"","annotations":null,"function_call":{"arguments":"","name":""},`
		function = `"id":"a","type":"function","function":{"name":"f","arguments":"{}"}`
		custom   = `"id":"a","type":"custom","custom":{"name":"f","input":"x"}`
	)
	for name, c := range map[string]struct {
		marshalled, sent string
		kind             contextmgr.PartKind
		text             string
	}{
		"text": {`"content":"Hi","tool_calls":null,` + noAudio, `"content":"Hi"`, contextmgr.PartText, "Hi"},
		"a server's own field": {
			`"content":"Hi","reasoning_content":"","tool_calls":[],` + noAudio, `"content":"Hi","reasoning_content":""`, contextmgr.PartText, "Hi",
		},
		"a function": {
			`"tool_calls":[{` + function + `,"custom":{"input":"","name":""}}],` + noAudio, `"tool_calls":[{` + function + `}]`, contextmgr.PartToolCall, "{}",
		},
		"a custom tool": {
			`"tool_calls":[{` + custom + `,"function":{"arguments":"","name":""}}],` + noAudio, `"tool_calls":[{` + custom + `}]`, contextmgr.PartToolCall, "x",
		},
		"audio": {`"audio":{"id":"b","data":""}`, `"audio":{"id":"b","data":""}`, contextmgr.PartMedia, ""},
	} {
		t.Run(name, func(t *testing.T) {
			message := `{"role":"assistant",` + unset + c.marshalled + `}`
			reply, err := wire.ParseReply(wire.OpenAIChat, []byte(`{"choices":[{"message":`+message+`}]}`))
			require.NoError(t, err)
			require.Len(t, reply.Message.Parts, 1)
			assert.Equal(t, c.kind, reply.Message.Parts[0].Kind)
			assert.Equal(t, c.text, reply.Message.Parts[0].Text)

			request, err := wire.ParseRequest(wire.OpenAIChat, []byte(`{"messages":[`+message+`]}`))
			require.NoError(t, err)
			assert.Equal(t, reply.Message.Parts, request.Messages[0].Parts, "it reads the same in a history")

			body, err := request.Encode([]contextmgr.Message{reply.Message})
			require.NoError(t, err)
			assert.JSONEq(t, `{"messages":[{"role":"assistant",`+c.sent+`}]}`, string(body))
		})
	}
}
