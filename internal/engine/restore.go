package engine

import (
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
)

func (c *Conversation) SetPinned(id message.ID, pinned bool) error {
	c.mu.Lock()
	defer c.unlock()
	e := c.log.Resolve(id)
	if e == nil {
		return history.UnknownMessage(id)
	}
	if e.Pinned != pinned {
		c.touch()
		c.pin([]message.ID{e.Msg.ID}, pinned)
	}
	return nil
}

func (c *Conversation) pin(messages []message.ID, pinned bool) {
	if pinned {
		c.restore(messages, "pinned")
	}
	for _, id := range messages {
		c.log.Commit(history.Change{Pin: &history.PinChange{Message: id, Pinned: pinned}})
	}
}

func (c *Conversation) Restore(messages ...message.ID) error {
	c.mu.Lock()
	defer c.unlock()
	for _, id := range messages {
		if c.log.Resolve(id) == nil {
			return history.UnknownMessage(id)
		}
	}
	var err error
	c.attempt(func() bool {
		if c.restore(messages, "asked for") {
			err = c.planner().CheckRestored()
		}
		return err == nil
	})
	return err
}

// restore reports whether there was anything to put back.
func (c *Conversation) restore(messages []message.ID, reason string) bool {
	wanted := map[*history.Entry]bool{}
	for _, id := range messages {
		if e := c.log.Resolve(id); e != nil && e.Archived() {
			wanted[e] = true
		}
	}
	if len(wanted) == 0 {
		return false
	}
	steps := slices.DeleteFunc(history.GroupSteps(c.log.Entries), func(s *history.Step) bool {
		return !s.Any(func(e *history.Entry) bool { return wanted[e] })
	})
	ids := history.IDsOf(history.EntriesOf(steps))
	c.commitRestore(&history.Edit{Kind: history.EditRestore, Messages: ids, Reason: reason, Needs: ids[0]})
	return true
}

func (c *Conversation) Undo(number int) error {
	c.mu.Lock()
	defer c.unlock()
	i := slices.IndexFunc(c.log.Edits, func(ed *history.Edit) bool { return ed.Number == number })
	if i < 0 {
		return fmt.Errorf("contextmgr: edit %d: %w", number, history.ErrNotFound)
	}
	ed := c.log.Edits[i]
	if ed.Undone {
		return nil
	}
	for _, id := range ed.Messages {
		if e := history.Find(c.log.Entries, id); ed.Kind == history.EditRestore && e != nil && e.Pinned {
			return fmt.Errorf("contextmgr: undoing edit %d would hide %v, which is pinned", number, id)
		}
	}
	undo := history.Edit{Kind: history.EditRestore, Reason: fmt.Sprintf("undoes edit %d", number), Undoes: number, Needs: ed.Needs}
	undo.Messages = c.broughtBackBy(undo)
	c.commitRestore(&undo)
	return nil
}

// broughtBackBy tries an undo, since other edits may hide some of the same messages.
func (c *Conversation) broughtBackBy(undo history.Edit) (back []message.ID) {
	hidden, archived := map[message.ID]bool{}, map[message.ID]bool{}
	for _, e := range c.log.Entries {
		hidden[e.Msg.ID], archived[e.Msg.ID] = e.Hidden(), e.Archived()
	}
	c.attempt(func() bool {
		c.log.AddEdit(&undo)
		for _, e := range c.log.Entries {
			if id := e.Msg.ID; hidden[id] && !e.Hidden() || archived[id] && !e.Archived() {
				back = append(back, id)
			}
		}
		return false
	})
	return back
}

// commitRestore also writes the record again, since less is hidden now. What the
// edit saves is known only once it has been tried.
func (c *Conversation) commitRestore(ed *history.Edit) {
	before := c.renderer().Size()
	var record *history.Record
	c.attempt(func() bool {
		c.log.AddEdit(ed)
		var size int
		record, size = c.planner().RecordAfterRestore()
		ed.Saved = c.renderer().Scale.Size(before.Total - size)
		return false
	})
	c.log.AddEdit(ed)
	c.log.SetRecord(record)
	c.log.PrefixChanged()
	c.emit(ed.Event())
}
