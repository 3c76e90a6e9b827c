package contextmgr

import (
	"fmt"
	"slices"

	"github.com/winnow/winnow/internal/view/markup"
)

// replacement is a known message in the form that its client now gives it. It
// keeps its ID, its pin and its place in the edits.
type replacement struct {
	Message storedMessage `json:"message"`

	// Stubs take the place of those that stand for its old output.
	Stubs []cut `json:"stubs,omitempty"`
}

func (l *log) applyReplacements(replacements []replacement) error {
	stubs := map[ID][]cut{}
	for _, r := range replacements {
		fresh, err := r.Message.entry()
		if err != nil {
			return err
		}
		e := find(l.entries, r.Message.ID)
		if e == nil {
			return fmt.Errorf("a replacement names the unknown %v", r.Message.ID)
		}
		if !sameButForCallIDs(fresh.message(), e.message()) {
			stubs[e.msg.ID] = r.Stubs
			if e.archived() || e.restored {
				l.discardLedgers()
			}
		}
		l.indexes.keepFirst(e.index)
		l.fullSize -= e.unmanagedSize()
		e.size = fresh.size
		l.fullSize += e.unmanagedSize()
		e.forget()
		l.applyRenewal(fresh.message())
	}
	if len(stubs) > 0 {
		l.edits = withoutOldText(l.edits, stubs)
		l.replayEdits()
	}
	return nil
}

// withoutOldText returns the edits with no quote or cut that was made from certain
// messages. The map gives the stubs, if any, that those now have.
func withoutOldText(edits []*edit, stubs map[ID][]cut) []*edit {
	stale := func(c cut) bool {
		_, changed := stubs[c.Message]
		return changed
	}
	var kept []*edit
	for _, ed := range edits {
		if ed.Kind == EditRecall && quotesAny(string(ed.Text), stubs) {
			continue
		}
		if !slices.ContainsFunc(ed.Cuts, stale) {
			kept = append(kept, ed)
			continue
		}
		wasCut := map[ID]bool{}
		for _, c := range ed.Cuts {
			wasCut[c.Message] = stale(c)
		}
		recut := ed.without(func(id ID) bool { return wasCut[id] && (ed.Kind == EditClip || len(stubs[id]) == 0) })
		recut.Cuts = slices.DeleteFunc(recut.Cuts, stale)
		for _, id := range recut.Messages {
			if wasCut[id] {
				recut.Cuts = append(recut.Cuts, stubs[id]...)
			}
		}
		kept = append(kept, recut)
	}
	return kept
}

func quotesAny(recalled string, messages map[ID][]cut) bool {
	for id := range messages {
		if markup.Quotes(recalled, int(id)) {
			return true
		}
	}
	return false
}

func sameButForCallIDs(a, b Message) bool {
	return a.Role == b.Role && slices.EqualFunc(a.Parts, b.Parts, func(p, q Part) bool {
		if p.Kind != PartOpaque || q.CallID == "" {
			p.CallID = q.CallID
		}
		return samePart(p, q)
	})
}
