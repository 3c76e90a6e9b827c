package transport_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// These tests read requests with encoding/json alone, so as not to share a mistake
// with the parser that they check.

var addedMarkup = regexp.MustCompile(`(?s)\[msg:\d+\]\[tokens:\d+\]\[tally:\d+\]\n|(\n\n)?<context_management>\n.*\n</context_management>`)

var replyPaths = map[string]string{
	strict.OpenAIChat: "/v1/chat/completions", strict.OpenAIResponses: "/v1/responses",
	strict.Anthropic: "/v1/messages", strict.Gemini: "/v1beta/models/gemini-2.5-flash:generateContent",
}

func decodeObject(t *testing.T, body string) (object map[string]any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&object))
	return object
}

// readBack returns a line for each message, with its role and all that it holds
// besides markup, and then one for the rest of the request.
func readBack(t *testing.T, body string) (lines []string) {
	request := decodeObject(t, body)
	for _, key := range []string{"system", "instructions", "systemInstruction", "system_instruction"} {
		if said := leaves("", request[key]); said != nil {
			lines = append(lines, fmt.Sprintf("system: %q", said))
		}
		delete(request, key)
	}
	for _, key := range []string{"messages", "input", "contents"} {
		items, _ := request[key].([]any)
		if text, ok := request[key].(string); ok {
			items = []any{map[string]any{"role": "user", "content": text}}
		}
		for _, item := range items {
			message := item.(map[string]any)
			role := message["role"]
			if delete(message, "role"); leaves("", message) != nil || role != "system" {
				lines = append(lines, fmt.Sprintf("%v: %q", role, leaves("", message)))
			}
		}
		delete(request, key)
	}
	if thinking, ok := request["thinking"].(map[string]any); ok && thinking["block_binding"] != nil {
		delete(thinking, "block_binding")
	}
	return append(lines, fmt.Sprintf("settings: %q", leaves("", request)))
}

// leaves lists a value's strings and numbers by their keys. A text reads the same
// whether it is a string or a block, and Winnow's own tool is left out, as are cache markers.
func leaves(key string, value any) (found []string) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		if v["description"] == contextmgr.RecallTool().Description {
			return nil
		}
		if function, ok := v["function"].(map[string]any); ok && leaves("", function) == nil {
			return nil
		}
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if name != "cache_control" {
				found = append(found, leaves(name, v[name])...)
			}
		}
	case []any:
		for _, element := range v {
			found = append(found, leaves(key, element)...)
		}
	default:
		text := addedMarkup.ReplaceAllString(fmt.Sprint(v), "")
		if key == "text" || key == "content" {
			key = ""
		}
		if text != "" && (key != "type" || !slices.Contains([]string{"message", "text", "input_text"}, text)) {
			found = append(found, key+"="+text)
		}
	}
	return found
}

// post sends a body through the rig, and returns the reply.
func (r *rig) post(api, body string) (status int, reply string) {
	r.t.Helper()
	req, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, "http://provider.test"+replyPaths[api], strings.NewReader(body))
	require.NoError(r.t, err)
	resp, err := r.RoundTrip(req)
	require.NoError(r.t, err)
	defer resp.Body.Close()
	read, err := io.ReadAll(resp.Body)
	require.NoError(r.t, err)
	return resp.StatusCode, string(read)
}

// recorder keeps the bodies that it is sent, valid or not, and gives each the same answer.
type recorder struct {
	sent   []string
	answer string
}

func (p *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	p.sent = append(p.sent, string(body))
	if strings.HasPrefix(p.answer, "event:") {
		return respond(http.StatusOK, "text/event-stream", p.answer), err
	}
	return respond(http.StatusOK, "application/json", p.answer), err
}

func (p *recorder) last() string { return p.sent[len(p.sent)-1] }

func sentEagerly(t *testing.T, api, body string) string {
	base := &recorder{answer: "{}"}
	status, reply := newRig(t, transport.Config{Base: base, Budget: 1_000_000}).post(api, body)
	require.Equal(t, http.StatusOK, status, reply)
	require.Len(t, base.sent, 1)
	return base.last()
}

// withStringInput writes an input of one message as a string, which no recorded client does.
func withStringInput(t *testing.T, body string) (short string, ok bool) {
	request := decodeObject(t, body)
	items, _ := request["input"].([]any)
	if len(items) != 1 {
		return "", false
	}
	request["input"] = strings.Join(leaves("", items[0].(map[string]any)["content"]), " ")
	encoded, err := json.Marshal(request)
	require.NoError(t, err)
	return string(encoded), true
}

func TestRecordedRequestsReadBackTheSame(t *testing.T) {
	t.Parallel()
	rows, marked := corpus.Rows[corpus.Transcript](t, "corpus/usage.jsonl.gz"), 0
	for _, row := range rows {
		sent := sentEagerly(t, row.API, string(row.Request))
		assert.Equal(t, readBack(t, string(row.Request)), readBack(t, sent), row.ID)
		had, has := len(anyMarker.FindAll(row.Request, -1)), len(anyMarker.FindAllString(sent, -1))
		assert.True(t, has == had || 0 < had && had < has && has <= 4, "%s had %d cache markers, and has %d", row.ID, had, has)
		if strings.Contains(sent, "[tally:") {
			marked++
		}
		if short, ok := withStringInput(t, string(row.Request)); ok {
			assert.Equal(t, readBack(t, short), readBack(t, sentEagerly(t, row.API, short)), "%s with a string input", row.ID)
		}
	}
	t.Logf("%d of %d requests were sent with markup", marked, len(rows))
	assert.Greater(t, marked, len(rows)/2)
}

func TestInstructionsBesideAStringInputStayInstructions(t *testing.T) {
	for _, input := range []string{"Hello.", "Never offer a refund."} {
		body := fmt.Sprintf(`{"model":"gpt-5.2","instructions":"Never offer a refund.","input":%q}`, input)
		sent := sentEagerly(t, strict.OpenAIResponses, body)
		assert.Equal(t, readBack(t, body), readBack(t, sent))
		assert.Contains(t, decodeObject(t, sent)["instructions"], "<context_management>")
	}
}
