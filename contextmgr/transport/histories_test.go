package transport_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/testkit/strict"
)

// pixel is a PNG image in base64.
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="

// author writes a valid history at random, from the rarer things that an API allows.
type author struct {
	*rand.Rand
	items               []any
	number, cachePoints int

	// lasting must be in every later request, and open for as long as its call runs.
	lasting []string
	open    map[string]string

	// signed maps a signature to the JSON that must come with it, unaltered.
	signed map[string]string
}

// exchanges add, for each API, a reply and what the client sends after it.
var exchanges = map[string]func(*author){
	strict.OpenAIChat: (*author).chat, strict.OpenAIResponses: (*author).responses,
	strict.Anthropic: (*author).anthropic, strict.Gemini: (*author).gemini,
	strict.Ollama: (*author).ollama, strict.BedrockConverse: (*author).converse,
}

func (a *author) add(format string, args ...any) string {
	item := fmt.Sprintf(format, args...)
	a.items = append(a.items, json.RawMessage(item))
	return item
}

func (a *author) oneIn(n int) bool { return a.IntN(n) == 0 }

func (a *author) name(prefix string) string {
	a.number++
	return fmt.Sprintf("%s_%dx", prefix, a.number)
}

func (a *author) text() string {
	a.number++
	return prose(a.number, []int{3, 20, 60, 200}[a.IntN(4)])
}

// answer is a reply's text, which may suggest any recent message.
func (a *author) answer() string {
	if a.oneIn(3) {
		last := 1 + a.IntN(len(a.items)+1)
		return a.text() + strings.Replace(suggest(last), "msg:", fmt.Sprintf("%d-", max(1, last-3)), 1)
	}
	return a.text()
}

// sign fills the first verb of format with a new signature.
func (a *author) sign(format string, args ...any) string {
	signature := a.name("sig")
	a.signed[signature] = fmt.Sprintf(format, append([]any{signature}, args...)...)
	return a.signed[signature]
}

func (a *author) keep() string {
	a.lasting = append(a.lasting, a.name("setting"))
	return a.lasting[len(a.lasting)-1]
}

// finishing returns the running calls that end now.
func (a *author) finishing() (ids []string) {
	for _, id := range slices.Sorted(maps.Keys(a.open)) {
		if a.oneIn(3) {
			ids = append(ids, id)
			delete(a.open, id)
		}
	}
	return ids
}

func list(items []string) string { return "[" + strings.Join(items, ",") + "]" }

func (a *author) chat() {
	if a.oneIn(3) {
		a.add(`{"role":"assistant","content":%q}`, a.answer())
		if a.oneIn(6) {
			a.add(`{"role":"developer","content":%q}`, a.keep())
		}
		a.add(`{"role":"user","content":[{"type":"text","text":%q}]}`, a.text())
		return
	}
	var calls []string
	for i := range 1 + a.IntN(3) {
		call := fmt.Sprintf(`"id":"call_%d","type":"function","function":{"name":"f","arguments":%q}`, i, `{"a":"`+a.text()+`"}`)
		if a.oneIn(3) {
			calls = append(calls, a.sign(`{"extra_content":{"google":{"thought_signature":%q}},%s}`, call))
		} else {
			calls = append(calls, "{"+call+"}")
		}
	}
	details := `"reasoning_details":[]`
	if a.oneIn(3) {
		details = a.sign(`"reasoning_details":[{"signature":%q,"type":"reasoning.text","text":%q}]`, a.text())
	}
	a.add(`{"role":"assistant","content":null,%s,"tool_calls":%s}`, details, list(calls))
	for _, i := range a.Perm(len(calls)) {
		a.add(`{"role":"tool","tool_call_id":"call_%d","content":%q}`, i, a.text())
	}
}

