package provider

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Ending is how a stream ended. One of Reply and Failure is set.
type Ending struct {
	// Reply is what the provider would have sent in one piece, markup and all.
	Reply string

	// Failure is the data of an error event.
	Failure string

	// Answered says that the client has had text or a call, so that no other
	// reply can take this one's place.
	Answered bool
}

// Sequel is a reply that takes the place of one that ended with no answer, or goes
// on from one that ended in calls of Winnow's own tool.
type Sequel struct {
	Body    io.ReadCloser
	Cleaner Cleaner
}

// EndFunc is called when a stream ends, before the client sees that it has.
// It is not called for one that is cut off. A [*Refusal] reaches the client as
// an error event, and any other error as the error of Read.
type EndFunc func(Ending) (*Sequel, error)

// Translator follows one reply in its API's terms. It sends events on through its Stream.
type Translator interface {
	Translate(e Event)

	// Flush sends on the text that the filter holds.
	Flush()

	// Whole returns the reply in one piece, or "" if it is unfinished.
	Whole() string

	// Sending sees each event as it leaves, and may change it.
	Sending(e Event) Event

	// Unfinish returns a held event as it would be in the middle of a reply, and whether
	// the client needs it. Some APIs end a reply in an event with content.
	Unfinish(e Event) (Event, bool)

	// Sequel returns the Translator of a reply that takes this one's place.
	Sequel() Translator
}

// These serve a Translator that embeds its Stream and needs no rule of its own.

func (*Stream) Sending(e Event) Event          { return e }
func (*Stream) Unfinish(e Event) (Event, bool) { return e, false }

// Stream is the body of a streamed reply, without its markup. It does its work
// within Read. Events that say nothing yet wait for the first that does, so that
// a block of nothing but markup, or a whole reply, can be left out.
type Stream struct {
	Cleaner    Cleaner
	onEnd      EndFunc
	source     *bufio.Reader
	format     StreamFormat
	translator Translator

	opening []Event // held too, ahead of the rest
	held    []Event
	out     bytes.Buffer
	err     error

	// What has become of the current reply.
	Finished, ended bool
	sequel          bool
	failure         string
	Text            TextRun // the open run
	Own             CallHider
	Continues       bool // the client has seen an earlier reply begin

	// Started says that the client has had some of this reply or one before it, and
	// Answered that it has had text or a call of this one.
	Started, Answered bool

	mu     sync.Mutex // Close may interrupt Read
	body   io.Closer
	closed bool
}

// NewStream returns body as the client should see it. It closes body.
func NewStream(body io.ReadCloser, cleaner Cleaner, onEnd EndFunc) *Stream {
	s := &Stream{onEnd: onEnd, format: cleaner.Request.Provider.Traits().Stream}
	s.follow(Sequel{body, cleaner})
	s.translator = cleaner.Request.Provider.NewTranslator(s)
	return s
}

func (s *Stream) follow(next Sequel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.body != nil {
		s.body.Close()
	}
	if s.body = next.Body; s.closed {
		s.body.Close()
		s.err = http.ErrBodyReadAfterClose
	}
	s.Cleaner, s.source = next.Cleaner, bufio.NewReader(next.Body)
	s.Text, s.Own, s.Continues = s.Cleaner.NewRun(), s.Cleaner.hider(), s.Started
	s.opening, s.held, s.Finished, s.Answered, s.ended, s.failure = nil, nil, false, false, false, ""
}

func (s *Stream) Read(p []byte) (int, error) {
	for s.out.Len() == 0 && s.err == nil && len(p) > 0 {
		s.advance()
	}
	if s.out.Len() == 0 {
		return 0, s.err
	}
	return s.out.Read(p)
}

// Close closes the provider's body.
func (s *Stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.body.Close()
}

func (s *Stream) advance() {
	e, err := s.format.Read(s.source)
	switch {
	case err == nil && e.KeepsAlive():
		s.passKeepAlive(e)
	case e.Readable:
		s.translator.Translate(e)
	case err != nil && e.Text != "":
		// Half an event may hold markup, and is no use to the client.
	default:
		s.Pass(e)
	}
	if !s.ended && (s.Finished || err != nil) && !s.end(err) {
		return
	}
	if s.ended {
		s.Release()
	}
	s.err = err
}

// end reports whether the rest of this reply should go to the client.
func (s *Stream) end(readErr error) bool {
	s.ended = true
	s.translator.Flush()
	ending := Ending{Failure: s.failure, Answered: s.Answered}
	if s.failure == "" {
		if ending.Reply = s.translator.Whole(); ending.Reply == "" {
			if s.sequel {
				s.out.Reset() // The event that came with the error may lack its end.
				s.breakOff(readErr)
			}
			return !s.sequel
		}
	}
	next, err := s.onEnd(ending)
	if (next != nil || err != nil) && s.Answered {
		s.showHeldContent()
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		s.emit(s.Cleaner.Request.Provider.RefusalEvent(refusal))
		s.err = io.EOF
	} else if err != nil {
		s.breakOff(err)
	}
	if next != nil {
		s.follow(*next)
		s.translator, s.sequel = s.translator.Sequel(), true
	}
	return next == nil && err == nil
}

