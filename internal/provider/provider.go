// Package provider holds the [Provider] interface and the machinery that is the
// same for every API. Each API is a package below this one, listed in package apis.
//
// An item is one element of a request's history, and a message is one item or a
// run of them. A [Reader] makes messages of items and notes a [Slot] for each part.
// An [Encoder] writes a view back into those slots. A [Cleaner] takes the markup
// out of a reply, and a [Stream] does so as the reply arrives.
package provider

import (
	"net/http"
	"net/url"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/estimate"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Provider is all that is particular to one API. Each embeds [Defaults].
type Provider interface {
	Traits() Traits

	// Route reports whether a POST to u asks for a reply, and Unstreamed returns
	// the URL at which the same model answers in one piece.
	Route(u *url.URL) (Route, bool)
	Unstreamed(u *url.URL) *url.URL

	// SystemKey names the field of the system prompt, or is empty where that is
	// part of the history. Field finds any top-level field.
	SystemKey(root rawjson.Value) string
	Field(root rawjson.Value, name string) rawjson.Value

	// ReadSettings fills in what r says apart from its messages. ReadNative reads
	// one message again from its Native.
	ReadSettings(r *Request)
	ReadSystem(rd *Reader, system rawjson.Value)
	ReadHistory(rd *Reader, history rawjson.Value)
	ReadNative(rd *Reader, role contextmgr.Role, native rawjson.Value)

	// ContentKey names the field that holds an item's text, or is empty if it can
	// hold none. Markable returns what may take a cache marker, if anything.
	ContentKey(item rawjson.Value) string
	Markable(role contextmgr.Role, item rawjson.Value) rawjson.Value

	// Compose writes a message that has no Native.
	Compose(m Sorted) ([]string, error)
	ComposeSystem(text string) string
	TextBlock(role contextmgr.Role, quoted string) string

	// BeforeEdit may keep a part that would go, given the item kept before this
	// one. SetText writes a part of [FormOwn]. AfterEdit tidies an item that lost a part.
	BeforeEdit(e *Encoder, previous rawjson.Value)
	SetText(e *Encoder, s *Slot, text string)
	AfterEdit(e *Encoder, role contextmgr.Role, item rawjson.Value)

	// Arrange mends e.Items. It leaves alone whatever stands as it did in the
	// caller's history, since changing that would break the prompt cache.
	Arrange(e *Encoder)

	// TokenFraming says what r is billed for besides its text.
	TokenFraming(r *Request) estimate.Framing

	// AskToDrop has the server drop stale reasoning from body, an edit of r, if it can.
	AskToDrop(r *Request, body []byte, header http.Header) ([]byte, bool)

	// FollowUp puts into body, the next round of r, what a reply handed over beside its content.
	FollowUp(r *Request, body []byte, reply rawjson.Value) []byte

	// AskForSummary changes the settings of a request for a summary, which begin as the client's.
	AskForSummary(d *SummaryDraft)

	// ReadReply returns what a reply says of itself, and its content as a history, or ""
	// if it has none. CleanReply takes the markup out of one.
	ReadReply(root rawjson.Value) (reply Reply, history string)
	CleanReply(c Cleaner, patch *rawjson.Patch, root rawjson.Value)

	// Declare returns the client's list of tools, and a tool of ours as an element of it.
	// The list is empty if r can take none. HideCalls takes every trace of ours out of a
	// reply, and Prepend puts the content of an earlier reply in front of root's.
	Declare(r *Request, tool contextmgr.Tool) (list rawjson.Value, definition string)
	HideCalls(own *CallHider, patch *rawjson.Patch, root rawjson.Value)
	Prepend(patch *rawjson.Patch, root, earlier rawjson.Value)

	// NewTranslator follows the first reply of a stream.
	NewTranslator(s *Stream) Translator

	// These write an error of our own, whole or within a stream. LabelRefusal is
	// for clients that learn its kind from a header.
	LabelRefusal(r *Refusal, header http.Header)
	RefusalBody(r *Refusal) string
	RefusalEvent(r *Refusal) Event
}

// Traits are the facts about an API that need no code.
type Traits struct {
	Name, HistoryKey string
	Stream           StreamFormat
	// IndexKey numbers the block that an event is about, if a stream comes in blocks.
	IndexKey string

	// TooLong words an overflow so that the API's clients know it for one. It
	// formats the size, the limit and their unit.
	TooLong string

	// OverBudget takes its place for a limit that the user set, if TooLong blames the model.
	OverBudget string

	// ChainKey is the field by which a request may go on from any earlier reply.
	ChainKey string

	// NoCalls is the tool_choice that forbids calls, if to take a tool out would break the whole cache.
	NoCalls string

	// CutSwitch is set if the server cuts a long prompt in silence. It names the field
	// that, when false, has newer servers refuse such a prompt instead.
	CutSwitch string

	// ToolsKey is the field that declares tools, and ToolsForm formats their list as its value.
	// Empty means "tools", and the list itself.
	ToolsKey, ToolsForm string
	// CacheMarker is the key of Claude's cache markers, if the API can carry them.
	// AlwaysMarks says that it takes them whatever the model.
	CacheMarker string
	AlwaysMarks bool

	SystemInHistory   bool // every model takes system messages among the others
	TextBesideResults bool // an item may hold both
	ResultsFromUser   bool // results go in a user's message
	BlocksOnly        bool // content is never a string
	NoBlankBlocks     bool // a text block must not be blank
	ObjectArguments   bool // a call's arguments are an object, not a string
	HidesCut          bool // some servers call a reply complete when it hit the limit
}

// Route is what a URL says about a request for a reply.
type Route struct {
	Provider Provider

	// Model and Stream are set where the URL says so, and the body need not.
	Model  string
	Stream bool

	Hosted bool // as for a [Request]

	// Unreadable says that the reply will be streamed, but not as Traits.Stream.
	Unreadable bool
}

// Defaults has the methods of a [Provider] for which most APIs need no rule.
type Defaults struct{}

func (Defaults) Unstreamed(u *url.URL) *url.URL                            { return u }
func (Defaults) SystemKey(rawjson.Value) string                            { return "" }
func (Defaults) Field(root rawjson.Value, name string) rawjson.Value       { return root.Get(name) }
func (Defaults) ReadSystem(*Reader, rawjson.Value)                         {}
func (Defaults) ComposeSystem(text string) string                          { return rawjson.Quote(text) }
func (Defaults) Markable(_ contextmgr.Role, v rawjson.Value) rawjson.Value { return v.Get("content") }
func (Defaults) BeforeEdit(*Encoder, rawjson.Value)                        {}
func (Defaults) SetText(*Encoder, *Slot, string)                           {}
func (Defaults) AfterEdit(*Encoder, contextmgr.Role, rawjson.Value)        {}
func (Defaults) AskToDrop(*Request, []byte, http.Header) ([]byte, bool)    { return nil, false }
func (Defaults) FollowUp(_ *Request, body []byte, _ rawjson.Value) []byte  { return body }
func (Defaults) LabelRefusal(*Refusal, http.Header)                        {}
func (Defaults) ContentKey(rawjson.Value) string                           { return "content" }

func (Defaults) TextBlock(_ contextmgr.Role, quoted string) string {
	return rawjson.NewObject("type", `"text"`, "text", quoted)
}

// ReadNative takes an object for a history of one item, and all else for the system field.
func (Defaults) ReadNative(rd *Reader, _ contextmgr.Role, native rawjson.Value) {
	if native.Kind() == rawjson.Object || rd.Provider.SystemKey(rd.Root) == "" {
		rd.Provider.ReadHistory(rd, rawjson.Of("["+native.Raw()+"]"))
	} else {
		rd.System(native)
	}
}
