package transport_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// attaching is a user's message in each API, with a place for a file's data. Ollama takes only images.
var attaching = map[string]string{
	strict.OpenAIChat:      `{"role":"user","content":[{"type":"file","file":{"filename":"loan","file_data":"data:application/pdf;base64,%s"}},{"type":"text","text":"Read it."}]}`,
	strict.OpenAIResponses: `{"role":"user","content":[{"type":"input_file","filename":"loan","file_data":"data:application/pdf;base64,%s"},{"type":"input_text","text":"Read it."}]}`,
	strict.Anthropic:       `{"role":"user","content":[{"type":"document","title":"loan","source":{"type":"base64","media_type":"application/pdf","data":"%s"}},{"type":"text","text":"Read it."}]}`,
	strict.Gemini:          `{"role":"user","parts":[{"inlineData":{"displayName":"loan","mimeType":"application/pdf","data":"%s"}},{"text":"Read it."}]}`,
	strict.BedrockConverse: `{"role":"user","content":[{"document":{"name":"loan","format":"pdf","source":{"bytes":"%s"}}},{"text":"Read it."}]}`,
	strict.Ollama:          `{"role":"user","content":"Read it.","images":["%s"]}`,
}

func TestARecalledAttachmentIsSentAgain(t *testing.T) {
	t.Parallel()
	const data = "JVBERi0xLjQKPDwgL1R5cGUgL1BhZ2UgPj4KJSVFT0Yg" // a PDF of one page
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		r := newDefaultRig(t, transport.Config{Budget: 12_000})
		a := r.reader(api, stream)
		r.say(a, "Hello.")
		var attached agenttest.Object
		require.NoError(t, json.Unmarshal(fmt.Appendf(nil, attaching[api], data), &attached))
		a.History = append(a.History, attached)
		r.step(a, strict.Reply{Text: "Read."})
		for turn := 0; strings.Contains(r.last(), data); turn++ {
			require.Less(t, turn, 40, "it was never hidden")
			r.say(a, prose(turn, 1500))
		}
		var id contextmgr.ID
		r.inConversation(func(conv *contextmgr.Conversation) {
			id = conv.Find(func(m contextmgr.Message) bool { return m.Text() == "Read it." })[0]
		})
		if api != strict.Ollama {
			assert.Contains(t, r.last(), id.String()+` \"loan\", application/pdf`)
		}

		a.AddUser("What was the rate?")
		reply := r.step(a, calling("", strict.Call{Name: "recall", Arguments: fmt.Sprintf(`{"id":%q}`, id)}), strict.Reply{Text: "Four."})
		assert.Equal(t, "Four.", reply.Text)
		assert.Contains(t, r.last(), "is now in the conversation")
		assert.Equal(t, 1, strings.Count(r.last(), data))
		r.say(a, "Thanks.")
		assert.Len(t, r.keys(), 1)
		r.requireUntroubled()
	})
}