func (a *author) responses() {
	reasoning := ""
	if a.oneIn(2) {
		reasoning = a.name("rs")
		a.add("%s", a.sign(`{"encrypted_content":%q,"type":"reasoning","id":%q,"summary":[]}`, reasoning))
		reasoning = "_with_" + reasoning // the fake then demands that item
	}
	if a.oneIn(6) {
		a.add(`{"type":"web_search_call","id":%q,"action":{"query":%q}}`, a.name("ws")+reasoning, a.text())
	}
	calls := a.IntN(3)
	if calls == 0 || a.oneIn(2) {
		a.add(`{"type":"message","id":%q,"role":"assistant","phase":"commentary","content":[{"type":"output_text","text":%q}]}`, a.name("msg")+reasoning, a.answer())
	}
	var outputs []string
	finishing := a.finishing()
	for range calls {
		id := a.name("call")
		head := fmt.Sprintf(`"id":%q,"call_id":%q`, a.name("fc")+reasoning, id)
		switch a.IntN(8) {
		case 0:
			a.open[id] = a.add(`{"type":"function_call",%s,"name":"f","arguments":"{}","async":true}`, head)
		case 1:
			a.add(`{"type":"custom_tool_call",%s,"name":"g","input":%q}`, head, a.text())
			outputs = append(outputs, fmt.Sprintf(`{"type":"custom_tool_call_output","call_id":%q,"output":%q}`, id, a.text()))
		case 2:
			a.add(`{"type":"shell_call",%s,"action":{"commands":["ls"]}}`, head)
			outputs = append(outputs, fmt.Sprintf(`{"type":"shell_call_output","call_id":%q,"output":[{"stdout":%q,"stderr":"e"}]}`, id, a.text()))
		case 3:
			a.add(`{"type":"apply_patch_call",%s,"operation":{"type":"delete_file","path":"a"}}`, head)
			outputs = append(outputs, fmt.Sprintf(`{"type":"apply_patch_call_output","call_id":%q,"status":"completed"}`, id))
		case 4:
			a.add(`{"type":"computer_call",%s,"action":{"type":"screenshot"}}`, head)
			outputs = append(outputs, fmt.Sprintf(`{"type":"computer_call_output","call_id":%q,"output":%s}`,
				id, a.sign(`{"file_id":%q,"type":"computer_screenshot","detail":"low"}`)))
		default:
			a.add(`{"type":"function_call",%s,"name":"f","arguments":%q}`, head, `{"a":"`+a.text()+`"}`)
			finishing = append(finishing, id)
		}
	}
	for _, id := range finishing {
		outputs = append(outputs, fmt.Sprintf(`{"type":"function_call_output","call_id":%q,"output":%q}`, id, a.text()))
	}
	for _, i := range a.Perm(len(outputs)) {
		a.add("%s", outputs[i])
	}
	if a.oneIn(8) {
		a.add(`{"type":%q,"note":%q}`, []string{"additional_tools", "configuration_update"}[a.IntN(2)], a.keep())
	}
	if len(outputs) == 0 || a.oneIn(6) {
		a.add(`{"role":"user","content":%q}`, a.text())
	}
}

