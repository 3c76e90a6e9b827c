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

func TestAStepThatLoadedAToolStaysWhileItIsCalled(t *testing.T) {
	const reference, found = `{"type":"tool_reference","tool_name":"query"}`, `"tools":[{"name":"query","type":"function"}]`
	for name, c := range map[string]struct{ api, loads, step string }{
		"Claude's client": {strict.Anthropic, reference, `,{"role":"assistant","content":[{"type":"tool_use","id":"s","name":"find","input":{}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"s","content":[%s]}]}`},
		"Claude's server": {strict.Anthropic, reference, `,{"role":"assistant","content":[{"type":"server_tool_use","id":"s","name":"tool_search_tool_regex","input":{}},` +
			`{"type":"tool_search_tool_result","tool_use_id":"s","content":{"type":"tool_search_tool_search_result","tool_references":[%s]}},` +
			`{"type":"tool_use","id":"q","name":"query","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"q","content":"None."}]}`},
		"OpenAI's client": {strict.OpenAIResponses, found, `,{"type":"tool_search_call","call_id":"s","arguments":{}},{"type":"tool_search_output","call_id":"s",%s}`},
		"OpenAI's server": {strict.OpenAIResponses, found, `,{"type":"tool_search_call","call_id":null,"arguments":{}},{"type":"tool_search_output","call_id":null,%s}`},
	} {
		t.Run(name, func(t *testing.T) {
			base, form := &recorder{answer: "{}"}, toolSteps[c.api]
			r := newRig(t, transport.Config{Base: base, Budget: 4000})
			steps := fmt.Sprintf(c.step, c.loads)
			for i := range 120 {
				step := fmt.Sprintf(form.step, fmt.Sprint("call_", i), "", prose(i, 300))
				if i >= 50 {
					step = strings.Replace(step, `"query"`, `"que"`, 1)
				}
				steps += step
				status, reply := r.post(c.api, fmt.Sprintf(form.request, steps))
				require.Equal(t, http.StatusOK, status, reply)
				if i < 50 {
					require.Contains(t, base.last(), c.loads, "step %d", i)
				}
				if i == 49 {
					require.NotContains(t, base.last(), `"call_1"`, "later steps have gone")
				}
			}
			assert.NotContains(t, base.last(), c.loads, "it goes once the tool is idle")
		})
	}
}
