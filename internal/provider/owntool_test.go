package provider_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func hidingRecall(api string) (cleaner provider.Cleaner) {
	for _, p := range apis.All() {
		if p.Traits().Name == api {
			cleaner = provider.Cleaner{Request: &provider.Request{Provider: p}, OwnTool: "recall"}
		}
	}
	return cleaner
}

// spanning returns what a client gets of rounds, and each in one piece.
func spanning(t *testing.T, cleaner provider.Cleaner, rounds ...string) (shown string, wholes []string) {
	body := func() io.ReadCloser {
		return io.NopCloser(strings.NewReader("data: " + strings.ReplaceAll(rounds[len(wholes)], "\n", "\n\ndata: ") + "\n\n"))
	}
	all, err := io.ReadAll(provider.NewStream(body(), cleaner, func(e provider.Ending) (*provider.Sequel, error) {
		if wholes = append(wholes, e.Reply); len(wholes) == len(rounds) {
			return nil, nil
		}
		return &provider.Sequel{Body: body(), Cleaner: cleaner}, nil
	}))
	require.NoError(t, err)
	return string(all), wholes
}

const (
	chatRecall = `{"id":"a","choices":[{"index":0,"delta":{"content":"Looking.","tool_calls":[{"index":0,"id":"1",` +
		`"function":{"name":"recall","arguments":"{}"},"extra_content":{"google":{"thought_signature":"signed"}}}]},"finish_reason":"tool_calls"}]}`
	geminiRecall = `{"candidates":[{"content":{"parts":[{"text":"Looking. "},{"functionCall":{"name":"recall"},"thoughtSignature":"signed"}]},"finishReason":"STOP"}]}`
)

func TestTextThatEndsARoundIsKept(t *testing.T) {
	for api, rounds := range map[string][]string{
		strict.OpenAIChat: {chatRecall, `{"id":"b","choices":[{"index":0,"delta":{"content":"Found."},"finish_reason":"stop"}]}`},
		strict.Gemini:     {geminiRecall, `{"candidates":[{"content":{"parts":[{"text":"Found."}]},"finishReason":"STOP"}]}`},
	} {
		shown, wholes := spanning(t, hidingRecall(api), rounds...)
		reply, err := agenttest.Read(api, true, shown)
		require.NoError(t, err)
		assert.Equal(t, []string{"Looking.", "Found."}, strings.Fields(reply.Text))
		assert.NotContains(t, shown, "recall")
		assert.Equal(t, 1, strings.Count(strings.ToLower(shown), `"stop"`))
		assert.Contains(t, wholes[0], `"signed"`, "the signature goes back with its call")
	}
}

func TestStreamedReasoningDetailsGoBackWhole(t *testing.T) {
	piece := func(fields string) string {
		return `{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","index":0,` + fields + "}]}}]}\n"
	}
	_, wholes := spanning(t, hidingRecall(strict.OpenAIChat), piece(`"text":"Where "`)+piece(`"text":"is it?"`)+piece(`"signature":"s"`)+chatRecall)
	assert.Contains(t, wholes[0], `"reasoning_details":[{"type":"reasoning.text","index":0,"text":"Where is it?","signature":"s"}]`)
}

func TestAResponseDoesNotEchoOurTool(t *testing.T) {
	const response = `{"output":[],"tools":[{"name":"read"},{"name":"recall"}]}`
	cleaner := hidingRecall(strict.OpenAIResponses)
	assert.JSONEq(t, `{"output":[],"tools":[{"name":"read"}]}`, cleaner.WithoutOwnCalls(response))
	shown, _ := spanning(t, cleaner, `{"type":"response.created","response":`+response+"}\n"+`{"type":"response.completed","response":`+response+"}")
	assert.Equal(t, 2, strings.Count(shown, `"tools":[{"name":"read"}]`))
}

func FuzzHidingCallsLeavesValidJSON(f *testing.F) {
	for _, seed := range []string{chatRecall, strings.Replace(chatRecall, "delta", "message", 1), geminiRecall, `{"content":[{"type":"tool_use","name":"recall"}]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, api := range agenttest.APIs {
			cleaner := hidingRecall(api)
			if !isBinary(api) {
				spanning(t, cleaner, body, body)
			}
			if rawjson.Of(body).Present() {
				_, err := rawjson.Parse(provider.Join(cleaner.Request.Provider, body, cleaner.WithoutOwnCalls(body)))
				require.NoError(t, err)
			}
		}
	})
}

// The SDK refuses a block whose index is not the next, and takes one back that ends incomplete.
func TestAnIncompleteBlockFreesItsIndex(t *testing.T) {
	block := func(index int, fields string, incomplete bool) string {
		return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{%s}}`+"\n"+
			`{"type":"content_block_stop","index":%[1]d,"incomplete":%[3]t}`+"\n", index, fields, incomplete)
	}
	const text, recall, stop = `"type":"text","text":"So"`, `"type":"tool_use","name":"recall"`, `{"type":"message_stop"}`
	for first, want := range map[string]string{
		block(0, recall, true) + block(0, text, false): block(0, text, false) + block(1, text, false),
		block(0, text, true) + block(0, recall, false): block(0, text, true) + block(0, text, false),
	} {
		shown, _ := spanning(t, hidingRecall(strict.Anthropic), first+stop, block(0, text, false)+stop)
		assert.Equal(t, events(strings.Split(want+stop, "\n")...), shown)
	}
}

// Some servers end a message only after the call that follows it has begun.
func TestAMessageOfMarkupThatOverlapsOurCallGoesWholeOrStaysWhole(t *testing.T) {
	item := func(stage string, index int, raw string) string {
		return fmt.Sprintf(`{"type":"response.output_item.%s","output_index":%d,"item":%s}`+"\n", stage, index, raw)
	}
	const reasoning, recall = `{"type":"reasoning"}`, `{"type":"function_call","name":"recall"}`
	overlapping := func(index int) string {
		return item("added", index, `{"type":"message","content":[]}`) + item("added", index+1, recall) +
			item("done", index, `{"type":"message","content":[{"type":"output_text","text":`+rawjson.Quote(block)+`}]}`) + item("done", index+1, recall)
	}
	c := cleaner(strict.OpenAIResponses)
	c.OwnTool = "recall"
	for round, items := range map[string]int{overlapping(0): 0, item("added", 0, reasoning) + item("done", 0, reasoning) + overlapping(1): 2} {
		shown, _ := spanning(t, c, round+`{"type":"response.completed","response":{"output":[]}}`)
		assert.Equal(t, items, strings.Count(shown, "output_item.added"), shown)
		assert.Equal(t, items, strings.Count(shown, "output_item.done"), shown)
	}
}
