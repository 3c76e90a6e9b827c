package openaichat

import (
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// unset reports whether v is missing, or is what Go marshals for a field that was
// never set. An SDK's response types write every field.
func unset(v rawjson.Value) bool {
	switch v.Kind() {
	case rawjson.Object:
		for _, member := range v.Members() {
			if !unset(member) {
				return false
			}
		}
		return true
	case rawjson.Array:
		return v.Len() == 0
	}
	return !v.Present() || v.Raw() == `""` || v.Raw() == "0" || v.Raw() == "false"
}

// TrimUnset takes the unset fields out of a reply's message, so that it can be sent
// back. Other servers' own fields stay, since some must return even when empty.
func (API) TrimUnset(reply string) string {
	root, err := rawjson.Parse(reply)
	if err != nil {
		return reply
	}
	var patch rawjson.Patch
	trim := func(object rawjson.Value, keys ...string) {
		for _, key := range keys {
			if unset(object.Get(key)) {
				patch.Delete(object, key)
			}
		}
	}
	message := root.Get("choices").Index(0).Get("message")
	trim(message, "refusal", "annotations", "audio", "function_call", "tool_calls")
	for _, call := range message.Get("tool_calls").Elements() {
		trim(call, "function", "custom")
	}
	return patch.Apply(root)
}
