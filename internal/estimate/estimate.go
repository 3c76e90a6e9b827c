// Package estimate prices a whole request as its provider will: the messages
// with their framing, the tool definitions, and the prompts that the provider
// adds unseen.
package estimate

import (
	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Request prices what a provider bills for one request.
type Request struct {
	// Tokenizer also has CountMessage, CountMedia and Estimated.
	Tokenizer contextmgr.Tokenizer

	// ToolTokens is the cost of all that lies outside the messages.
	ToolTokens int
}

// For returns the prices for req, whose text tok counts. It does not read the
// messages. The model's name decides the framing, since gateways serve any
// model through any API, so set req.Model if only the URL names it.
func For(req *wire.Request, tok contextmgr.Tokenizer) Request {
	name := modelname.Parse(req.Model)
	if req.Model == "" {
		name.Family = usualFamily(req.API)
	}
	p := readPreamble(req)
	c := counter{text: tok, deferred: p.deferred}
	var outside int
	switch name.Family {
	case modelname.GPT:
		c.rules, outside = openAIRules(name, req.API), openAIPreamble(p, name, req.API, tok)
	case modelname.Claude:
		c.rules, outside = claudeRules(name), claudePreamble(p, name, tok)
	case modelname.Gemini:
		c.rules, outside = geminiRules(name), geminiPreamble(p, name, tok)
	default:
		c.rules, outside = templateRules(), templatePreamble(p, tok)
	}
	return Request{Tokenizer: &c, ToolTokens: max(0, outside)}
}

// Total returns the size of a request that holds msgs, as a Conversation sums it.
func (r Request) Total(msgs []contextmgr.Message) int {
	c, ok := r.Tokenizer.(interface{ CountMessage(contextmgr.Message) int })
	if !ok {
		c = counter{text: r.Tokenizer, rules: templateRules()}
	}
	total := framing.Request + r.ToolTokens
	for _, m := range msgs {
		total += c.CountMessage(m)
	}
	return total
}

func usualFamily(api wire.API) modelname.Family {
	switch api {
	case wire.Anthropic:
		return modelname.Claude
	case wire.Gemini:
		return modelname.Gemini
	default:
		return modelname.Unknown
	}
}

// templateRules errs high for the chat templates of open models.
func templateRules() rules {
	return rules{message: 5, system: 5, call: 16, result: 10, sealedBytes: 4}
}

// templatePreamble takes tools to be listed as JSON, after a short instruction.
func templatePreamble(p preamble, tok contextmgr.Tokenizer) int {
	const instruction, wrapper = 80, 12
	total := tok.Count(spaced(p.schema))
	if len(p.tools) > 0 {
		total += instruction
	}
	for _, t := range p.tools {
		total += wrapper + tok.Count(spaced(t.raw))
	}
	return total
}

// parse returns the missing value for what is not JSON.
func parse(text string) rawjson.Value {
	v, err := rawjson.Parse(text)
	if err != nil {
		return rawjson.Value{}
	}
	return v
}
