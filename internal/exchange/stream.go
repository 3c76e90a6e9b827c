package exchange

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Ending is how a stream ended. One of Reply and Failure is set.
type Ending struct {
	// Reply is what the provider would have sent in one piece, markup and all.
	Reply []byte

	// Failure is the data of an error event.
	Failure []byte

	// Answered says that the client has had text or a call, so that no other
	// reply can take this one's place.
	Answered bool
}

// Sequel is a reply that takes the place of one that ended with no answer.
type Sequel struct {
	Body    io.ReadCloser
	Cleaner Cleaner
}

// EndFunc is called when a stream ends, before the client sees that it has.
// It is not called for one that is cut off. A [*Refusal] reaches the client as
// an error event, and any other error as the error of Read.
type EndFunc func(Ending) (*Sequel, error)

// dialect is one API's way of streaming. It sends events on through its Stream.
type dialect interface {
	translate(e event)

	// flush sends on the text that the filter holds.
	flush()

	// whole returns the reply in one piece, or "" if it is unfinished.
	whole() string
}

// Stream is the body of a streamed reply, without its markup. It does its work
// within Read. Events that say nothing yet wait for the first that does, so that
// a block of nothing but markup, or a whole reply, can be left out.
type Stream struct {
	cleaner Cleaner
	onEnd   EndFunc
	source  *bufio.Reader
	dialect dialect

	held []event
	out  bytes.Buffer
	err  error

	// What has become of the current reply.
	finished, ended bool
	failure         string

	// What the client has had, of this reply and any before it.
	started, answered bool
	id                string
	blocks            int
	sequence          int
	renumber          bool

	mu     sync.Mutex // Close may interrupt Read
	body   io.Closer
	closed bool
}

// NewStream returns body as the client should see it. It closes body.
func NewStream(body io.ReadCloser, cleaner Cleaner, onEnd EndFunc) *Stream {
	s := &Stream{onEnd: onEnd}
	s.follow(Sequel{body, cleaner})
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
	s.cleaner, s.source = next.Cleaner, bufio.NewReader(next.Body)
	s.held, s.finished, s.ended, s.failure, s.renumber = nil, false, false, "", s.started
	text := textFilter{on: s.cleaner.Markup}
	switch s.cleaner.API {
	case wire.OpenAIChat:
		s.dialect = &chatStream{Stream: s, text: text, sequel: s.started}
	case wire.OpenAIResponses:
		s.dialect = &responsesStream{Stream: s, text: text, sequel: s.started, itemShift: s.blocks}
	case wire.Anthropic:
		s.dialect = &anthropicStream{Stream: s, text: text, sequel: s.started, shift: s.blocks}
	default:
		s.dialect = &geminiStream{Stream: s, text: text}
	}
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
	e, err := readEvent(s.source)
	switch {
	case e.data.Kind() == rawjson.Object || e.text == "[DONE]":
		s.dialect.translate(e)
	case err != nil && e.text != "":
		// Half an event may hold markup, and is no use to the client.
	default:
		s.pass(e)
	}
	if !s.ended && (s.finished || err != nil) && !s.end() {
		return
	}
	if s.ended {
		s.release()
	}
	s.err = err
}

// end reports whether the rest of this reply should go to the client.
func (s *Stream) end() bool {
	s.ended = true
	s.dialect.flush()
	ending := Ending{Answered: s.answered}
	if s.failure != "" {
		ending.Failure = []byte(s.failure)
	} else if ending.Reply = []byte(s.dialect.whole()); len(ending.Reply) == 0 {
		return true
	}
	next, err := s.onEnd(ending)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		s.emit(refusal.event(s.cleaner.API))
		err = io.EOF
	}
	if s.err = err; next != nil {
		s.follow(*next)
	}
	return next == nil && err == nil
}

// hold keeps an event back until a later one is shown, or the reply ends.
func (s *Stream) hold(e event) { s.held = append(s.held, e) }

// pass sends on an event that adds nothing to the reply, in its turn.
func (s *Stream) pass(e event) {
	if len(s.held) > 0 {
		s.hold(e)
		return
	}
	s.emit(e)
}

// show sends on an event at once, after all that were held.
func (s *Stream) show(e event) {
	s.hold(e)
	s.release()
	s.started = true
}

// answer shows an event that holds text or a call.
func (s *Stream) answer(e event) {
	s.show(e)
	s.answered = true
}

// sendText holds text only while the run that it belongs to is blank.
func (s *Stream) sendText(e event, run *textFilter) {
	if run.visible {
		s.answer(e)
		return
	}
	s.hold(e)
}

// finish holds the last event of a reply.
func (s *Stream) finish(e event) {
	s.dialect.flush()
	s.hold(e)
	s.finished = true
}

func (s *Stream) fail(e event) {
	s.failure = e.text
	s.finish(e)
}

// dropHeld forgets the events held since there were count of them.
func (s *Stream) dropHeld(count int) {
	s.held = s.held[:min(count, len(s.held))]
	s.renumber = true
}

func (s *Stream) release() {
	for _, e := range s.held {
		s.emit(e)
	}
	s.held = s.held[:0]
}

func (s *Stream) emit(e event) {
	if number := e.data.Get("sequence_number"); number.Present() {
		if s.renumber && number.Int() != s.sequence {
			var patch rawjson.Patch
			patch.Replace(number, strconv.Itoa(s.sequence))
			e = e.patched(&patch)
		}
		s.sequence = e.data.Get("sequence_number").Int() + 1
	}
	if kind := e.data.Get("type").Str(); kind == "content_block_start" || kind == "response.output_item.added" {
		s.blocks++
	}
	s.out.WriteString(e.raw)
}
