package contextmgr

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
)

// matchView matches a message of a view, which may be a note, a shortened
// message, or several that an encoder merged. It returns how many entries that
// accounts for, or -1, and whether only a view would hold such a message.
func matchView(m Message, entries []*entry, skipHidden bool) (used int, ours bool) {
	parts := m.Parts
	for len(parts) > 0 {
		n := 0
		for i := used; i < len(entries) && n == 0; i++ {
			e := entries[i]
			if !otherSpeaker(&m, &e.msg) {
				n = e.matchParts(m.Role, parts)
			}
			if n > 0 {
				used, ours = i+1, ours || !sameParts(parts[:n], e.msg.Parts)
			} else if !skipHidden || !e.wasHidden {
				break
			}
		}
		if n == 0 && (m.Role != RoleUser || parts[0].Kind != PartText || !markup.IsNote(parts[0].Text)) {
			return -1, false
		}
		parts, ours = parts[max(n, 1):], ours || n == 0
	}
	if len(m.Parts) == 0 {
		return -1, false
	}
	return used, ours
}

// matchParts returns how many of the first parts are the entry, whole or
// shortened.
func (e *entry) matchParts(role Role, parts []Part) int {
	own := e.msg.Parts
	if role != e.msg.Role || len(own) == 0 {
		return 0
	}
	if len(parts) >= len(own) && sameParts(parts[:len(own)], own) {
		return len(own)
	}
	pointer := markup.Pointer(int(e.msg.ID))
	points := func(p Part) bool { return strings.Contains(p.Text, pointer) }
	n := 0
	for _, p := range own {
		switch {
		case n < len(parts) && (samePart(parts[n], p) || parts[n].Kind == p.Kind && points(parts[n])):
			n++
		case p.Kind != PartMedia:
			return 0
		}
	}
	for n < len(parts) && parts[n].Text == markup.MediaStub(int(e.msg.ID)) {
		n++
	}
	if !slices.ContainsFunc(parts[:n], points) {
		return 0
	}
	return n
}
