// Package requestfile reads request bodies from files as people have them: in any
// API, whole or as bare messages, in UTF-8 or UTF-16.
package requestfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/wire"
)

// MaxSize is above what any provider takes in one request.
const MaxSize = 256 << 20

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

// APIFlag defines -api. Its help starts with whose, such as "the request's".
func APIFlag(flags *flag.FlagSet, api *wire.API, whose string) {
	const names = "openai-chat, openai-responses, anthropic, gemini, ollama or bedrock-converse"
	flags.Func("api", whose+" API: `NAME` is "+names+" (default: detect it)", func(name string) error {
		*api = wire.API(name)
		if api.HistoryField() == "" {
			return errors.New("want " + names)
		}
		return nil
	})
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
	values, err := splitValues(text)
	if err != nil {
		return nil, err
	}
	return parse(text, values, hints)
}

func parse(text string, values []value, hints Hints) (in *Input, err error) {
	in = &Input{Text: text}
	body, opening := values[0].raw, 0
	switch {
	case isMessage(body):
		raws := make([]string, len(values))
		for i, v := range values {
			raws[i] = v.raw
		}
		in.shape, body, opening = messageLines, "["+strings.Join(raws, ",")+"]", len("[")
	case len(values) > 1:
		return nil, fmt.Errorf("%s: found a second JSON value: give one request, one array of messages, or one message a line", place(text, values[1].offset))
	case body[0] == '[':
		in.shape = bareArray
	}
	api := cmp.Or(hints.API, wire.Detect([]byte(body), hints.Model))
	if api == "" {
		if _, err := wire.ParseRequest(wire.OpenAIChat, []byte(body)); err != nil && strings.Contains(err.Error(), "nested") {
			return nil, locate(err, text, values, opening)
		}
		return nil, fmt.Errorf(`%s: expected a request with "messages", "input" or "contents", or a list of messages`, place(text, values[0].offset))
	}
	before, after := text[:values[0].offset], text[values[0].offset+len(values[0].raw):]
	if in.shape != wholeRequest {
		before, after = `{"`+api.HistoryField()+`":`, "}"
	} else if len(strings.Trim(text, space)) > len(body) {
		before, after = "", "" // The request is one of several in the text.
	}
	if in.Request, err = wire.ParseRequest(api, []byte(before+body+after)); err != nil {
		return nil, fmt.Errorf("%w (read as %s)", locate(err, text, values, len(before)+opening), api)
	}
	return in, nil
}

// members is empty for what is not an object.
func members(raw string) (object map[string]json.RawMessage) {
	_ = json.Unmarshal([]byte(raw), &object)
	return object
}

func isMessage(raw string) bool {
	object := members(raw)
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return object[key] != nil && string(object[key]) != "null" })
	}
	return has("role", "parts", "type") && !has("messages", "contents") && (!has("input") || has("call_id"))
}

// Reshape gives a fitted body the shape that the input had.
func (in *Input) Reshape(body []byte) (string, error) {
	if in.shape == wholeRequest {
		return string(body), nil
	}
	lines, newline := []json.RawMessage{members(string(body))[in.Request.API.HistoryField()]}, "\n"
	if strings.Contains(in.Text, "\r\n") {
		newline = "\r\n"
	}
	if in.shape == messageLines {
		if err := json.Unmarshal(slices.Clone(lines[0]), &lines); err != nil {
			return "", err
		}
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(string(line) + newline)
	}
	return out.String(), nil
}
