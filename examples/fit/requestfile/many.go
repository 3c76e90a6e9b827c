package requestfile

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/winnow/winnow/contextmgr/wire"
)

// ParseAll reads what Parse does, or several conversations: one a line, or an
// array of them. Each may be wrapped in an object, under "request" or "body".
func ParseAll(data []byte, hints Hints) ([]*wire.Request, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	values, err := splitValues(text)
	if err != nil {
		return nil, err
	}
	if first := values[0]; isMessage(first.raw) && first.unwrap() == first {
		in, err := parse(text, values, hints)
		if err != nil {
			return nil, err
		}
		return []*wire.Request{in.Request}, nil
	}
	var requests []*wire.Request
	for _, v := range values {
		for _, conversation := range v.conversations() {
			in, err := parse(text, []value{conversation.unwrap()}, hints)
			if err != nil {
				return nil, err
			}
			requests = append(requests, in.Request)
		}
	}
	return requests, nil
}

func (v value) conversations() (found []value) {
	var elements []json.RawMessage
	_ = json.Unmarshal([]byte(v.raw), &elements) // What is no array has none.
	for rest := v; len(found) < len(elements); {
		next := rest.find(elements[len(found)])
		end := next.offset + len(next.raw)
		found, rest = append(found, next), value{v.raw[end-v.offset:], end}
	}
	if len(found) == 0 || isMessage(found[0].unwrap().raw) {
		return []value{v}
	}
	return found
}

func (v value) unwrap() value {
	object := members(v.raw)
	for _, key := range []string{"request", "body"} {
		if bytes.HasPrefix(object[key], []byte("{")) {
			return v.find(object[key])
		}
	}
	return v
}

func (v value) find(inner []byte) value {
	return value{string(inner), v.offset + strings.Index(v.raw, string(inner))}
}
