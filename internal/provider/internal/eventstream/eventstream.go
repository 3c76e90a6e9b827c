// Package eventstream frames a stream as AWS does. A frame holds its own length, that
// of its headers, a checksum of those two, the headers, the payload, and a checksum of all.
package eventstream

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

const (
	preludeSize, checksumSize = 12, 4

	// These two types of header give the length of their value.
	bytesType, stringType = 6, 7
)

// Format is the [provider.StreamFormat]. The data of an event is its payload, and
// that of a failure is {"error":{"code":…,"message":…}}.
type Format struct{}

// Matches allows for gateways that label a stream carelessly.
func (Format) Matches(mediaType string, asked bool) bool {
	return mediaType == "application/vnd.amazon.eventstream" || asked && (mediaType == "" || mediaType == "application/octet-stream")
}

var errDamaged = errors.New("a frame of the event stream is damaged")

// Read returns nothing of a frame that is cut short or damaged.
func (Format) Read(source *bufio.Reader) (provider.Event, error) {
	prelude := make([]byte, preludeSize)
	if _, err := io.ReadFull(source, prelude); err != nil {
		return provider.Event{}, err
	}
	size, headerSize := int64(binary.BigEndian.Uint32(prelude)), int64(binary.BigEndian.Uint32(prelude[4:]))
	if !checksOut(prelude) || size < preludeSize+headerSize+checksumSize {
		return provider.Event{}, errDamaged
	}
	if size > provider.MaxBody {
		return provider.Event{}, provider.ErrLongEvent
	}
	frame := bytes.NewBuffer(prelude) // It grows with what comes, not with what is claimed.
	if _, err := io.CopyN(frame, source, size-preludeSize); errors.Is(err, io.EOF) {
		return provider.Event{}, io.ErrUnexpectedEOF
	} else if err != nil {
		return provider.Event{}, err
	}
	if !checksOut(frame.Bytes()) {
		return provider.Event{}, errDamaged
	}
	return parseFrame(frame.String()), nil
}

// checksOut reports whether b ends in the checksum of the rest of it.
func checksOut(b []byte) bool {
	end := len(b) - checksumSize
	return crc32.ChecksumIEEE(b[:end]) == binary.BigEndian.Uint32(b[end:])
}

func split(frame string) (headers, payload string) {
	if frame == "" {
		return "", ""
	}
	end := preludeSize + int(binary.BigEndian.Uint32([]byte(frame[4:8])))
	return frame[preludeSize:end], frame[end : len(frame)-checksumSize]
}

func parseFrame(frame string) provider.Event {
	headers, text := split(frame)
	if kind := header(headers, ":message-type"); kind == "exception" || kind == "error" {
		code := cmp.Or(header(headers, ":exception-type"), header(headers, ":error-code"))
		message := cmp.Or(rawjson.Of(text).First("message", "Message").Str(), header(headers, ":error-message"), text)
		text = rawjson.NewObject("error", rawjson.NewObject("code", rawjson.Quote(code), "message", rawjson.Quote(message)))
	}
	data := rawjson.Of(text)
	return provider.Event{Format: Format{}, Raw: frame, Text: text, Data: data, Readable: data.Kind() == rawjson.Object}
}

// header returns the value of a header that is a string, or "".
func header(headers, name string) string {
	valueSizes := [...]int{0, 0, 1, 2, 4, 8, bytesType: 2, stringType: 2, 8, 16}
	for len(headers) > 0 {
		typeAt := 1 + int(headers[0])
		if typeAt >= len(headers) || int(headers[typeAt]) >= len(valueSizes) {
			break
		}
		kind := headers[typeAt]
		start := typeAt + 1 + valueSizes[kind]
		end := start
		if (kind == bytesType || kind == stringType) && start <= len(headers) {
			end += int(binary.BigEndian.Uint16([]byte(headers[start-2 : start])))
		}
		if end > len(headers) {
			break
		}
		if headers[1:typeAt] == name {
			return headers[start:end]
		}
		headers = headers[end:]
	}
	return ""
}

// Type returns the name of an event, or "" for a failure.
func Type(e provider.Event) string {
	headers, _ := split(e.Raw)
	return header(headers, ":event-type")
}

// New returns an event with a name and a JSON payload.
func New(name, data string) provider.Event { return newMessage("event", name, data) }

// NewException returns a failure of a named type.
func NewException(name, data string) provider.Event { return newMessage("exception", name, data) }

func newMessage(kind, name, data string) provider.Event {
	var headers []byte
	for _, h := range [][2]string{{":" + kind + "-type", name}, {":content-type", "application/json"}, {":message-type", kind}} {
		headers = append(append(append(headers, byte(len(h[0]))), h[0]...), stringType)
		headers = append(binary.BigEndian.AppendUint16(headers, uint16(len(h[1]))), h[1]...)
	}
	return newFrame(string(headers), data)
}

// WithData returns the event with another payload, and its headers as they were.
func (Format) WithData(e provider.Event, data string) provider.Event {
	headers, _ := split(e.Raw)
	return newFrame(headers, data)
}

func newFrame(headers, payload string) provider.Event {
	size := preludeSize + len(headers) + len(payload) + checksumSize
	sealed := func(b []byte) []byte { return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, size), uint32(size))
	frame = sealed(binary.BigEndian.AppendUint32(frame, uint32(len(headers))))
	return parseFrame(string(sealed(append(append(frame, headers...), payload...))))
}
