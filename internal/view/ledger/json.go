package ledger

import (
	"encoding/json"
	"strings"
)

// field is a string or a number in a JSON text.
type field struct {
	key, value string

	// record identifies the object that the field is in, if that is one of many.
	record string

	// anonymous says that it is one of many, and nothing tells which.
	anonymous bool
}

// deepest is the nesting beyond which a text is read as prose.
const deepest = 64

// walkJSON visits the fields of a JSON object or array, and reports whether the
// text was one. A key that is an identifier is visited as a value of its parent.
func walkJSON(text string, visit func(field)) bool {
	text = strings.TrimSpace(text)
	if text == "" || text[0] != '{' && text[0] != '[' || !json.Valid([]byte(text)) {
		return false
	}
	type level struct {
		key, record           string
		list, many, anonymous bool
	}
	var open []level
	key := ""
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '{' || b == '[':
			if len(open) == deepest {
				return false
			}
			l := level{key: key, list: b == '['}
			if len(open) > 0 {
				parent := open[len(open)-1]
				l.record, l.many, l.anonymous = parent.record, parent.list, parent.anonymous || parent.list
				if !parent.list && classify(key) == identifier {
					l.key, l.record, l.anonymous = parent.key, key, false
				}
			}
			open, key = append(open, l), l.key
		case b == '}' || b == ']':
			open = open[:len(open)-1]
			if len(open) > 0 {
				key = open[len(open)-1].key
			}
		case b == '"' || b == '-' || isDigit(b):
			value, end := scalarAt(text, i)
			top := &open[len(open)-1]
			i = end - 1
			if strings.HasPrefix(strings.TrimLeft(text[end:], " \t\r\n"), ":") {
				key = value
				if classify(key) == identifier {
					visit(field{key: top.key, value: key})
				}
				continue
			}
			visit(field{key, value, top.record, top.anonymous || top.list})
			if top.many && !top.list && classify(value) == identifier {
				top.record, top.many, top.anonymous = value, false, false
			}
		}
	}
	return true
}

// scalarAt reads the string or number that starts at i in valid JSON.
func scalarAt(text string, i int) (value string, end int) {
	if text[i] != '"' {
		end = i + strings.IndexAny(text[i:], ",]} \t\r\n")
		return text[i:end], end
	}
	escaped := false
	for end = i + 1; text[end] != '"'; end++ {
		if text[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	value = text[i+1 : end]
	if escaped {
		_ = json.Unmarshal([]byte(text[i:end+1]), &value) // the text is valid
	}
	return value, end + 1
}
