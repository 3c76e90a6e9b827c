package contextmgr

import (
	"fmt"
	"slices"
)

// Pin keeps a message in the view, whole, from now on. If it is hidden or
// shortened, it is restored.
func (c *Conversation) Pin(id ID) error { return c.setPinned(id, true) }

// Unpin lets a message be hidden again.
func (c *Conversation) Unpin(id ID) error { return c.setPinned(id, false) }

func (c *Conversation) setPinned(id ID, pinned bool) error {
	c.mu.Lock()
	defer c.unlock()
	e := c.log.resolve(id)
	if e == nil {
		return unknownMessage(id)
	}
	if e.pinned != pinned {
		c.touch()
		c.pin([]ID{e.msg.ID}, pinned)
	}
	return nil
}

func (c *Conversation) pin(messages []ID, pinned bool) {
	if pinned {
		c.restore(messages, "pinned")
	}
	for _, id := range messages {
		c.log.commit(record{Pin: &pinRecord{id, pinned}})
	}
}

// Restore puts hidden or shortened messages back in the view, whole, each with
// the rest of its step. Later edits spare them while there is room. A summary
// leaves the view once all that it stands for is back.
func (c *Conversation) Restore(messages ...ID) error {
	c.mu.Lock()
	defer c.unlock()
	for _, id := range messages {
		if c.log.resolve(id) == nil {
			return unknownMessage(id)
		}
	}
	c.restore(messages, "asked for")
	return nil
}

func (c *Conversation) restore(messages []ID, reason string) {
	wanted := map[*entry]bool{}
	for _, id := range messages {
		if e := c.log.resolve(id); e != nil && e.archived() {
			wanted[e] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	steps := slices.DeleteFunc(groupSteps(c.log.entries), func(s *step) bool {
		return !s.any(func(e *entry) bool { return wanted[e] })
	})
	ids := idsOf(entriesOf(steps))
	c.commitRestore(&edit{Kind: EditRestore, Messages: ids, Reason: reason, Needs: ids[0]})
}

// Undo cancels an edit. A message that a later edit also hid stays hidden.
func (c *Conversation) Undo(number int) error {
	c.mu.Lock()
	defer c.unlock()
	i := slices.IndexFunc(c.log.edits, func(ed *edit) bool { return ed.Number == number })
	if i < 0 {
		return fmt.Errorf("contextmgr: edit %d: %w", number, ErrNotFound)
	}
	ed := c.log.edits[i]
	if ed.undone {
		return nil
	}
	for _, id := range ed.Messages {
		if e := find(c.log.entries, id); ed.Kind == EditRestore && e != nil && e.pinned {
			return fmt.Errorf("contextmgr: undoing edit %d would hide %v, which is pinned", number, id)
		}
	}
	c.commitRestore(&edit{
		Kind: EditRestore, Messages: ed.Messages, Reason: fmt.Sprintf("undoes edit %d", number),
		Undoes: number, Needs: ed.Needs,
	})
	return nil
}

// commitRestore also writes the ledger again, since less is hidden now. What the
// edit saves is known only once it has been tried.
func (c *Conversation) commitRestore(ed *edit) {
	before := c.renderer().size()
	var ledger *ledgerNote
	c.attempt(func() bool {
		c.log.addEdit(ed)
		var size int
		ledger, size = c.planner().ledgerAfterRestore()
		ed.Saved = c.renderer().scale.size(before.total - size)
		return false
	})
	c.log.addEdit(ed)
	c.log.setLedger(ledger)
	c.log.prefixChanged()
	c.emit(ed.event())
}
