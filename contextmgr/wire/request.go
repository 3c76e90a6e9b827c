package wire

import (
	"encoding/json"
	"fmt"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Request is a request body, read as messages. Its methods are safe for
// concurrent use. Of its fields, only Alternate changes what Encode writes.
type Request struct {
	API API

	// Model is empty if the body names none, as is usual for Gemini.
	Model string

	// Messages is what the model reads, the system prompt first. It leaves out
	// the messages before an Anthropic compaction block, which the server
	// ignores, and a final compaction_trigger item. Encode puts both back.
	Messages []contextmgr.Message

	// MaxOutput is the limit on the reply's tokens, or zero.
	MaxOutput int

	// Stream is set if the body asks for a stream. Gemini asks in the URL.
	Stream bool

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

	// Alternate makes Encode join the Chat user messages that an edit has put
	// side by side, and keep summaries out of tool loops, for local servers whose
	// templates demand that roles alternate. Anthropic's and Gemini's are always
	// joined.
	Alternate bool

	dialect dialect
	body    string
	root    rawjson.Value

	// sources is parallel to Messages as they were parsed.
	sources []source

	// ignored and trailer are the items that stand before and after Messages.
	ignored, trailer []string

	// cited says that some text cites a document or a search result.
	cited bool
}

// ParseRequest reads a request body. It refuses JSON nested more than 200 deep,
// and an error names the byte at fault. The Request does not keep body.
//
// To write messages of your own, parse a body whose history is an empty array.
func ParseRequest(api API, body []byte) (*Request, error) {
	d, err := api.dialect()
	if err != nil {
		return nil, err
	}
	r := &Request{API: api, dialect: d, body: string(body)}
	if err := r.read(); err != nil {
		return nil, fmt.Errorf("wire: %s request: %w", api, err)
	}
	return r, nil
}

func (r *Request) read() (err error) {
	if r.root, err = rawjson.Parse(r.body); err != nil {
		return err
	}
	historyKey, systemKey := r.dialect.keys(r.root)
	history := r.root.Get(historyKey)
	rd := newReader(history.Len() + 1)
	if !rd.expect(r.root, "the request", rawjson.Object) {
		return rd.err
	}
	r.Model, r.Stream = r.root.Get("model").Str(), r.root.Get("stream").Bool()
	r.dialect.readSettings(r)

	if system := r.root.Get(systemKey); systemKey != "" && system.Present() {
		r.dialect.readSystem(rd, system)
		rd.finishSystem(system)
	}
	if history.Present() {
		r.dialect.readHistory(rd, history)
	} else if r.API != OpenAIResponses || !r.Partial && !r.root.Get("prompt").Present() {
		rd.fail(r.root, "found no %q in the object", historyKey)
	}
	r.Messages, r.sources, r.ignored, r.trailer = rd.messages, rd.sources, rd.ignored, rd.trailer
	r.cited = rd.cited
	r.HiddenSize = r.HiddenSize || r.Partial || rd.hiddenSize
	r.Plain = r.Plain || endsInPrefill(r.Messages)
	return rd.err
}

// endsInPrefill tells a reply that the model must continue from a turn that was
// only paused, which ends in a server tool's block.
func endsInPrefill(msgs []contextmgr.Message) bool {
	if len(msgs) == 0 {
		return false
	}
	last := msgs[len(msgs)-1]
	return last.Role == contextmgr.RoleAssistant && len(last.Parts) > 0 && last.Parts[len(last.Parts)-1].Kind == contextmgr.PartText
}

// Field returns a copy of a top-level field, such as "tools", or nil if there is
// none. A Gemini field is also found under its snake_case name.
func (r *Request) Field(name string) json.RawMessage {
	v := r.root.Get(name)
	if r.API == Gemini {
		v = geminiField(r.root, name)
	}
	if v.Kind() == rawjson.Missing {
		return nil
	}
	return json.RawMessage(v.Raw())
}
