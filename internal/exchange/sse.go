package exchange

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// event is one server-sent event.
type event struct {
	raw  string        // as it is sent, with the blank line that ends it
	text string        // its data
	data rawjson.Value // missing unless text is JSON
}

// readEvent returns what it read even with an error, as a stream may end
// without a blank line.
func readEvent(source *bufio.Reader) (event, error) {
	var raw []byte
	for start := 0; ; {
		piece, err := source.ReadSlice('\n')
		raw = append(raw, piece...)
		if len(raw) > MaxBody {
			return event{}, fmt.Errorf("an event of the stream is over %d MB", MaxBody>>20)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil || len(bytes.TrimRight(raw[start:], "\r\n")) == 0 {
			return parseEvent(string(raw)), err
		}
		start = len(raw)
	}
}

func parseEvent(raw string) event {
	var data []string
	for line := range strings.Lines(strings.TrimPrefix(raw, "\ufeff")) {
		if value, ok := strings.CutPrefix(line, "data:"); ok {
			data = append(data, strings.TrimPrefix(strings.TrimRight(value, "\r\n"), " "))
		}
	}
	e := event{raw: raw, text: strings.Join(data, "\n")}
	e.data, _ = rawjson.Parse(e.text)
	return e
}

// newEvent returns an event, with no name if name is empty.
func newEvent(name, data string) event {
	if name != "" {
		name = "event: " + name + "\n"
	}
	return event{raw: name}.withData(data)
}

// withData returns the event with other data, and its other lines as they were.
func (e event) withData(data string) event {
	newline := "\n"
	if strings.HasSuffix(e.raw, "\r\n") {
		newline = "\r\n"
	}
	var raw strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(e.raw, "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && !strings.HasPrefix(line, "data:") {
			raw.WriteString(line + newline)
		}
	}
	raw.WriteString("data: " + strings.ReplaceAll(data, "\n", newline+"data: ") + newline + newline)
	return parseEvent(raw.String())
}

func (e event) patched(patch *rawjson.Patch) event {
	if patch.Empty() {
		return e
	}
	return e.withData(patch.Apply(e.data))
}

// withText returns the event with text in place of the string at path.
func (e event) withText(text string, path ...string) event {
	var patch rawjson.Patch
	setText(&patch, e.data.Get(path...), text)
	return e.patched(&patch)
}

// shifted returns the event with by added to the number under key.
func (e event) shifted(key string, by int) event {
	index := e.data.Get(key)
	if by == 0 || index.Kind() != rawjson.Number {
		return e
	}
	var patch rawjson.Patch
	patch.Replace(index, fmt.Sprint(index.Int()+by))
	return e.patched(&patch)
}
