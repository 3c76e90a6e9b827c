package estimate_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr/wire"
)

func TestWhatASettingAdds(t *testing.T) {
	const document = `{"type":"document","source":{"type":"text","data":"Hi"},"citations":{"enabled":%s}}`
	const gpt = `{"model":"gpt-5","input":"Hi",`
	for name, tc := range map[string]struct {
		api                 wire.API
		body, without, with string
		want                int
	}{
		"citations": {wire.Anthropic, `{"messages":[{"role":"user","content":[` + document + `]}]}`, "false", "true", 560},
		"citations in a result": {
			wire.Anthropic, `{"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[` + document + `]}]}]}`, "false", "true", 560,
		},
		"no parallel calls":      {wire.OpenAIResponses, gpt + `"tools":[{"type":"function","name":"f"}],"parallel_tool_calls":%s}`, "true", "false", 80},
		"a schema's description": {wire.OpenAIResponses, gpt + `"text":{"format":{"schema":{},"description":"%s"}}}`, "", strings.Repeat(" cat", 50), 50},
		"enforced keywords":      {wire.OpenAIResponses, gpt + `"text":{"format":{"schema":{%s}}}}`, "", `"required":["a"],"additionalProperties":false`, 0},
		"a property of that name": {
			wire.OpenAIResponses, gpt + `"text":{"format":{"schema":{"properties":{"required":{"description":"a%s"}}}}}}`, "", strings.Repeat(" cat", 50), 50,
		},
		"a nested property": {
			wire.Gemini, `{"model":"gemini-2.5-flash","contents":[],"tools":[{"functionDeclarations":[{"name":"f","parameters":{"properties":{"a":{"properties":{%s}}}}}]}]}`, "", `"b":{}`, 21,
		},
	} {
		added := total(t, tc.api, fmt.Sprintf(tc.body, tc.with)) - total(t, tc.api, fmt.Sprintf(tc.body, tc.without))
		assert.InDelta(t, tc.want, added, float64(tc.want)/20, name)
	}
}

func TestEarlyGeminiBillsOnlyAStreamedSignature(t *testing.T) {
	piece := func(size int) []byte {
		return append(binary.AppendUvarint([]byte{0x0A}, uint64(size)), bytes.Repeat([]byte{0xFF}, size)...)
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		cost := func(model string, signature []byte) int {
			const body = `{"model":%q,"contents":[{"role":"model","parts":[{"thoughtSignature":%q,"functionCall":{"name":"f"}}]}]}`
			return total(t, wire.Gemini, fmt.Sprintf(body, model, encoding.EncodeToString(signature))) - total(t, wire.Gemini, fmt.Sprintf(body, model, ""))
		}
		assert.Zero(t, cost("gemini-2.5-pro", piece(5000)))
		assert.InEpsilon(t, 1000, cost("gemini-2.5-pro", bytes.Repeat(piece(500), 10)), 0.05)
		assert.Greater(t, cost("gemini-3-pro-preview", piece(5000)), 1000)
	}
}
