package exchange

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

type chatStream struct {
	*Stream
	sequel bool
	text   textFilter
	last   event // the latest chunk with text, to copy for held text

	content, refusal strings.Builder
	reasoning        strings.Builder
	reasoningKey     string
	calls            []*chatCall
	finishReason     string
	usage            string
	done             bool
}

type chatCall struct {
	index     int
	id, name  string
	arguments strings.Builder
}

func (c *chatStream) translate(e event) {
	if c.done = c.done || e.text == "[DONE]"; c.done {
		c.finish(e)
		return
	}
	if e.data.Get("error").Present() {
		c.fail(e)
		return
	}
	e = c.asOneReply(e)
	if usage := e.data.Get("usage"); usage.Present() {
		c.usage = usage.Raw()
	}
	choice := e.data.Get("choices").Index(0)
	switch {
	case !choice.Present():
		c.pass(e)
	case choice.Get("index").Int() != 0:
		c.answer(e)
	default:
		c.translateChoice(e, choice)
	}
}

// asOneReply makes a sequel's chunks continue the first reply, since SDKs
// ignore a chunk with another ID and join repeated roles.
func (c *chatStream) asOneReply(e event) event {
	if !c.sequel {
		c.id = e.data.Get("id").Str()
		return e
	}
	var patch rawjson.Patch
	setText(&patch, e.data.Get("id"), c.id)
	patch.Delete(e.data.Get("choices").Index(0).Get("delta"), "role")
	return e.patched(&patch)
}

func (c *chatStream) translateChoice(e event, choice rawjson.Value) {
	delta, reason := choice.Get("delta"), choice.Get("finish_reason").Str()
	answers, thinks := c.record(delta)
	c.finishReason = cmp.Or(reason, c.finishReason)
	textEnds := reason != "" || answers
	shown := ""
	if texts := chatTexts(delta.Get("content")); len(texts) > 0 {
		c.last = e
		var patch rawjson.Patch
		for i, text := range texts {
			piece := c.text.write(text.Str())
			if textEnds && i == len(texts)-1 {
				piece += c.text.flush()
			}
			setText(&patch, text, piece)
			shown += piece
		}
		e = e.patched(&patch)
	} else if textEnds {
		c.flush()
	}
	answers = answers || shown != "" && c.text.visible
	switch {
	case reason != "":
		c.answered = c.answered || answers
		c.hold(e)
	case answers:
		c.answer(e)
	case thinks || c.started:
		c.show(e)
	default:
		c.hold(e)
	}
}

// chatTexts returns the strings of the answer in a delta's content, which some
// servers send as blocks when the model thinks.
func chatTexts(content rawjson.Value) (texts []rawjson.Value) {
	if content.Str() != "" {
		return []rawjson.Value{content}
	}
	for _, block := range content.Elements() {
		if text := block.Get("text"); block.Get("type").Str() == "text" && text.Str() != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// record reports whether the delta holds an answer other than text, and
// whether it holds reasoning.
func (c *chatStream) record(delta rawjson.Value) (answers, thinks bool) {
	for key, value := range delta.Members() {
		if value.Str() == "" && value.Len() == 0 {
			continue
		}
		switch key {
		case "content":
			for _, text := range chatTexts(value) {
				c.content.WriteString(text.Str())
			}
			thinks = thinks || value.Kind() == rawjson.Array
		case "reasoning", "reasoning_content":
			if c.reasoningKey = cmp.Or(c.reasoningKey, key); key == c.reasoningKey {
				c.reasoning.WriteString(value.Str())
			}
			thinks = true
		case "reasoning_details":
			thinks = true
		case "refusal":
			c.refusal.WriteString(value.Str())
			answers = true
		case "tool_calls":
			for _, call := range value.Elements() {
				c.recordCall(call)
			}
			answers = true
		case "function_call", "audio", "images":
			answers = true
		}
	}
	return answers, thinks
}

func (c *chatStream) recordCall(piece rawjson.Value) {
	index, id := piece.Get("index").Int(), piece.Get("id").Str()
	var call *chatCall
	for _, known := range c.calls {
		// Some servers number every call 0, and only the ID tells them apart.
		if known.index == index && (id == "" || id == known.id) {
			call = known
		}
	}
	if call == nil {
		call = &chatCall{index: index, id: id}
		c.calls = append(c.calls, call)
	}
	call.name = cmp.Or(call.name, piece.Get("function", "name").Str())
	call.arguments.WriteString(piece.Get("function", "arguments").Str())
}

func (c *chatStream) flush() {
	rest := c.text.flush()
	if rest == "" {
		return
	}
	var patch rawjson.Patch
	patch.Replace(c.last.data.Get("choices"), `[{"index":0,"delta":{"content":`+rawjson.Quote(rest)+`},"finish_reason":null}]`)
	c.sendText(c.last.patched(&patch), &c.text)
}

func (c *chatStream) whole() string {
	if c.finishReason == "" && !c.done {
		return ""
	}
	message := `"role":"assistant","content":` + rawjson.Quote(c.content.String())
	if c.refusal.Len() > 0 {
		message += `,"refusal":` + rawjson.Quote(c.refusal.String())
	}
	if c.reasoning.Len() > 0 {
		message += `,"` + c.reasoningKey + `":` + rawjson.Quote(c.reasoning.String())
	}
	if len(c.calls) > 0 {
		calls := make([]string, len(c.calls))
		for i, call := range c.calls {
			calls[i] = fmt.Sprintf(`{"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}`,
				rawjson.Quote(call.id), rawjson.Quote(call.name), rawjson.Quote(call.arguments.String()))
		}
		message += `,"tool_calls":[` + strings.Join(calls, ",") + `]`
	}
	return fmt.Sprintf(`{"choices":[{"message":{%s},"finish_reason":%s}],"usage":%s}`,
		message, rawjson.Quote(c.finishReason), cmp.Or(c.usage, "null"))
}
