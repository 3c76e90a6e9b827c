// Package estimate prices a whole request as each family of models bills it: the
// messages with their framing, the tool definitions, and the hidden prompts.
package estimate

import (
	"cmp"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Framing is what a request is billed for besides the text of its messages. A
// provider starts from [New], and adds what is particular to its API.
type Framing struct {
	Model modelname.Name
	Rules

	// ToolPrompt is the size of the hidden prompt that enables tools.
	ToolPrompt int

	Schema   rawjson.Value // what the reply must conform to
	About    string        // the schema's description
	Forced   bool          // the reply must call a tool
	Thinking bool          // with a budget, which Claude is told in a prompt
	Cites    bool          // a document or a search result asks for citations
	Serial   bool          // parallel calls are turned off

	// Deferred tools cost nothing until a search finds them.
	tools, deferred []tool

	// preamble prices all that lies outside the messages.
	preamble func(Framing, contextmgr.Tokenizer) int
}

// New returns the framing of the model's family, since gateways serve any model
// through any API. The usual family stands in if no model is named.
func New(model string, usual modelname.Family, root rawjson.Value, msgs []contextmgr.Message) Framing {
	f := Framing{Model: modelname.Parse(model)}
	if model == "" {
		f.Model.Family = usual
	}
	f.AddTools(root.Get("tools"))
	choice := cmp.Or(root.Get("tool_choice").Str(), root.Get("tool_choice", "type").Str())
	f.Forced = choice == "required" || choice == "any" || choice == "function" || choice == "tool" || root.Get("toolChoice").Has("any", "tool")
	switch f.Model.Family {
	case modelname.GPT:
		f.Rules, f.ToolPrompt, f.preamble = gptRules(f.Model), gptToolPrompt(f.Model, len(msgs) > 0 && instructs(msgs[0])), gptPreamble
	case modelname.Claude:
		f.Rules, f.ToolPrompt, f.preamble = claudeRules(f.Model), claudeToolPrompt(f.Model, f.Forced), claudePreamble
	case modelname.Gemini:
		f.Rules, f.preamble = geminiRules(f.Model), geminiPreamble
	case modelname.Unknown:
		// These err high for the chat templates of open models.
		f.Rules, f.ToolPrompt, f.preamble = Rules{message: 5, system: 5, call: 16, result: 10, bytesPerToken: 4}, 80, templatePreamble
	}
	return f
}

// Request prices what a provider bills for one request.
type Request struct {
	// Tokenizer also has CountMessage, CountMedia and Estimated.
	Tokenizer *Counter

	// ToolTokens is the cost of all that lies outside the messages.
	ToolTokens int
}

// Prices returns the prices for a request whose text tok counts.
func (f Framing) Prices(tok contextmgr.Tokenizer) Request {
	total := f.preamble(f, tok)
	if len(f.tools) > 0 {
		total += f.ToolPrompt
	}
	return Request{&Counter{tok, f.Rules, f.deferred, f.Model.BindsReasoning()}, max(0, total)}
}

// Total returns the size of a request that holds msgs, as a Conversation sums it.
func (r Request) Total(msgs []contextmgr.Message) int {
	total := framing.Request + r.ToolTokens
	for _, m := range msgs {
		total += r.Tokenizer.CountMessage(m)
	}
	return total
}

// templatePreamble takes tools to be listed as JSON.
func templatePreamble(p Framing, tok contextmgr.Tokenizer) int {
	const wrapper = 12
	total := tok.Count(spaced(p.Schema))
	for _, t := range p.tools {
		total += wrapper + tok.Count(spaced(t.raw))
	}
	return total
}
