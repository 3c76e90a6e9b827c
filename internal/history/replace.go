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
		l.Renew(fresh.Message())
	}
	if len(stubs) > 0 {
		l.reviseEdits(func(ed *Edit) *Edit { return ed.withoutOldText(stubs) })
	}
	return nil
}

// withoutOldText returns the edit with no quote or cut that was made from certain
// messages, or nil if it must go. The map gives the stubs, if any, that those now have.
func (ed *Edit) withoutOldText(stubs map[message.ID][]Cut) *Edit {
	if ed.Kind == EditRecall && QuotesAny(string(ed.Text), stubs) {
		return nil
	}
	stale := idSet{}
	for _, c := range ed.Cuts {
		if _, changed := stubs[c.Message]; changed {
			stale[c.Message] = true
		}
	}
	if len(stale) == 0 {
		return ed
	}
	recut := ed.Without(func(id message.ID) bool { return stale[id] && (ed.Kind == EditClip || len(stubs[id]) == 0) })
	recut.Cuts = slices.DeleteFunc(recut.Cuts, func(c Cut) bool { return stale[c.Message] })
	for _, id := range recut.Messages {
		if stale[id] {
			recut.Cuts = append(recut.Cuts, stubs[id]...)
		}
	}
	return recut
}

// QuotesAny reports whether recalled text quotes a message that is a key of the map.
func QuotesAny[V any](recalled string, messages map[message.ID]V) bool {
	for id := range messages {
		if markup.Quotes(recalled, int(id)) {
			return true
		}
	}
	return false
}
