package provider

import (
	"bufio"
	"bytes"
	"io"
)

// verbatim has a Stream decide when the client gets each event, but not what it gets.
type verbatim struct {
	*Stream
	unsent, out bytes.Buffer
	replaced    bool // the rest is the Stream's own: another reply, or an error
}

// NewVerbatimStream is [NewStream] for a reply that must reach the client byte for byte,
// unless onEnd puts something else in its place.
func NewVerbatimStream(body io.ReadCloser, request *Request, onEnd EndFunc) io.ReadCloser {
	v := &verbatim{}
	v.Stream = NewStream(body, Cleaner{Request: request}, func(ending Ending) (*Sequel, error) {
		next, err := onEnd(ending)
		v.replaced = v.replaced || next != nil || err != nil
		return next, err
	})
	v.format = copyingFormat{v.format, v}
	return v
}

func (v *verbatim) Read(p []byte) (int, error) {
	s := v.Stream
	for !v.replaced && v.out.Len() == 0 && s.err == nil && len(p) > 0 {
		if s.advance(); !v.replaced && (s.out.Len() > 0 || s.ended) {
			// A keep-alive may not overtake what is held, so that goes with it.
			s.Started = s.Started || len(s.opening)+len(s.held) > 0
			s.Release()
			s.out.Reset()
			v.out, v.unsent = v.unsent, v.out
		}
	}
	if v.out.Len() > 0 {
		return v.out.Read(p)
	}
	return s.Read(p)
}

// copyingFormat keeps the bytes of each event that it reads.
type copyingFormat struct {
	StreamFormat
	to *verbatim
}

func (f copyingFormat) Read(source *bufio.Reader) (Event, error) {
	e, err := f.StreamFormat.Read(source)
	if !f.to.replaced {
		f.to.unsent.WriteString(e.Raw)
	}
	return e, err
}
