package openaichat

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

type translator struct {
	*provider.Stream
	id   string         // of the reply that the client has begun
	last provider.Event // the latest chunk with text, to copy for held text

	// Whether the client has had Claude's thinking of any round, and of one before this.
	thought, thoughtBefore bool

	signed           map[string][]string // the lists of reasoning, which must go back as they came
	content, refusal strings.Builder
	reasoning        strings.Builder
	reasoningKey     string
	calls            []*streamedCall
	callAt           map[callKey]*streamedCall
	finishReason     string
	usage            string
}

func (API) NewTranslator(s *provider.Stream) provider.Translator {
	return &translator{Stream: s, signed: map[string][]string{}, callAt: map[callKey]*streamedCall{}}
}

func (c *translator) Sequel() provider.Translator {
	return &translator{Stream: c.Stream, signed: map[string][]string{}, callAt: map[callKey]*streamedCall{}, id: c.id, thought: c.thought, thoughtBefore: c.thought}
}

// callKey has the ID because some servers number every call 0. With no ID it
// stands for the latest call of that number.
type callKey struct {
	index int
	id    string
}

type streamedCall struct {
	id, name  string
	arguments strings.Builder
	signature string
	index     int
}

func (c *translator) Translate(e provider.Event) {
	if e.Text == sse.Done {
		c.Finish(e)
		return
	}
	if e.Data.Has("error") {
		c.Fail(e)
		return
	}
	e = c.asOneReply(e)
	if usage := e.Data.Get("usage"); usage.Present() {
		c.usage = usage.Raw()
	}
	if choice := e.Data.Get("choices").Index(0); !c.SendAside(e, choice, c.finishReason == "" && saysNothing(choice)) {
		c.translateChoice(e, choice)
	}
}

func saysNothing(choice rawjson.Value) bool {
	for key, value := range choice.Get("delta").Members() {
		if key != "role" && (value.Str() != "" || value.Len() > 0) {
			return false
		}
	}
	return choice.Get("finish_reason").Str() == ""
}

// asOneReply makes a sequel's chunks continue the first reply, since SDKs
// ignore a chunk with another ID and join repeated roles.
func (c *translator) asOneReply(e provider.Event) provider.Event {
	if !c.Continues {
		c.id = e.Data.Get("id").Str()
		return e
	}
	var patch rawjson.Patch
	provider.SetText(&patch, e.Data.Get("id"), c.id)
	patch.Delete(e.Data.Get("choices").Index(0).Get("delta"), "role")
	return e.Patched(&patch)
}

func (c *translator) translateChoice(e provider.Event, choice rawjson.Value) {
	delta, reason := choice.Get("delta"), choice.Get("finish_reason").Str()
	c.finishReason = cmp.Or(reason, c.finishReason)
	var patch rawjson.Patch
	c.hideLaterThinking(&patch, delta)
	answers, thinks := c.record(delta)
	answers = c.takeCalls(&patch, delta.Get("tool_calls")) || answers
	c.Own.EndTurn(&patch, choice.Get("finish_reason"), "tool_calls", "stop")

	texts, textEnds := answerTexts(delta.Get("content")), reason != "" || answers || delta.Get("tool_calls").Len() > 0
	for i, text := range texts {
		c.content.WriteString(text.Str())
		shown := c.Continue(text.Str(), textEnds && i == len(texts)-1)
		provider.SetText(&patch, text, shown)
		c.last, answers = e, answers || shown != "" && c.Text.Visible
	}
	if textEnds {
		c.Flush()
	}
	openai.MoveAnnotations(c.Cleaner, &patch, delta.Get("annotations"), c.content.String(), c.Joiner.Start)
	c.SendChunk(e.Patched(&patch), answers, thinks, reason != "")
}

