package provider

import (
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// body writes the request with the items as its history, and with system, if it
// is not empty, in its system field.
func (e *Encoder) body(system string) []byte {
	// JSON never holds a NUL, so one can keep the history's place.
	const placeholder = "\x00"
	r := e.Request
	var patch rawjson.Patch
	if system != "" {
		patch.Set(r.Root, e.systemKey, system)
	} else if len(r.Sources) > 0 && r.Sources[0].Outside {
		patch.Delete(r.Root, e.systemKey)
	}
	old := r.Root.Get(e.traits.HistoryKey)
	if old.Present() || len(e.Items) > 0 {
		patch.Set(r.Root, e.traits.HistoryKey, placeholder)
	}
	start, end := r.Root.Span()
	before, after, hasHistory := strings.Cut(patch.Apply(r.Root), placeholder)

	const roomForTag = 64
	size := start + len(before) + len(after) + len(r.Body) - end
	for i := range e.Items {
		size += len(e.Items[i].Raw) + len(e.Items[i].Value.Raw()) + roomForTag
	}
	out := append(append(make([]byte, 0, size), r.Body[:start]...), before...)
	if hasHistory {
		out = e.appendHistory(out, old)
	}
	return append(append(out, after...), r.Body[end:]...)
}

// appendHistory writes the items with the indentation that the old history had.
func (e *Encoder) appendHistory(out []byte, old rawjson.Value) []byte {
	// Where an API allows it, a whole history can be one string.
	if len(e.Items) == 1 && e.Items[0].Value.Kind() == rawjson.String && old.Kind() == rawjson.String {
		return e.Items[0].appendTo(out)
	}
	var indent, closing string
	if old.Index(0).Present() {
		const space = " \t\r\n"
		inner := old.Raw()[1 : len(old.Raw())-1]
		indent, closing = inner[:len(inner)-len(strings.TrimLeft(inner, space))], inner[len(strings.TrimRight(inner, space)):]
	}
	out = append(out, '[')
	opened := len(out)
	write := func(d *Draft) {
		if len(out) > opened {
			out = append(out, ',')
		}
		out = d.appendTo(append(out, indent...))
	}
	for _, raw := range e.Ignored {
		write(&Draft{Raw: raw})
	}
	for i := range e.Items {
		write(&e.Items[i].Draft)
	}
	for _, raw := range e.Trailer {
		write(&Draft{Raw: raw})
	}
	return append(append(out, closing...), ']')
}
