package align

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/markup"
)

// matchView matches a message of a view, which may be a note, a shortened
// message, or several that an encoder merged. It returns how many entries that
// accounts for, or -1, and whether only a view would hold such a message.
func matchView(m message.Message, entries []*history.Entry, skipHidden bool) (used int, ours bool) {
	parts := m.Parts
	for len(parts) > 0 {
		n := 0
		for i := used; i < len(entries) && n == 0; i++ {
			e := entries[i]
			if !content.OtherSpeaker(&m, new(e.Message())) {
				n = matchParts(e, m.Role, parts)
			}
			if n > 0 {
				used, ours = i+1, ours || !content.SameParts(parts[:n], e.Msg.Parts)
			} else if !skipHidden || !e.WasHidden {
				break
			}
		}
		if n == 0 && (m.Role != message.RoleUser && parts[0].Text != markup.Gap || parts[0].Kind != message.PartText || !markup.IsNote(parts[0].Text)) {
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
func matchParts(e *history.Entry, role message.Role, parts []message.Part) int {
	own := e.Msg.Parts
	if role != e.Msg.Role || len(own) == 0 {
		return 0
	}
	if len(parts) >= len(own) && content.SameParts(parts[:len(own)], own) {
		return len(own)
	}
	n := 0
	for _, p := range own {
		switch {
		case n < len(parts) && (content.SamePart(parts[n], p) || parts[n].Kind == p.Kind && pointsTo(parts[n:n+1], e.Msg.ID)):
			n++
		case p.Kind != message.PartMedia:
			return 0
		}
	}
	for n < len(parts) && markup.IsMediaStub(parts[n].Text, int(e.Msg.ID)) {
		n++
	}
	if !pointsTo(parts[:n], e.Msg.ID) {
		return 0
	}
	return n
}

// pass notes the entries that one message of a view accounts for: it is the last,
// and lacks the others.
func (a *Alignment) pass(m *message.Message, entries []*history.Entry) {
	for i, e := range entries {
		if e.Hidden() && i < len(entries)-1 {
			a.lacked = append(a.lacked, e.Msg.ID)
		} else if e.Hidden() {
			a.held = append(a.held, e.Msg.ID)
		}
		a.numbered = a.numbered || m.ID == e.Msg.ID && m.Role != message.RoleAssistant
	}
}

// isView tells a view from a history that its caller has taken messages out of. A
// view has a mark of ours, or else had no note, and lacks just what some edits hid.
func (g Aligner) isView(a Alignment) bool {
	if a.ours || !a.numbered && len(render.Notes(&g.Layout)) > 0 {
		return a.ours
	}
	held := func(id message.ID) bool {
		_, found := slices.BinarySearch(a.held, id)
		return found
	}
	explained := map[message.ID]bool{}
	for _, ed := range g.Edits {
		hides := ed.Kind != history.EditRestore && ed.Kind != history.EditRecall && ed.Kind != history.EditMask && ed.Kind != history.EditClip
		if hides && !slices.ContainsFunc(ed.Messages, held) {
			for _, id := range ed.Messages {
				explained[id] = true
			}
		}
	}
	return !slices.ContainsFunc(a.lacked, func(id message.ID) bool { return !explained[id] })
}

// pointsTo reports whether parts hold a stub or a clip of a message.
func pointsTo(parts []message.Part, id message.ID) bool {
	pointer := markup.Pointer(int(id))
	return slices.ContainsFunc(parts, func(p message.Part) bool { return strings.Contains(p.Text, pointer) })
}
