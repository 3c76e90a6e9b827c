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
			if !otherSpeaker(&m, new(e.message())) {
				n = e.matchParts(m.Role, parts)
			}
			if n > 0 {
				used, ours = i+1, ours || !sameParts(parts[:n], e.msg.Parts)
			} else if !skipHidden || !e.wasHidden {
				break
			}
		}
		if n == 0 && (m.Role != RoleUser && parts[0].Text != markup.Gap || parts[0].Kind != PartText || !markup.IsNote(parts[0].Text)) {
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
	for n < len(parts) && markup.IsMediaStub(parts[n].Text, int(e.msg.ID)) {
		n++
	}
	if !slices.ContainsFunc(parts[:n], points) {
		return 0
	}
	return n
}

// pass notes the entries that one message of a view accounts for: it is the last,
// and lacks the others.
func (a *alignment) pass(m *Message, entries []*entry) {
	for i, e := range entries {
		if e.hidden() && i < len(entries)-1 {
			a.lacked = append(a.lacked, e.msg.ID)
		} else if e.hidden() {
			a.held = append(a.held, e.msg.ID)
		}
		a.numbered = a.numbered || m.ID == e.msg.ID && m.Role != RoleAssistant
	}
}

// isView tells a view from a history that its caller has taken messages out of. A
// view has a mark of ours, or else had no note, and lacks just what some edits hid.
func (g aligner) isView(a alignment) bool {
	if a.ours || !a.numbered && len(g.layout.notes()) > 0 {
		return a.ours
	}
	held := func(id ID) bool {
		_, found := slices.BinarySearch(a.held, id)
		return found
	}
	explained := map[ID]bool{}
	for _, ed := range g.edits {
		hides := ed.Kind != EditRestore && ed.Kind != EditRecall && ed.Kind != EditMask && ed.Kind != EditClip
		if hides && !slices.ContainsFunc(ed.Messages, held) {
			for _, id := range ed.Messages {
				explained[id] = true
			}
		}
	}
	return !slices.ContainsFunc(a.lacked, func(id ID) bool { return !explained[id] })
}
