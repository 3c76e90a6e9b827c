package wire

import (
	"errors"
	"fmt"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/render"
)

// Request is a request body, read as messages. Its methods are safe for
// concurrent use. Of its fields, only Alternate changes what Encode writes.
type Request struct {
	API API

	// Model is empty if the body names none, as is usual for Gemini and Converse.
	Model string

	// Messages is what the model reads, the system prompt first. It leaves out
	// the messages before an Anthropic compaction block, which the server
	// ignores, and a final compaction_trigger item. Encode puts both back.
	Messages []contextmgr.Message

	// MaxOutput is the limit on the reply's tokens, or zero.
	MaxOutput int

	// Window is the size of context that the request asks for, as Ollama's
	// options.num_ctx does, or zero.
	Window int

	// Plain is set if the reply cannot carry prune suggestions: JSON mode, a
	// response schema, a forced tool, a prefill, several candidates, log
	// probabilities, or a reply that is not text.
	Plain bool

	// Partial is set if the server holds the earlier history, and the body only
	// its tail. Such a request should be sent as it is.
	Partial bool

	// HiddenSize is set if the usage reported for the request will not measure
	// its body, because the server trims it, fetches part of it or continues an
	// earlier reply. Do not calibrate on such a request.
	HiddenSize bool

	// Alternate makes Encode join the user messages that an edit has put side by
	// side, and keep summaries out of tool loops, for open models whose templates
	// demand that roles alternate. Anthropic's, Gemini's and Converse's are always
	// joined. For Ollama, a new system prompt then opens the user's first message,
	// so as not to displace the model's own.
	Alternate bool

	parsed provider.Request
}

// ParseRequest reads a request body. It refuses JSON nested more than 200 deep,
// and an error names the byte at fault. The Request does not keep body.
//
// To write messages of your own, parse a body whose history is an empty array.
func ParseRequest(api API, body []byte) (*Request, error) {
	p, err := apis.Named(string(api))
	if err != nil {
		return nil, fmt.Errorf("wire: %w", err)
	}
	r, err := provider.ParseRequest(p, string(body))
	if err != nil {
		return nil, fmt.Errorf("wire: %s request: %w", api, err)
	}
	return &Request{
		API: api, Model: r.Model, Messages: r.Messages, MaxOutput: r.MaxOutput, Window: r.Window,
		Plain: r.Plain, Partial: r.Partial, HiddenSize: r.HiddenSize, parsed: *r,
	}, nil
}

// Size is what a provider counts in a request, and what an edit to it forfeits.
type Size struct {
	// Tokens estimates the whole input.
	Tokens int

	// Tokenizer counts a message with the provider's framing, and ToolTokens is
	// all that lies outside the messages. Both are for [contextmgr.History].
	Tokenizer  contextmgr.Tokenizer
	ToolTokens int

	// BindsReasoning says that the model rejects reasoning from before an edit.
	BindsReasoning bool
}

// Size counts r.Messages for r.Model, whose text tok counts. Nil means a rough estimate
// that errs high. The result is zero unless r came from [ParseRequest].
func (r *Request) Size(tok contextmgr.Tokenizer) Size {
	parsed := r.parsed
	if parsed.Model, parsed.Messages = r.Model, r.Messages; parsed.Provider == nil {
		return Size{}
	}
	prices := parsed.Estimate(render.NewCounter(tok).Tokenizer)
	return Size{prices.Total(r.Messages), prices.Tokenizer, prices.ToolTokens, modelname.Parse(r.Model).BindsReasoning()}
}

// Encode returns the body with msgs, usually a view of r.Messages, in place of
// its history and its system prompt. The same input gives the same bytes.
//
// A message is written as its Native. If it is Edited, the parts that changed
// are written into that, parts that are gone are taken out, and text parts with
// no Source are added at its end. A message with no Native is written from its
// text, calls, results and, where the API fetches them, linked images.
//
// Encode then mends what hiding messages has broken: it joins user messages
// where roles must alternate, moves Anthropic's system messages to legal places,
// takes out citations that come after a document that is gone, and moves a cache
// marker whose block is gone to the nearest that is left.
//
// Recent Claude models reject thinking that was written before an edit, as
// [Request.Size] tells. For them, first remove the reasoning parts of messages up
// to View.LastEdit, and mark those messages Edited.
func (r *Request) Encode(msgs []contextmgr.Message) ([]byte, error) {
	parsed := r.parsed
	if parsed.Alternate = r.Alternate; parsed.Provider == nil {
		return nil, errors.New("wire: Encode needs a Request from ParseRequest")
	}
	body, err := parsed.Encode(msgs)
	if err != nil {
		return nil, fmt.Errorf("wire: %w", err)
	}
	return body, nil
}
