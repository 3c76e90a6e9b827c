// Package sse frames a stream as server-sent events.
package sse

import (
	"bufio"
	"bytes"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Format is the [provider.StreamFormat].
type Format struct{}

// Matches allows for servers that label a stream carelessly.
func (Format) Matches(mediaType string, asked bool) bool {
	return mediaType == "text/event-stream" || asked && (mediaType == "" || mediaType == "text/plain")
}

// Done is the data with which many servers end a stream.
const Done = "[DONE]"

// Read returns what it read even with an error, as a stream may end
// without a blank line.
func (Format) Read(source *bufio.Reader) (provider.Event, error) {
	var raw []byte
	for {
		start := len(raw)
		var err error
		if raw, err = provider.AppendLine(raw, source); err != nil || len(bytes.TrimRight(raw[start:], "\r\n")) == 0 {
			return parseEvent(string(raw)), err
		}
	}
}

func parseEvent(raw string) provider.Event {
	var data []string
	for line := range strings.Lines(strings.TrimPrefix(raw, "\ufeff")) {
		if value, ok := strings.CutPrefix(line, "data:"); ok {
			data = append(data, strings.TrimPrefix(strings.TrimRight(value, "\r\n"), " "))
		}
	}
	text := strings.Join(data, "\n")
	value := rawjson.Of(text)
	return provider.Event{Format: Format{}, Raw: raw, Text: text, Data: value, Readable: value.Kind() == rawjson.Object || text == Done}
}

// New returns an event, with no name if name is empty.
func New(name, data string) provider.Event {
	if name != "" {
		name = "event: " + name + "\n"
	}
	return Format{}.WithData(provider.Event{Raw: name}, data)
}

// WithData returns the event with other data, and its other lines as they were.
func (Format) WithData(e provider.Event, data string) provider.Event {
	newline := "\n"
	if strings.HasSuffix(e.Raw, "\r\n") {
		newline = "\r\n"
	}
	var raw strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(e.Raw, "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && !strings.HasPrefix(line, "data:") {
			raw.WriteString(line + newline)
		}
	}
	raw.WriteString("data: " + strings.ReplaceAll(data, "\n", newline+"data: ") + newline + newline)
	return parseEvent(raw.String())
}
