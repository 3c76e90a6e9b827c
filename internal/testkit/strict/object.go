package strict

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"unicode/utf8"
)

// An object is a JSON object. Reading a field that is absent, or of another
// type, gives the zero value.
type object map[string]any

func decode(body []byte) (object, error) {
	if !utf8.Valid(body) {
		return nil, violation("json", "the body is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var o object
	if err := decoder.Decode(&o); err != nil {
		return nil, violation("json", "%v", err)
	}
	if _, err := decoder.Token(); err != io.EOF || o == nil {
		return nil, violation("json", "the body is not a single object")
	}
	return o, nil
}

// encode panics if a script gave a call arguments that are not JSON.
func encode(value any) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(data.Bytes(), []byte("\n"))
}

func (o object) has(key string) bool { return o[key] != nil }

func (o object) kind() string { return o.text("type") }

func (o object) text(key string) string {
	s, _ := o[key].(string)
	return s
}

func (o object) flag(key string) bool {
	b, _ := o[key].(bool)
	return b
}

func (o object) child(key string) object {
	child, _ := o[key].(map[string]any)
	return child
}

// list reads an array of objects. An element of another type becomes nil.
func (o object) list(key string) []object {
	values, _ := o[key].([]any)
	list := make([]object, len(values))
	for i, value := range values {
		list[i], _ = value.(map[string]any)
	}
	return list
}

// blocks reads content that may be a string or an array of blocks.
func (o object) blocks(key string) []object {
	if text, ok := o[key].(string); ok {
		return []object{{"type": "text", "text": text}}
	}
	return o.list(key)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
