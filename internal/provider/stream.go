package provider

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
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
func (s *Stream) Sequel() Translator           { return s.api.NewTranslator(s) }

// Stream is the body of a streamed reply, without its markup. It does its work
// within Read. Events that say nothing yet wait for the first that does, so that
// a block of nothing but markup, or a whole reply, can be left out.
type Stream struct {
	round
	api        Provider
	traits     Traits
	onEnd      EndFunc
	translator Translator

	out bytes.Buffer
	err error
	// verbatim, unless it is nil, holds the provider's own bytes, which go in place of out.
	verbatim *bytes.Buffer

	Started   bool // the client has had some of this reply, or of one before it
	sequel    bool
	nextIndex int // the first that the client has not had for a block
	Joiner    Joiner

	mu     sync.Mutex // Close may interrupt Read
	body   io.Closer
	closed bool
}

// round is what has become of the current reply.
type round struct {
	Cleaner Cleaner
	Text    TextRun // the open run
	Own     CallHider
	source  *bufio.Reader

	opening, held []Event // both wait, in that order
	released      int     // how many have left held

	// A block's index is shifted past earlier replies' blocks, and over those that are hidden.
	shift  int
	hidden map[int]bool
	sentAs map[int]int

	// Of earlier replies, Continues says that the client has seen one begin, and Follows that it has had a block.
	Continues, Follows bool
	Answered           bool // it has had text or a call of this one
	Finished, ended    bool
	failure            string
}

// NewStream returns body as the client should see it. It closes body.
func NewStream(body io.ReadCloser, cleaner Cleaner, onEnd EndFunc) *Stream {
	s := &Stream{api: cleaner.Request.Provider, traits: cleaner.Request.Provider.Traits(), onEnd: onEnd}
	s.follow(Sequel{body, cleaner})
	s.translator = s.api.NewTranslator(s)
	return s
}

// NewVerbatimStream is [NewStream] for a reply that must reach the client byte for byte,
// unless onEnd puts something else in its place. The Stream only decides when.
func NewVerbatimStream(body io.ReadCloser, request *Request, onEnd EndFunc) io.ReadCloser {
	s := NewStream(body, Cleaner{Request: request}, onEnd)
	s.verbatim = &bytes.Buffer{}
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
	s.Joiner, s.round = s.Joiner.next(), round{
		Cleaner: next.Cleaner, Text: next.Cleaner.NewRun(), Own: next.Cleaner.hider(), source: bufio.NewReader(next.Body),
		Continues: s.Started, Follows: s.nextIndex > 0, shift: s.nextIndex, hidden: map[int]bool{}, sentAs: map[int]int{},
	}
}

func (s *Stream) Read(p []byte) (int, error) {
	for s.out.Len() == 0 && s.err == nil && len(p) > 0 {
		if s.advance(); s.verbatim != nil && (s.out.Len() > 0 || s.ended) {
			// A keep-alive may not overtake what is held, so that goes with it.
			s.Started = s.Started || s.waiting()
			s.release()
			s.out.Reset()
			s.out, *s.verbatim = *s.verbatim, s.out
		}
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
	e, err := s.traits.Stream.Read(s.source)
	if s.verbatim != nil {
		s.verbatim.WriteString(e.Raw)
	}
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
		s.release()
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
	if next == nil && err == nil {
		return true
	}
	if s.verbatim = nil; s.Answered {
		s.showHeldContent()
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		s.emit(s.api.RefusalEvent(refusal))
		s.err = io.EOF
	} else if err != nil {
		s.breakOff(err)
	}
	if next != nil {
		s.follow(*next)
		s.translator, s.sequel = s.translator.Sequel(), true
	}
	return false
}

// breakOff ends the stream in an error. A lost connection may come as io.EOF, which
// would read as a clean end. It gets an event too, as some SDKs ignore a failed read.
func (s *Stream) breakOff(err error) {
	if err == nil || errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if _, lost := errors.AsType[*net.OpError](err); lost || errors.Is(err, io.ErrUnexpectedEOF) {
		const message = "Winnow asked the provider again, and the connection was lost before the reply ended."
		s.emit(s.api.RefusalEvent(&Refusal{Status: http.StatusBadGateway, Message: message}))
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
