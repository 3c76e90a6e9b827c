package provider

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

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
	var patch rawjson.Patch
	if number := e.Data.Get(key); number.Kind() == rawjson.Number {
		SetInt(&patch, e.Data, key, number.Int()+by)
	}
	return e.Patched(&patch)
}

// ErrLongEvent ends a stream that has an event over [MaxBody].
var ErrLongEvent = fmt.Errorf("an event of the stream is over %d MB", MaxBody>>20)

// AppendLine reads a line onto an event of a stream. It returns what it read even with an error.
func AppendLine(event []byte, source *bufio.Reader) ([]byte, error) {
	for {
		piece, err := source.ReadSlice('\n')
		if event = append(event, piece...); len(event) > MaxBody {
			return nil, ErrLongEvent
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return event, err
		}
	}
}
