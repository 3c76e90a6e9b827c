package provider

import (
	"slices"

	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Sample is a request, or only its history, of an unknown API.
type Sample struct {
	Root  rawjson.Value
	Model modelname.Name
}

// Evidence ranks the signs of an API, weakest first.
type Evidence int

// The ranks. A model is a weak sign, since gateways serve any through any API.
const (
	NoSign Evidence = iota
	Possible
	ByModel
	ByFields
	ByMessages
	Certain
)

// History returns the array that is the sample, or else the field with the key.
func (s Sample) History(key string) rawjson.Value {
	if s.Root.Kind() == rawjson.Array {
		return s.Root
	}
	return s.Root.Get(key)
}

// Holds reports whether an item of the history matches, or has a content block of
// one of the types.
func Holds(history rawjson.Value, matches func(item rawjson.Value) bool, types ...string) bool {
	for _, item := range history.Elements() {
		for _, block := range item.Get("content").Elements() {
			if slices.Contains(types, block.Get("type").Str()) {
				return true
			}
		}
		if matches != nil && matches(item) {
			return true
		}
	}
	return false
}
