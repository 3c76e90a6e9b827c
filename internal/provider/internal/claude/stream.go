package claude

import (
	"cmp"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Stream follows the blocks of a reply. It leaves out calls of our tool, texts that hold
// nothing but markup, and the thinking of any round but the one that opens the reply.
type Stream struct {
	*provider.Stream
	sources   numbering
	textDelta func(index int, text string) provider.Event

	text provider.Event // the first of the open text block, if there is one
	mark int
}

// NewStream returns a Stream that makes the events for text that was kept back with textDelta.
func NewStream(s *provider.Stream, textDelta func(index int, text string) provider.Event) Stream {
	return Stream{Stream: s, sources: numbering{}, textDelta: textDelta}
}

// Renumbered returns an event with its citations in the client's terms.
func (s *Stream) Renumbered(e provider.Event) provider.Event {
	var patch rawjson.Patch
	s.sources.renumber(s.Cleaner, &patch, cmp.Or(e.Data.Get("delta", "citation"), e.Data.Get("content_block", "citations")))
	return e.Patched(&patch)
}

// AddText takes an event of a text block, whose text is within the member named.
func (s *Stream) AddText(e provider.Event, member string) {
	if !s.text.Readable || s.Index(e) != s.Index(s.text) {
		s.Flush()
		s.text, s.mark, s.Text = e, s.Begin(e), s.Cleaner.NewRun()
	}
	chunk := e.Data.Get(member, "text").Str()
	if shown := s.Text.Write(chunk); shown != "" || chunk == "" || member != "delta" {
		s.SendText(e.WithText(shown, member, "text"))
	}
}

// AddOther takes an event of any other block, with what it shows of that block.
func (s *Stream) AddOther(e provider.Event, block rawjson.Value) {
	s.Flush()
	switch {
	case hides(&s.Own, block) || s.Follows && thinks(block):
		s.Hide(e)
	case s.Hidden(e):
	case thinks(block):
		s.Show(e)
	default:
		s.Answer(e)
	}
}

// Flush ends the open text block.
func (s *Stream) Flush() {
	if !s.text.Readable {
		return
	}
	if rest := s.Text.Flush(); rest != "" {
		s.SendText(s.textDelta(s.Index(s.text), rest))
	}
	if s.Text.Emptied() && s.Withdraw(s.text, s.mark) {
		s.Hide(s.text)
	}
	s.text = provider.Event{}
}
