package provider

import (
	"cmp"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// usageOf returns the object in which a reply, or an event, gives its usage. Ollama has none.
func usageOf(root rawjson.Value) rawjson.Value {
	if usage := cmp.Or(root.Get("response"), root).First("usage", "usageMetadata"); usage.Kind() == rawjson.Object {
		return usage
	}
	return rawjson.Value{}
}

// WithUsageNote returns a whole reply with a field added to its usage, or else at its top.
func WithUsageNote(body, key, raw string) string {
	return patched(body, func(patch *rawjson.Patch, root rawjson.Value) { patch.Set(cmp.Or(usageOf(root), root), key, raw) })
}

// AddUsageNote is [WithUsageNote] for the events that end a reply. Only an [EndFunc] may call it.
func (s *Stream) AddUsageNote(key, raw string) {
	var last *Event
	for i, e := range s.held {
		if e.Data.Kind() == rawjson.Object && (last == nil || usageOf(e.Data).Present() || !usageOf(last.Data).Present()) {
			last = &s.held[i]
		}
	}
	if last != nil && last.Format != nil {
		*last = last.Format.WithData(*last, WithUsageNote(last.Text, key, raw))
	}
}
