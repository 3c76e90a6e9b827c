package provider

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Request is a request body, read as messages.
type Request struct {
	Provider Provider

	// Package wire documents these.
	Model                                         string
	Messages                                      []contextmgr.Message
	MaxOutput                                     int
	Stream, Plain, Partial, HiddenSize, Alternate bool

	Background      bool // the reply is fetched later, by another request
	Resumable       bool // after a cut reply, it may come again for more
	Resumes         bool // it asks for more of a cut reply, must repeat that request, and its usage counts the earlier pieces
	HistoryOptional bool // the server has a prompt for it already
	Cited           bool // some text cites a source by its place in the request

	Window int  // the size of context that the request asks for, or zero
	Hosted bool // a server that is usually local runs this model in its cloud, at its full window

	MediaDetail string // the resolution of media that names none of its own
	LightPages  bool   // documents are priced low, for the provider to correct

	Body string
	Root rawjson.Value

	// Sources is parallel to Messages as they were parsed. Ignored and Trailer are
	// the items that stand before and after them.
	Sources          []Source
	Ignored, Trailer []string

	// markers are the client's. marksHead has an encoding add more, and ownMarker is for a client that set none.
	markers   []marker
	marksHead bool
	ownMarker marker
}

// ParseRequest reads a request body.
func ParseRequest(p Provider, body string) (*Request, error) {
	root, err := rawjson.Parse(body)
	if err != nil {
		return nil, err
	}
	r := &Request{Provider: p, Body: body, Root: root, Model: root.Get("model").Str(), Stream: root.Get("stream").Bool()}
	historyKey, systemKey := p.Traits().HistoryKey, p.SystemKey(root)
	history := root.Get(historyKey)
	rd := newReader(r, history.Len()+1)
	if !rd.Expect(root, "the request", rawjson.Object) {
		return nil, rd.err
	}
	p.ReadSettings(r)
	system := root.Get(systemKey)
	if r.markers = r.findMarkers(system, history); systemKey != "" && system.Present() {
		rd.System(system)
	}
	if history.Present() {
		p.ReadHistory(rd, history)
	} else if !r.HistoryOptional {
		rd.Fail(root, "found no %q in the object", historyKey)
	}
	r.HiddenSize = r.HiddenSize || r.Partial || r.Resumes
	r.Plain = r.Plain || endsInPrefill(r.Messages)
	return r, rd.err
}

// endsInPrefill tells a reply that the model must continue from an item that was
// only paused, which ends in a server tool's block.
func endsInPrefill(msgs []contextmgr.Message) bool {
	if len(msgs) == 0 {
		return false
	}
	last := msgs[len(msgs)-1]
	return last.Role == contextmgr.RoleAssistant && len(last.Parts) > 0 && last.Parts[len(last.Parts)-1].Kind == contextmgr.PartText
}

// ForcesTool reads the tool_choice that most APIs share.
func ForcesTool(choice rawjson.Value) bool {
	switch cmp.Or(choice.Str(), choice.Get("type").Str()) {
	case "auto", "none":
		return false
	case "allowed_tools":
		return cmp.Or(choice.Get("mode"), choice.Get("allowed_tools", "mode")).Str() == "required"
	case "":
		return choice.Get("name").Present()
	}
	return true
}

// Field returns a top-level field.
func (r *Request) Field(name string) rawjson.Value { return r.Provider.Field(r.Root, name) }

// Estimate returns the prices for r, whose text tok counts. Set r.Model first if
// only the URL names it.
func (r *Request) Estimate(tok contextmgr.Tokenizer) estimate.Request {
	f := r.Provider.TokenFraming(r)
	f.MediaDetail, f.LightPages = r.MediaDetail, r.LightPages
	return f.Prices(tok)
}

// Uncut returns body, an encoding of r, with the server told not to cut it, in pieces
// that spare a copy. The client's own word on that stands.
func (r *Request) Uncut(body []byte) [][]byte {
	field := r.Provider.Traits().CutSwitch
	if r.Field(field).Present() {
		return [][]byte{body}
	}
	end := bytes.LastIndexByte(body, '}')
	return [][]byte{body[:end], []byte(`,"` + field + `":false`), body[end:]}
}

// WithField returns body, an encoding of r, with a top-level field set. It may reuse
// body. A large one is parsed again only if the old value cannot be told by its bytes.
func (r *Request) WithField(body []byte, key, raw string) []byte {
	old := []byte(r.Root.Get(key).Raw())
	if len(old) == 0 {
		return slices.Insert(body, bytes.LastIndexByte(body, '}'), []byte(`,"`+key+`":`+raw)...)
	}
	if before, after, found := bytes.Cut(body, old); found && !bytes.Contains(after, old) {
		return slices.Concat(before, []byte(raw), after)
	}
	root := rawjson.Of(string(body))
	var patch rawjson.Patch
	patch.Set(root, key, raw)
	return patch.AppendTo(nil, root)
}
