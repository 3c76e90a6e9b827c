package requestfile

import (
	"strings"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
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
	if first := values[0]; isMessage(first.Value) && unwrap(first.Value).Raw() == first.Raw() {
		in, err := parseText(text, hints)
		if err != nil {
			return nil, err
		}
		return []*wire.Request{in.Request}, nil
	}
	var requests []*wire.Request
	for _, value := range values {
		for _, conversation := range conversations(value.Value) {
			in, err := parseText(conversation.Raw(), hints)
			if err != nil {
				// Read again in its place, so that the error names the file's own line.
				start, _ := conversation.Span()
				_, err = parseText(blank(text[:value.offset+start])+conversation.Raw(), hints)
				return nil, err
			}
			requests = append(requests, in.Request)
		}
	}
	return requests, nil
}

func conversations(value rawjson.Value) []rawjson.Value {
	if value.Kind() != rawjson.Array || !value.Index(0).Present() || isMessage(unwrap(value.Index(0))) {
		return []rawjson.Value{unwrap(value)}
	}
	var found []rawjson.Value
	for _, element := range value.Elements() {
		found = append(found, unwrap(element))
	}
	return found
}

func unwrap(value rawjson.Value) rawjson.Value {
	for _, key := range []string{"request", "body"} {
		if inner := value.Get(key); inner.Kind() == rawjson.Object {
			return inner
		}
	}
	return value
}

func blank(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\r' {
			return r
		}
		return ' '
	}, text)
}
