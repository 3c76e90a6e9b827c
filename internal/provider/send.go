package provider

import (
	"slices"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// These are the ways in which a [Translator] sends an event on.

// Open holds an event that announces the reply and has none of its content.
func (s *Stream) Open(e Event) {
	switch {
	case s.Continues: // The client has had its like.
	case s.Holds():
		s.Hold(e)
	default:
		s.opening = append(s.opening, e)
	}
}

// Hold keeps an event back until a later one is shown, or the reply ends.
func (s *Stream) Hold(e Event) { s.held = append(s.held, e) }

// Holds reports whether any event but the opening is kept back.
func (s *Stream) Holds() bool { return len(s.held) > 0 }

func (s *Stream) waiting() bool { return len(s.opening)+len(s.held) > 0 }

// Pass sends on an event that adds nothing to the reply, in order.
func (s *Stream) Pass(e Event) {
	if s.waiting() {
		s.Hold(e)
	} else {
		s.emit(e)
	}
}

// passKeepAlive lets e overtake what is held. Clients that see it as an event
// expect the reply to have opened first.
func (s *Stream) passKeepAlive(e Event) {
	if e.Readable && len(s.opening) > 0 {
		s.emit(s.opening...)
		s.opening, s.Started = nil, true
	}
	s.emit(e)
}

// Show sends on an event at once, after all that were held.
func (s *Stream) Show(e Event) {
	s.Hold(e)
	s.release()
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
	} else {
		s.Hold(e)
	}
}

// SendAside sends on a chunk that adds nothing to a reply's first candidate, and reports whether e is one.
func (s *Stream) SendAside(e Event, candidate rawjson.Value, empty bool) bool {
	switch {
	case empty && s.Holds():
		s.Show(e) // Some servers keep a connection alive with empty chunks.
	case !candidate.Present():
		s.Pass(e)
	case candidate.Get("index").Int() != 0:
		s.Answer(e)
	default:
		return false
	}
	return true
}

// SendChunk is for the APIs in which one event may hold an answer, thinking and the reason for stopping.
func (s *Stream) SendChunk(e Event, answers, thinks, stops bool) {
	switch {
	case answers && stops:
		s.release() // Some models give every chunk a reason.
		s.Hold(e)
		s.Answered = true
	case answers:
		s.Answer(e)
	case !stops && (thinks || s.Started):
		s.Show(e)
	default:
		s.Hold(e)
	}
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

func (s *Stream) release() {
	s.emit(s.opening...)
	s.emit(s.held...)
	s.opening, s.held, s.released = nil, s.held[:0], s.released+len(s.held)
}

// emit numbers the blocks that the client gets, with no gap for those that it does not.
func (s *Stream) emit(events ...Event) {
	for _, e := range events {
		if key, index := s.traits.IndexKey, s.Index(e); key != "" && e.Data.Has(key) {
			if _, sent := s.sentAs[index]; !sent {
				s.sentAs[index] = max(index+s.shift, s.nextIndex)
				s.nextIndex = s.sentAs[index] + 1
			}
			e = e.Shifted(key, s.sentAs[index]-index)
		}
		s.out.WriteString(s.translator.Sending(e).Raw)
	}
}

// Index returns the provider's number for the block that e is about.
func (s *Stream) Index(e Event) int { return e.Data.Get(s.traits.IndexKey).Int() }

// Begin starts a block, or a part of one. It returns a mark for Withdraw.
func (s *Stream) Begin(e Event) (mark int) {
	delete(s.hidden, s.Index(e))
	return s.released + len(s.held)
}

// Withdraw forgets the events of e's block since a mark, unless the client has had some.
func (s *Stream) Withdraw(e Event, mark int) bool {
	if mark < s.released {
		return false
	}
	from, index := min(mark-s.released, len(s.held)), e.Data.Get(s.traits.IndexKey).Raw()
	rest := slices.DeleteFunc(s.held[from:], func(h Event) bool { return h.Data.Get(s.traits.IndexKey).Raw() == index })
	s.held = s.held[:from+len(rest)]
	return true
}

// Hide notes that the client does not get e's block.
func (s *Stream) Hide(e Event) {
	if !s.Hidden(e) {
		s.hidden[s.Index(e)] = true
		s.shift--
	}
}

// Hidden reports whether e's block is hidden.
func (s *Stream) Hidden(e Event) bool { return s.hidden[s.Index(e)] }

// FreeIndex lets the next block have the index of e's, which was the last to be shown.
func (s *Stream) FreeIndex(e Event) {
	s.nextIndex = s.sentAs[s.Index(e)]
	delete(s.sentAs, s.Index(e))
}
