package transport_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// toolSteps has a request, and a step in it, with places for a call's ID, more
// fields of the call, and its result.
var toolSteps = map[string]struct{ request, step string }{
	strict.Anthropic: {
		`{"model":"claude-sonnet-4-5","max_tokens":100,"messages":[{"role":"user","content":"Count."}%s]}`,
		`,{"role":"assistant","content":[{"type":"tool_use","id":%[1]q,"name":"query","input":{}%[2]s}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":%[1]q,"content":%[3]q}]}`,
	},
	strict.OpenAIResponses: {
		`{"model":"gpt-5.2","input":[{"role":"user","content":"Count."}%s]}`,
		`,{"type":"function_call","call_id":%[1]q,"name":"query","arguments":"{}"%[2]s},{"type":"function_call_output","call_id":%[1]q,"output":%[3]q}`,
	},
	strict.Gemini: {
		`{"contents":[{"role":"user","parts":[{"text":"Count."}]}%s]}`,
		`,{"role":"model","parts":[{"functionCall":{"id":%[1]q,"name":"query","args":{}%[2]s}}]},` +
			`{"role":"user","parts":[{"functionResponse":{"id":%[1]q,"name":"query","response":{"output":%[3]q}}}]}`,
	},
}

func TestAResultOfAnUnfamiliarCallIsSentWholeOrNotAtAll(t *testing.T) {
	for api, form := range toolSteps {
		for field, bound := range map[string]bool{`,"lease":{"id":"l1"}`: true, `,"lease":null`: false, `,"metadata":{"turn":1}`: false} {
			base := &recorder{answer: "{}"}
			r := newRig(t, transport.Config{Base: base, Budget: 4000})
			var steps []string
			for i := range 12 {
				steps = append(steps, fmt.Sprintf(form.step, fmt.Sprint("call_", i), field, prose(i, 300)))
				status, reply := r.post(api, fmt.Sprintf(form.request, strings.Join(steps, "")))
				require.Equal(t, http.StatusOK, status, reply)
				require.Equal(t, bound, strings.Contains(base.last(), steps[i]), "%s, %s", api, field)
				for j := 0; bound && j < i; j++ {
					assert.Equal(t, strings.Contains(base.last(), fmt.Sprintf(`"call_%d"`, j)), strings.Contains(base.last(), steps[j]))
				}
			}
			assert.NotContains(t, base.last(), steps[0])
		}
	}
}

func TestResultsForAProgramStayWholeAndGoWithIt(t *testing.T) {
	for api, program := range map[string]struct{ start, caller, end string }{
		strict.Anthropic: {
			`,{"role":"assistant","content":[{"type":"server_tool_use","id":"prog_1","name":"code_execution","input":{"code":"count()"}}]}`,
			`,"caller":{"type":"code_execution_20260120","tool_id":"prog_1"}`,
			`,{"role":"assistant","content":[{"type":"code_execution_tool_result","tool_use_id":"prog_1","content":{"stdout":"3"}}]}`,
		},
		strict.OpenAIResponses: {
			`,{"type":"program","id":"p","call_id":"prog_1","code":"count()"}`,
			`,"caller":{"type":"program","caller_id":"prog_1"}`,
			`,{"type":"program_output","call_id":"prog_1","result":"3"}`,
		},
	} {
		base, form := &recorder{answer: "{}"}, toolSteps[api]
		r := newRig(t, transport.Config{Base: base, Budget: 4000})
		run := program.start
		for i := range 3 {
			run += fmt.Sprintf(form.step, fmt.Sprint("inner_", i), program.caller, prose(i, 6000))
			status, reply := r.post(api, fmt.Sprintf(form.request, run))
			require.Equal(t, http.StatusOK, status, reply)
			require.True(t, strings.Contains(base.last(), run), api)
		}
		steps := run + program.end
		for i := range 60 {
			steps += fmt.Sprintf(form.step, fmt.Sprint("call_", i), `,"caller":{"type":"direct"}`, prose(i, 300))
			r.post(api, fmt.Sprintf(form.request, steps))
			require.Equal(t, strings.Contains(base.last(), `"prog_1"`), strings.Contains(base.last(), run), "%s, step %d", api, i)
		}
		assert.NotContains(t, base.last(), `"prog_1"`)
		assert.Zero(t, r.count(transport.EventRefused))
	}
}

func TestAResumedTurnRepeatsThePausedRequest(t *testing.T) {
	const request = `{"model":"claude-opus-5-6","max_tokens":100,"system":"Be thorough.","tools":[{"name":"look","input_schema":{"type":"object"}}],` +
		`"resumption":{"type":"enabled"%s},"messages":[%s]}`
	content := fmt.Sprintf(`[{"type":"text","text":%q}]`, prose(0, 400))
	base := &recorder{answer: `{"type":"message","role":"assistant","stop_reason":"server_timeout","content":` + content + `}`}
	r := newRig(t, transport.Config{Base: base, Budget: 4000})
	history, reply := `{"role":"user","content":"Write a guide."}`, `,{"role":"assistant","content":`+content+`}`
	for turn := range 12 {
		r.post(strict.Anthropic, fmt.Sprintf(request, "", history))
		want := decodeObject(t, base.last())
		r.post(strict.Anthropic, fmt.Sprintf(request, `,"token":"t"`, history+reply))
		want["messages"] = append(want["messages"].([]any), decodeObject(t, reply[1:]))
		want["resumption"].(map[string]any)["token"] = "t"
		require.Equal(t, want, decodeObject(t, base.last()), "turn %d", turn)
		history += reply + fmt.Sprintf(`,{"role":"user","content":"Now chapter %d."}`, turn)
	}
	assert.Less(t, len(base.last()), len(history)/2)
}

