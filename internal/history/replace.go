package history

import (
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/view/markup"
)

// Replacement is a known message in the form that its client now gives it. It
// keeps its ID, its pin and its place in the edits.
type Replacement struct {
	Message storedMessage `json:"message"`

	// Stubs take the place of those that stand for its old output.
	Stubs []Cut `json:"stubs,omitempty"`
}

func (l *Log) applyReplacements(replacements []Replacement) error {
	stubs := map[message.ID][]Cut{}
	for _, r := range replacements {
		fresh, err := r.Message.entry()
		if err != nil {
			return err
		}
		e := Find(l.Entries, r.Message.ID)
		if e == nil {
			return fmt.Errorf("a replacement names the unknown %v", r.Message.ID)
		}
		if !content.SameButForCallIDs(fresh.Message(), e.Message()) {
			stubs[e.Msg.ID] = r.Stubs
			if e.Archived() || e.Restored {
				l.discardRecords()
			}
		}
		l.indexes.keepFirst(e.Index)
		l.FullSize -= e.unmanagedSize()
		e.Size = fresh.Size
		l.FullSize += e.unmanagedSize()
		e.forget()
		l.applyRenewal(fresh.Message())
	}
	if len(stubs) > 0 {
		l.Edits = withoutOldText(l.Edits, stubs)
		l.replayEdits()
	}
	return nil
}

// withoutOldText returns the edits with no quote or cut that was made from certain
// messages. The map gives the stubs, if any, that those now have.
func withoutOldText(edits []*Edit, stubs map[message.ID][]Cut) []*Edit {
	stale := func(c Cut) bool {
		_, changed := stubs[c.Message]
		return changed
	}
	var kept []*Edit
	for _, ed := range edits {
		if ed.Kind == EditRecall && QuotesAny(string(ed.Text), stubs) {
			continue
		}
		if !slices.ContainsFunc(ed.Cuts, stale) {
			kept = append(kept, ed)
			continue
		}
		wasCut := map[message.ID]bool{}
		for _, c := range ed.Cuts {
			wasCut[c.Message] = stale(c)
		}
		recut := ed.Without(func(id message.ID) bool { return wasCut[id] && (ed.Kind == EditClip || len(stubs[id]) == 0) })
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

// QuotesAny reports whether recalled text quotes a message that is a key of the map.
func QuotesAny(recalled string, messages map[message.ID][]Cut) bool {
	for id := range messages {
		if markup.Quotes(recalled, int(id)) {
			return true
		}
	}
	return false
}
