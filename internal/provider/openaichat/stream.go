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

	joiner provider.Joiner

	// Whether the client has had Claude's thinking of this round, and of an earlier one.
	thought, thoughtBefore bool

	signed           map[string][]string // the lists of reasoning, which must go back as they came
	content, refusal strings.Builder
	reasoning        strings.Builder
	reasoningKey     string
	calls            []*streamedCall
	callAt           map[callKey]*streamedCall
	finishReason     string
	usage            string
	done             bool
}

func (API) NewTranslator(s *provider.Stream) provider.Translator {
	return &translator{Stream: s, signed: map[string][]string{}, callAt: map[callKey]*streamedCall{}}
}

func (c *translator) Sequel() provider.Translator {
	return &translator{
		Stream: c.Stream, id: c.id, joiner: c.joiner.Next(), callAt: map[callKey]*streamedCall{},
		signed: map[string][]string{}, thoughtBefore: c.thought || c.thoughtBefore,
	}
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
	if c.done = c.done || e.Text == sse.Done; c.done {
		c.Finish(e)
		return
	}
	if e.Data.Get("error").Present() {
		c.Fail(e)
		return
	}
	e = c.asOneReply(e)
	if usage := e.Data.Get("usage"); usage.Present() {
		c.usage = usage.Raw()
	}
	choice := e.Data.Get("choices").Index(0)
	switch {
	case c.Held() > 0 && c.finishReason == "" && saysNothing(choice):
		c.Show(e) // Some gateways keep a connection alive with empty chunks.
	case !choice.Present():
		c.Pass(e)
	case choice.Get("index").Int() != 0:
		c.Answer(e)
	default:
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
	answers, thinks, owners := c.record(delta)
	var patch rawjson.Patch
	c.hideLaterThinking(&patch, delta)
	answers = c.hideCalls(&patch, choice, owners) || answers
	c.finishReason = cmp.Or(reason, c.finishReason)
	textEnds := reason != "" || answers || len(owners) > 0
	shown := ""
	if texts := answerTexts(delta.Get("content")); len(texts) > 0 {
		c.last = e
		for i, text := range texts {
			piece := c.Text.Write(text.Str())
			if textEnds && i == len(texts)-1 {
				piece += c.Text.Flush()
			}
			piece = c.joiner.Continue(piece, &c.Text)
			provider.SetText(&patch, text, piece)
			shown += piece
		}
	} else if textEnds {
		c.Flush()
	}
	openai.MoveAnnotations(c.Cleaner, &patch, delta.Get("annotations"), c.content.String(), c.joiner.Start)
	e = e.Patched(&patch)
	answers = answers || shown != "" && c.Text.Visible
	switch {
	case reason != "":
		c.Answered = c.Answered || answers
		c.Hold(e)
	case answers:
		c.Answer(e)
	case thinks || c.Started:
		c.Show(e)
	default:
		c.Hold(e)
	}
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
// whether it holds reasoning. It returns the call that each piece of one belongs to.
func (c *translator) record(delta rawjson.Value) (answers, thinks bool, owners []*streamedCall) {
	for key, value := range delta.Members() {
		if value.Str() == "" && value.Len() == 0 {
			continue
		}
		switch key {
		case "content":
			for _, text := range answerTexts(value) {
				c.content.WriteString(text.Str())
			}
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
		case "tool_calls":
			for _, call := range value.Elements() {
				owners = append(owners, c.recordCall(call))
			}
		case "function_call", "audio", "images":
			answers = true
		}
	}
	return answers, thinks, owners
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
	call.signature = cmp.Or(call.signature, piece.Get(signatureKey).Raw())
	return call
}

func (c *translator) Flush() {
	rest := c.joiner.Continue(c.Text.Flush(), &c.Text)
	if rest == "" {
		return
	}
	var patch rawjson.Patch
	patch.Replace(c.last.Data.Get("choices"), `[{"index":0,"delta":{"content":`+rawjson.Quote(rest)+`},"finish_reason":null}]`)
	c.SendText(c.last.Patched(&patch))
}

func (c *translator) Whole() string {
	if c.finishReason == "" && !c.done {
		return ""
	}
	calls := make([]string, len(c.calls))
	for i, call := range c.calls {
		calls[i] = rawjson.NewObject("id", rawjson.Quote(call.id), "type", `"function"`,
			"function", rawjson.NewObject("name", rawjson.Quote(call.name), "arguments", rawjson.Quote(call.arguments.String())), signatureKey, call.signature)
	}
	message := rawjson.NewObject("role", `"assistant"`, "content", rawjson.Quote(c.content.String()),
		"refusal", rawjson.QuoteIfAny(c.refusal.String()), c.reasoningKey, rawjson.QuoteIfAny(c.reasoning.String()),
		reasoningDetails, rawjson.ArrayIfAny(c.signed[reasoningDetails]), thinkingBlocks, rawjson.ArrayIfAny(c.signed[thinkingBlocks]),
		"tool_calls", rawjson.ArrayIfAny(calls))
	return fmt.Sprintf(`{"choices":[{"message":%s,"finish_reason":%s}],"usage":%s}`,
		message, rawjson.Quote(c.finishReason), cmp.Or(c.usage, "null"))
}