func TestNoMarkupGoesWhereItWouldBeKeptOrBreakASchema(t *testing.T) {
	const update = `{"type":"configuration_update","text":{"format":{"type":%q}}},{"role":"user","content":"Hello."}`
	thread := `{"model":"claude-sonnet-4-5","max_tokens":100,"thread":{"type":"create"},"messages":[{"role":"user","content":"Hello."}]}`
	assert.Equal(t, thread, sentEagerly(t, strict.Anthropic, thread))
	schema := `{"model":"gpt-5.2","input":[{"role":"user","content":"Hi."},` + fmt.Sprintf(update, "json_schema")
	assert.Equal(t, schema+"]}", sentEagerly(t, strict.OpenAIResponses, schema+"]}"))
	assert.Contains(t, sentEagerly(t, strict.OpenAIResponses, schema+","+fmt.Sprintf(update, "text")+"]}"), "[tally:")
}

// responsesReply returns a reply with a text and more items, whole and as a stream.
func responsesReply(id string, deltas []string, items ...string) (whole, streamed string) {
	event := func(kind, rest string) {
		streamed += fmt.Sprintf("event: response.%s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n", kind, rest)
	}
	event("created", fmt.Sprintf(`"response":{"id":%q}`, id))
	for _, delta := range deltas {
		event("output_text.delta", fmt.Sprintf(`"output_index":0,"content_index":0,"delta":%q`, delta))
	}
	message := fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, strings.Join(deltas, ""))
	whole = fmt.Sprintf(`{"id":%q,"status":"completed","instructions":"Stored.","output":[%s]}`, id, strings.Join(append([]string{message}, items...), ","))
	event("completed", `"response":`+whole)
	return whole, streamed
}

func TestRepliesInAChainLoseMarkupAndNothingElse(t *testing.T) {
	for text, want := range map[string]string{
		"Done.\n" + suggest(1):                          "Done.",
		"[msg:004][tokens:9][tally:80]\nDone. Really. ": "Done. Really. ",
		"[msg:002] is `it`, (so) <b> \n\n":              "[msg:002] is `it`, (so) <b> \n\n",
	} {
		for _, size := range []int{1, 4, 1000} {
			var deltas []string
			for delta := range slices.Chunk([]byte(text), size) {
				deltas = append(deltas, string(delta))
			}
			whole, streamed := responsesReply("resp_2", deltas)
			wantWhole, _ := responsesReply("resp_2", []string{want})
			for _, answer := range []string{whole, streamed} {
				base := &recorder{answer: answer}
				chained := fmt.Sprintf(`{"model":"gpt-5.2","stream":%t,"previous_response_id":"resp_1","input":"Next."}`, answer == streamed)
				_, reply := newDefaultRig(t, transport.Config{Base: base}).post(strict.OpenAIResponses, chained)
				assert.Equal(t, chained, base.last())
				assert.Contains(t, reply, wantWhole)
				assert.Equal(t, text == want, reply == answer)
				shown := ""
				for _, delta := range regexp.MustCompile(`"delta":(".*")`).FindAllStringSubmatch(reply, -1) {
					shown += decodeObject(t, "{"+delta[0]+"}")["delta"].(string)
				}
				assert.True(t, answer == whole || shown == want, "%q", shown)
			}
		}
	}
}

func TestAChainGoesOnFromTheAnswerThatFollowedAStreamedRecall(t *testing.T) {
	var last []byte
	r := newRig(t, transport.Config{Budget: 4000, Base: roundTripFunc(func(req *http.Request) (*http.Response, error) {
		_, stream := responsesReply("resp_2", []string{"Found."})
		if last == nil {
			_, stream = responsesReply("resp_1", []string{"Looking."}, `{"type":"function_call","call_id":"c","name":"recall","arguments":"{}"}`)
		}
		last, _ = io.ReadAll(req.Body)
		return respond(http.StatusOK, "text/event-stream", stream), nil
	})})
	_, reply := r.post(strict.OpenAIResponses, `{"model":"gpt-5.2","stream":true,"tools":[{"type":"function","name":"look"}],"input":"Find it."}`)
	require.Contains(t, reply, "Found.")
	require.NotContains(t, reply, "resp_2")
	const chained = `{"model":"gpt-5.2","stream":true,"previous_response_id":%q,"input":"Next."}`
	r.post(strict.OpenAIResponses, fmt.Sprintf(chained, "resp_1"))
	assert.Equal(t, fmt.Sprintf(chained, "resp_2"), string(last))
}

func TestThePausedReplysCountDoesNotChangeTheResumedRequest(t *testing.T) {
	const request = `{"model":"claude-opus-5-6","max_tokens":100,"resumption":{"type":"enabled"%s},"messages":[%s]}`
	history := `{"role":"user","content":"Write a guide."}`
	for i := range 5 {
		history += fmt.Sprintf(`,{"role":"assistant","content":%q},{"role":"user","content":"Go on."}`, prose(i, 300))
	}
	for _, reason := range []string{"max_tokens", "server_timeout"} {
		base := &recorder{answer: `{"content":[{"type":"text","text":"One."}],"usage":{"input_tokens":5500},"stop_reason":"` + reason + `"}`}
		r := newDefaultRig(t, transport.Config{Base: base, Budget: 5000})
		r.post(strict.Anthropic, fmt.Sprintf(request, "", history))
		require.Equal(t, fmt.Sprintf(request, "", history), base.last())
		resumed := fmt.Sprintf(request, `,"token":"t"`, history+`,{"role":"assistant","content":"One."}`)
		r.post(strict.Anthropic, resumed)
		assert.Equal(t, resumed, base.last())
	}
}