// answerTexts returns the strings of the answer in a delta's content, which some
// servers send as blocks when the model thinks.
func answerTexts(content rawjson.Value) (texts []rawjson.Value) {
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

// record reports whether the delta holds an answer other than text and calls, and
// whether it holds reasoning.
func (c *translator) record(delta rawjson.Value) (answers, thinks bool) {
	for key, value := range delta.Members() {
		if value.Str() == "" && value.Len() == 0 {
			continue
		}
		switch key {
		case "content":
			thinks = thinks || value.Kind() == rawjson.Array
		case "reasoning", "reasoning_content":
			if c.reasoningKey = cmp.Or(c.reasoningKey, key); key == c.reasoningKey {
				c.reasoning.WriteString(value.Str())
			}
			thinks = true
		case reasoningDetails, thinkingBlocks:
			if c.Cleaner.OwnTool != "" { // Otherwise the client's copy is the one that goes back.
				c.signed[key] = joinPieces(c.signed[key], value)
			}
			thinks = true
		case "refusal":
			c.refusal.WriteString(value.Str())
			answers = true
		case "function_call", "audio", "images":
			answers = true
		}
	}
	return answers, thinks
}

// takeCalls records the pieces of calls in a chunk. It takes out those of our tool, closes
// the gaps in the numbers of the others, and reports whether any are left.
func (c *translator) takeCalls(patch *rawjson.Patch, pieces rawjson.Value) (others bool) {
	for _, piece := range pieces.Elements() {
		call := c.recordCall(piece)
		if c.Own.Remove(patch, piece, call.name, openai.SignatureKey, piece.Get(openai.SignatureKey)) {
			continue
		}
		index := call.index
		for _, earlier := range c.calls {
			if c.Own.Owns(earlier.name) && earlier.index < call.index {
				index = max(0, index-1)
			}
		}
		provider.SetInt(patch, piece, "index", index)
		others = true
	}
	if !others && pieces.Len() > 0 {
		patch.Remove(pieces)
	}
	return others
}

func (c *translator) recordCall(piece rawjson.Value) *streamedCall {
	index, id := piece.Get("index").Int(), piece.Get("id").Str()
	call := c.callAt[callKey{index, id}]
	if call == nil {
		call = &streamedCall{id: id, index: index}
		c.calls = append(c.calls, call)
		c.callAt[callKey{index, id}], c.callAt[callKey{index, ""}] = call, call
	}
	call.name = cmp.Or(call.name, piece.Get("function", "name").Str())
	call.arguments.WriteString(piece.Get("function", "arguments").Str())
	call.signature = cmp.Or(call.signature, piece.Get(openai.SignatureKey).Raw())
	return call
}

func (c *translator) Flush() {
	if rest := c.Continue("", true); rest != "" {
		var patch rawjson.Patch
		patch.Replace(c.last.Data.Get("choices"), `[{"index":0,"delta":{"content":`+rawjson.Quote(rest)+`},"finish_reason":null}]`)
		c.SendText(c.last.Patched(&patch))
	}
}

// Unfinish keeps the text and annotations that came in one chunk with the finish reason.
func (c *translator) Unfinish(e provider.Event) (provider.Event, bool) {
	choice := e.Data.Get("choices").Index(0)
	var patch rawjson.Patch
	patch.Replace(choice.Get("finish_reason"), "null")
	patch.Delete(e.Data, "usage")
	return e.Patched(&patch), c.Text.Visible && len(answerTexts(choice.Get("delta", "content")))+choice.Get("delta", "annotations").Len() > 0
}

func (c *translator) Whole() string {
	if c.finishReason == "" && !c.Finished {
		return ""
	}
	calls := make([]string, len(c.calls))
	for i, call := range c.calls {
		calls[i] = rawjson.NewObject("id", rawjson.Quote(call.id), "type", `"function"`,
			"function", rawjson.NewObject("name", rawjson.Quote(call.name), "arguments", rawjson.Quote(call.arguments.String())), openai.SignatureKey, call.signature)
	}
	message := rawjson.NewObject("role", `"assistant"`, "content", rawjson.Quote(c.content.String()),
		"refusal", rawjson.QuoteIfAny(c.refusal.String()), c.reasoningKey, rawjson.QuoteIfAny(c.reasoning.String()),
		reasoningDetails, rawjson.ArrayIfAny(c.signed[reasoningDetails]), thinkingBlocks, rawjson.ArrayIfAny(c.signed[thinkingBlocks]),
		"tool_calls", rawjson.ArrayIfAny(calls))
	return fmt.Sprintf(`{"choices":[{"message":%s,"finish_reason":%s}],"usage":%s}`,
		message, rawjson.Quote(c.finishReason), cmp.Or(c.usage, "null"))
}
