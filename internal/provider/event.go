package provider

import (
	"bufio"
	"fmt"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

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