// breakOff ends the stream in an error. A lost connection may come as io.EOF, which
// would read as a clean end. It gets an event too, as some SDKs ignore a failed read.
func (s *Stream) breakOff(err error) {
	if err == nil || errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if _, lost := errors.AsType[*net.OpError](err); lost || errors.Is(err, io.ErrUnexpectedEOF) {
		s.emit(s.Cleaner.Request.Provider.RefusalEvent(&Refusal{
			Status: http.StatusBadGateway, Message: "Winnow asked the provider again, and the connection was lost before the reply ended.",
		}))
	}
	s.err = err
}

// showHeldContent saves what would be lost with the events that end a reply.
func (s *Stream) showHeldContent() {
	held := s.held
	s.held = nil
	for _, e := range held {
		if e, needed := s.translator.Unfinish(e); needed {
			s.Show(e)
		}
	}
}

// passKeepAlive lets e overtake what is held. Clients that see it as an event
// expect the reply to have opened first.
func (s *Stream) passKeepAlive(e Event) {
	if e.Readable && len(s.opening) > 0 {
		s.releaseOpening()
		s.Started = true
	}
	s.emit(e)
}

// Open holds an event that announces the reply and has none of its content.
func (s *Stream) Open(e Event) {
	switch {
	case s.Continues: // The client has had its like.
	case len(s.held) > 0:
		s.Hold(e)
	default:
		s.opening = append(s.opening, e)
	}
}

func (s *Stream) releaseOpening() {
	for _, e := range s.opening {
		s.emit(e)
	}
	s.opening = nil
}

// Hold keeps an event back until a later one is shown, or the reply ends.
func (s *Stream) Hold(e Event) { s.held = append(s.held, e) }

// Pass sends on an event that adds nothing to the reply, in order.
func (s *Stream) Pass(e Event) {
	if len(s.opening)+len(s.held) > 0 {
		s.Hold(e)
		return
	}
	s.emit(e)
}

// Show sends on an event at once, after all that were held.
func (s *Stream) Show(e Event) {
	s.Hold(e)
	s.Release()
	s.Started = true
}

// Answer shows an event that holds text or a call.
func (s *Stream) Answer(e Event) {
	s.Show(e)
	s.Answered = true
}

// SendText holds text only while the open run is blank.
func (s *Stream) SendText(e Event) {
	if s.Text.Visible {
		s.Answer(e)
		return
	}
	s.Hold(e)
}

// Finish holds the last event of a reply.
func (s *Stream) Finish(e Event) {
	s.translator.Flush()
	s.Hold(e)
	s.Finished = true
}

// Fail ends the reply with an error event.
func (s *Stream) Fail(e Event) {
	s.failure = e.Text
	s.Finish(e)
}

// DropHeld forgets the events held since there were count of them.
func (s *Stream) DropHeld(count int) { s.held = s.held[:min(count, len(s.held))] }

// Held counts the events that wait.
func (s *Stream) Held() int { return len(s.held) }

// Release sends on all that were held.
func (s *Stream) Release() {
	s.releaseOpening()
	for _, e := range s.held {
		s.emit(e)
	}
	s.held = s.held[:0]
}

func (s *Stream) emit(e Event) { s.out.WriteString(s.translator.Sending(e).Raw) }

// StreamFormat is how an API frames the events of a stream.
type StreamFormat interface {
	// Matches reports whether a reply with this media type is such a stream.
	Matches(mediaType string, askedForStream bool) bool

	// Read returns the next event, and what it has of one even with an error.
	Read(source *bufio.Reader) (Event, error)

	// WithData returns e with other data, and all else as it was.
	WithData(e Event, data string) Event
}

// Event is one frame of a stream.
type Event struct {
	Format   StreamFormat
	Raw      string        // as it is sent
	Text     string        // its data
	Data     rawjson.Value // missing unless Text is JSON
	Readable bool          // it is whole, and for the Translator
}

// KeepsAlive reports whether the event is there only to show that the connection
// lives. It has no place in the reply's order, so it need not wait for any other.
func (e Event) KeepsAlive() bool {
	kind := e.Text
	if e.Data.Kind() == rawjson.Object {
		kind = e.Data.Get("type").Str()
	}
	switch strings.ToLower(strings.TrimSpace(kind)) {
	case "ping", "keepalive", "keep-alive", "keep_alive", "heartbeat":
		return true
	case "":
		return e.Data.Len() == 0
	}
	return false
}

// Patched returns the event with the changes to its data.
func (e Event) Patched(patch *rawjson.Patch) Event {
	if patch.Empty() || e.Format == nil {
		return e
	}
	return e.Format.WithData(e, patch.Apply(e.Data))
}

// WithText returns the event with text in place of the string at path.
func (e Event) WithText(text string, path ...string) Event {
	var patch rawjson.Patch
	SetText(&patch, e.Data.Get(path...), text)
	return e.Patched(&patch)
}

// Shifted returns the event with by added to the number under key.
func (e Event) Shifted(key string, by int) Event {
	index := e.Data.Get(key)
	if by == 0 || index.Kind() != rawjson.Number {
		return e
	}
	var patch rawjson.Patch
	patch.Replace(index, fmt.Sprint(index.Int()+by))
	return e.Patched(&patch)
}
