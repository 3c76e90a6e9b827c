package wire

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// body writes the request with the turns as its history, and with system, if it
// is not empty, in its system field.
func (e *encoder) body(system string) []byte {
	// JSON never holds a NUL, so one can keep the history's place.
	const placeholder = "\x00"
	r := e.request
	var patch rawjson.Patch
	if system != "" {
		patch.Set(r.root, e.systemKey, system)
	} else if len(r.sources) > 0 && r.sources[0].outside {
		patch.Delete(r.root, e.systemKey)
	}
	old := r.root.Get(e.historyKey)
	if old.Present() || len(e.turns) > 0 {
		patch.Set(r.root, e.historyKey, placeholder)
	}
	start, end := r.root.Span()
	before, after, hasHistory := strings.Cut(patch.Apply(r.root), placeholder)

	const roomForTag = 64
	size := start + len(before) + len(after) + len(r.body) - end
	for i := range e.turns {
		size += len(e.turns[i].raw) + len(e.turns[i].item.Raw()) + roomForTag
	}
	out := append(append(make([]byte, 0, size), r.body[:start]...), before...)
	if hasHistory {
		out = e.appendHistory(out, old)
	}
	return append(append(out, after...), r.body[end:]...)
}

// appendHistory writes the turns with the indentation that the old history had.
func (e *encoder) appendHistory(out []byte, old rawjson.Value) []byte {
	// A whole Responses input can be one string.
	if len(e.turns) == 1 && e.turns[0].item.Kind() == rawjson.String && old.Kind() == rawjson.String {
		return e.turns[0].appendTo(out)
	}
	var indent, closing string
	if old.Index(0).Present() {
		const space = " \t\r\n"
		inner := old.Raw()[1 : len(old.Raw())-1]
		indent, closing = inner[:len(inner)-len(strings.TrimLeft(inner, space))], inner[len(strings.TrimRight(inner, space)):]
	}
	out = append(out, '[')
	opened := len(out)
	write := func(d *draft) {
		if len(out) > opened {
			out = append(out, ',')
		}
		if out = append(out, indent...); d.item.Kind() == rawjson.String {
			out = append(out, responsesMessage(contextmgr.RoleUser, d.text())...)
		} else {
			out = d.appendTo(out)
		}
	}
	for _, raw := range e.request.ignored {
		write(&draft{raw: raw})
	}
	for i := range e.turns {
		write(&e.turns[i].draft)
	}
	for _, raw := range e.request.trailer {
		write(&draft{raw: raw})
	}
	return append(append(out, closing...), ']')
}
