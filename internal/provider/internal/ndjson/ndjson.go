// Package ndjson frames a stream as one JSON object a line.
package ndjson

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Format is the [provider.StreamFormat].
type Format struct{}

// Matches allows for servers that label a stream carelessly. A whole reply on one
// line is a stream too.
func (Format) Matches(mediaType string, asked bool) bool {
	return strings.HasSuffix(mediaType, "ndjson") || asked && (mediaType == "" || mediaType == "text/plain" || mediaType == "application/json")
}

// Read returns what it read even with an error, as the last line may have no end.
func (Format) Read(source *bufio.Reader) (provider.Event, error) {
	raw, err := provider.AppendLine(nil, source)
	e := parseLine(string(raw))
	switch {
	case !errors.Is(err, io.EOF) || e.Readable || e.Text == "":
		return e, err
	case strings.HasPrefix(e.Text, "{"):
		// Half a line is not passed on, and without it the reply would seem to have ended well.
		return e, io.ErrUnexpectedEOF
	}
	return e, nil // It is no part of a stream, and goes on like the lines before it.
}

func parseLine(raw string) provider.Event {
	text := strings.TrimSpace(strings.TrimPrefix(raw, "\ufeff"))
	value := rawjson.Of(text)
	return provider.Event{Format: Format{}, Raw: raw, Text: text, Data: value, Readable: value.Kind() == rawjson.Object}
}

// New returns a line that holds data, which must have no line break.
func New(data string) provider.Event { return parseLine(data + "\n") }

// WithData returns a line with other data.
func (Format) WithData(_ provider.Event, data string) provider.Event { return New(data) }
