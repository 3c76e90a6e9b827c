package transport_test

import (
	"fmt"
	"net/http"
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

func TestRepliesInAChainLoseTheMarkupThatTheProviderKept(t *testing.T) {
	text := "Done.\n" + suggest(1)
	whole := fmt.Sprintf(`{"status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}]}`, text)
	streamed := fmt.Sprintf("event: response.output_text.delta\ndata: {\"type\":\"response.output_text.delta\",\"output_index\":0,\"content_index\":0,\"delta\":%q}\n\n"+
		"event: response.completed\ndata: {\"type\":\"response.completed\",\"response\":%s}\n\n", text, whole)
	for _, answer := range []string{whole, streamed} {
		base := &recorder{answer: answer}
		chained := fmt.Sprintf(`{"model":"gpt-5.2","stream":%t,"previous_response_id":"resp_1","input":"Next."}`, answer == streamed)
		assertCleaned := func(r *rig) {
			_, reply := r.post(strict.OpenAIResponses, chained)
			assert.Equal(t, chained, base.last())
			assert.Contains(t, reply, "Done.")
			assert.NotContains(t, reply, "suggestion")
		}
		r := newDefaultRig(t, transport.Config{Base: base, Budget: 4000})
		_, reply := r.post(strict.OpenAIResponses, chained)
		assert.Equal(t, answer, reply, "nothing of ours has been kept")

		form, steps := toolSteps[strict.OpenAIResponses], ""
		for i := range 20 {
			steps += fmt.Sprintf(form.step, fmt.Sprint("call_", i), "", prose(i, 300))
		}
		r.post(strict.OpenAIResponses, fmt.Sprintf(form.request, steps))
		require.Contains(t, base.last(), "<prune_suggestions>")
		assertCleaned(r)
		assertCleaned(newRig(t, transport.Config{Base: base}))
		assertCleaned(newDefaultRig(t, transport.Config{Base: base, Store: openStore(t)}))
	}
}
