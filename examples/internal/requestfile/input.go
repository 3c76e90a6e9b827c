// Package requestfile reads request bodies from files as people have them: in any
// of the four APIs, whole or as bare messages, in UTF-8 or UTF-16.
package requestfile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// MaxSize is above what any provider takes in one request.
const MaxSize = 256 << 20

const space = " \t\r\n"

type shape int

const (
	wholeRequest shape = iota
	bareArray
	messageLines
)

// Hints are what the user said about a file. Both are optional.
type Hints struct {
	API   wire.API
	Model string
}

// Input is what the user gave, and the request that it stands for.
type Input struct {
	Text    string
	Request *wire.Request
	shape   shape
}

// Parse reads one conversation: a request, an array of messages, or one message a line.
func Parse(data []byte, hints Hints) (*Input, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	return parseText(text, hints)
}

func parseText(text string, hints Hints) (*Input, error) {
	values, err := splitValues(text)
	if err != nil {
		return nil, err
	}
	in := &Input{Text: text}
	var messages []located
	switch first := values[0]; {
	case first.Kind() == rawjson.Object && isMessage(first.Value):
		in.shape, messages = messageLines, values
	case len(values) > 1:
		return nil, fmt.Errorf("%s: found a second JSON value: give one request, one array of messages, or one message a line", place(text, values[1].offset))
	case first.Kind() == rawjson.Array:
		in.shape = bareArray
		for _, message := range first.Elements() {
			start, _ := message.Span()
			messages = append(messages, located{message, first.offset + start})
		}
	default:
		return in, in.parseRequest(first.Value, hints)
	}
	return in, in.parseMessages(messages, hints)
}

// located is a value and its offset in the whole text.
type located struct {
	rawjson.Value
	offset int
}

// splitValues returns the one or more JSON values in text.
func splitValues(text string) (values []located, err error) {
	// Joining files that each had a byte-order mark leaves marks between lines.
	for rest := strings.TrimLeft(text, space); rest != ""; rest = strings.TrimLeft(rest, space+byteOrderMark) {
		offset := len(text) - len(rest)
		v, err := rawjson.ParseFirst(rest)
		if err != nil {
			return nil, locate(err, text, func(at int) int { return offset + at })
		}
		values, rest = append(values, located{v, offset}), rest[len(v.Raw()):]
	}
	if len(values) == 0 {
		return nil, errors.New("the input is empty")
	}
	return values, nil
}

// locate rewords an error that has a byte offset, which inText maps into text.
func locate(err error, text string, inText func(offset int) int) error {
	if syntax, ok := errors.AsType[*rawjson.SyntaxError](err); ok {
		return fmt.Errorf("%s: %s", place(text, inText(syntax.Offset)), syntax.Reason)
	}
	return err
}

func (in *Input) parseRequest(root rawjson.Value, hints Hints) (err error) {
	api := cmp.Or(hints.API, detectRequest(root, hints.Model))
	if api == "" {
		return fmt.Errorf(`%s: expected a request with "messages", "input" or "contents", or a list of messages`,
			place(in.Text, len(in.Text)-len(strings.TrimLeft(in.Text, space))))
	}
	if in.Request, err = wire.ParseRequest(api, []byte(in.Text)); err != nil {
		return fmt.Errorf("%w (read as %s)", locate(err, in.Text, func(at int) int { return at }), api)
	}
	return nil
}

// parseMessages wraps the messages in a request that has nothing else.
func (in *Input) parseMessages(messages []located, hints Hints) (err error) {
	values := make([]rawjson.Value, len(messages))
	for i, message := range messages {
		values[i] = message.Value
	}
	api := cmp.Or(hints.API, detectMessages(values), apiOfModel(hints.Model))
	body := []byte(`{"` + HistoryKey(api) + `":`)
	starts := make([]int, len(messages))
	if in.shape == bareArray {
		for i, message := range messages {
			starts[i] = len(body) + message.offset
		}
		body = append(append(body, in.Text...), '}')
	} else {
		separator := byte('[')
		for i, message := range messages {
			starts[i] = len(body) + 1
			body, separator = append(append(body, separator), message.Raw()...), ','
		}
		body = append(body, "]}"...)
	}
	if in.Request, err = wire.ParseRequest(api, body); err == nil {
		return nil
	}
	return fmt.Errorf("%w (read as %s)", locate(err, in.Text, func(at int) (offset int) {
		for i, start := range starts {
			if start <= at {
				offset = messages[i].offset + at - start
			}
		}
		return offset
	}), api)
}

// Reshape gives a fitted body the shape that the input had.
func (in *Input) Reshape(body []byte) (string, error) {
	if in.shape == wholeRequest {
		return string(body), nil
	}
	root, err := rawjson.Parse(string(body))
	if err != nil {
		return "", err
	}
	history, newline := root.Get(HistoryKey(in.Request.API)), "\n"
	if strings.Contains(in.Text, "\r\n") {
		newline = "\r\n"
	}
	if in.shape == bareArray {
		return history.Raw() + newline, nil
	}
	var lines strings.Builder
	for _, message := range history.Elements() {
		lines.WriteString(message.Raw())
		lines.WriteString(newline)
	}
	return lines.String(), nil
}