func (a *author) anthropic() {
	var reply, results []string
	result := func(id, rest string) {
		results = append(results, fmt.Sprintf(`{"type":"tool_result","tool_use_id":%q,%s}`, id, rest))
	}
	finishing := a.finishing()
	if a.oneIn(3) {
		reply = append(reply, a.sign(`{"signature":%q,"type":"thinking","thinking":%q}`, []string{"", a.text()}[a.IntN(2)]))
	} else if a.oneIn(6) {
		reply = append(reply, a.sign(`{"data":%q,"type":"redacted_thinking"}`))
	}
	if id := a.name("srv"); a.oneIn(8) {
		reply = append(reply, fmt.Sprintf(`{"type":"server_tool_use","id":%q,"name":"web_search","input":{}}`, id),
			fmt.Sprintf(`{"type":"web_search_tool_result","tool_use_id":%q,"content":[]}`, id))
	}
	calls := a.IntN(3)
	if calls == 0 || a.oneIn(2) {
		reply = append(reply, fmt.Sprintf(`{"type":"text","text":%q}`, a.answer()))
	}
	for range calls {
		id := a.name("toolu")
		reply = append(reply, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":"f","input":{"a":%q}}`, id, a.text()))
		if a.oneIn(8) {
			a.open[id] = fmt.Sprintf(`"tool_use_id":%q,"status":"running"`, id)
			result(id, `"status":"running"`)
		} else {
			result(id, fmt.Sprintf(`"content":[{"type":"text","text":%q}]`, a.text()))
		}
	}
	for _, id := range finishing {
		result(id, fmt.Sprintf(`"content":%q`, a.text()))
	}
	if len(results) == 0 || a.oneIn(5) {
		results = append(results, fmt.Sprintf(`{"type":"text","text":%q}`, a.text()))
	}
	a.add(`{"role":"assistant","content":%s}`, list(reply))
	a.add(`{"role":"user","content":%s}`, list(results))
	if a.oneIn(8) {
		a.add(`{"role":"system","content":[{"type":"tool_addition","name":%q}]}`, a.keep())
	}
}

func (a *author) gemini() {
	var reply, results []string
	if a.oneIn(6) {
		reply = append(reply, `{"executableCode":{"code":"1+1"}}`, `{"codeExecutionResult":{"output":"2"}}`)
	}
	calls := a.IntN(3)
	switch {
	case calls == 0 && a.oneIn(2):
		reply = append(reply, a.sign(`{"thoughtSignature":%q,"text":%q}`, a.text()))
	case calls == 0 || a.oneIn(2):
		reply = append(reply, fmt.Sprintf(`{"text":%q}`, a.answer()))
	}
	for i := range calls {
		call := fmt.Sprintf(`"functionCall":{"name":"f","args":{"a":%q}}`, a.text())
		if i == 0 {
			reply = append(reply, a.sign(`{"thoughtSignature":%q,%s}`, call))
		} else {
			reply = append(reply, "{"+call+"}")
		}
		results = append(results, fmt.Sprintf(`{"functionResponse":{"name":"f","response":{"found":%q}}}`, a.text()))
	}
	a.add(`{"role":"model","parts":%s}`, list(reply))
	if calls > 0 {
		a.add(`{"role":"user","parts":%s}`, list(results))
	}
	if calls == 0 || a.oneIn(6) {
		a.add(`{"role":"user","parts":[{"text":%q}]}`, a.text())
	}
}

func (a *author) ollama() {
	thinking := ""
	if a.oneIn(2) {
		thinking = fmt.Sprintf(`,"thinking":%q`, a.text())
	}
	if a.oneIn(3) {
		a.add(`{"role":"assistant","content":%q%s}`, a.answer(), thinking)
		if a.oneIn(6) {
			a.add(`{"role":"system","content":%q}`, a.keep())
		}
		a.add(`{"role":"user","content":%q%s}`, a.text(), []string{"", "", "", `,"images":["` + pixel + `"]`}[a.IntN(4)])
		return
	}
	// A result names its call by ID, by the tool's name, or only by its place.
	var calls, labels []string
	naming := a.IntN(3)
	for i := range 1 + a.IntN(3) {
		id, tool := a.name("call"), fmt.Sprint("f", i)
		calls = append(calls, fmt.Sprintf(`{%s"function":{"index":%d,"name":%q,"arguments":{"a":%q}}}`, []string{`"id":"` + id + `",`, "", ""}[naming], i, tool, a.text()))
		labels = append(labels, []string{`"tool_call_id":"` + id + `",`, `"tool_name":"` + tool + `",`, ""}[naming])
	}
	a.add(`{"role":"assistant","content":%q%s,"tool_calls":%s}`, []string{"", a.answer()}[a.IntN(2)], thinking, list(calls))
	for _, i := range a.Perm(len(calls)) {
		a.add(`{"role":"tool",%s"content":%q}`, labels[i], a.text())
	}
}

func (a *author) converse() {
	var reply, answer []string
	if a.oneIn(3) {
		reply = append(reply, a.sign(`{"reasoningContent":{"reasoningText":{"signature":%q,"text":%q}}}`, []string{"", a.text()}[a.IntN(2)]))
	} else if a.oneIn(6) {
		reply = append(reply, a.sign(`{"reasoningContent":{"redactedContent":%q}}`))
	}
	calls := a.IntN(3)
	if calls == 0 || a.oneIn(2) {
		reply = append(reply, fmt.Sprintf(`{"text":%q}`, a.answer()))
	}
	image := `{"image":{"format":"png","source":{"bytes":"` + pixel + `"}}}`
	for range calls {
		id := a.name("tooluse")
		reply = append(reply, fmt.Sprintf(`{"toolUse":{"toolUseId":%q,"name":"f","input":{"a":%q}}}`, id, a.text()))
		content := []string{fmt.Sprintf(`{"text":%q}`, a.text()), fmt.Sprintf(`{"json":{"found":%q}}`, a.text()), image, ""}[a.IntN(4)]
		answer = append(answer, fmt.Sprintf(`{"toolResult":{"toolUseId":%q,"content":[%s]}}`, id, content))
	}
	if calls == 0 || a.oneIn(5) {
		if a.oneIn(4) {
			document := fmt.Sprintf(`{"document":{"format":"txt","name":"notes %d","source":{"text":%q}}}`, len(a.items), a.text())
			answer = append(answer, []string{image, document}[a.IntN(2)])
		}
		answer = append(answer, fmt.Sprintf(`{"text":%q}`, a.text()))
	}
	for _, blocks := range []*[]string{&reply, &answer} {
		if a.cachePoints < 4 && a.oneIn(8) {
			*blocks, a.cachePoints = append(*blocks, `{"cachePoint":{"type":"default"}}`), a.cachePoints+1
		}
	}
	a.add(`{"role":"assistant","content":%s}`, list(reply))
	a.add(`{"role":"user","content":%s}`, list(answer))
}
