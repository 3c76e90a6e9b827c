package engine

import (
	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/history"
)

// storable is a Conversation as Channels sees it: something to load and to store.
type storable struct{ c *Conversation }

// newStorable returns an empty Conversation for a channel, which keeps a journal if
// there is a Store.
func newStorable(cfg config.Config, key string, journaled bool) (*Conversation, error) {
	c, err := New(cfg)
	if err != nil {
		return nil, err
	}
	if c.channel = key; journaled {
		c.log.StartJournal(true)
	}
	return c, nil
}

// Adopt gives a Conversation that has had no message the log of another.
func (c *Conversation) Adopt(source *Conversation) (err error) {
	var changes []history.Change
	source.locked(func() { changes = source.log.Changes() })
	c.locked(func() {
		if c.log.Status.LastID == 0 {
			err = c.log.Load(changes)
			c.updateMeter(func(m *cost.Meter) { *m = cost.Meter{Trend: m.Trend} }) // The source keeps its savings.
			c.log.RewriteStore()
		}
	})
	return err
}

// replay applies a batch from the Store. After an error the Conversation is unfit
// for use.
func (s storable) replay(data []byte) (err error) {
	s.c.locked(func() {
		err = s.c.log.Replay(data)
		s.c.log.StartJournal(false)
	})
	return err
}

// ahead reports whether the log holds changes that the Store does not, as when a
// background summary has finished.
func (s storable) ahead() (ahead bool) {
	s.c.locked(func() { ahead = len(s.c.log.Journal.Changes) > 0 || s.c.log.Journal.Rewrite })
	return ahead
}

// unsaved returns what has changed since it was last called, or no data. That is
// the whole conversation if wasteful says so, given about how long that would be.
// Stored says that the Store holds some of it.
func (s storable) unsaved(stored bool, wasteful func(needed int) bool) (batch Batch, err error) {
	const recordOverhead = 150
	var changes []history.Change
	s.c.locked(func() {
		l := &s.c.log
		batch.Erases = l.Journal.Rewrite && (stored || len(l.Erasures) > 0)
		changes, batch.Snapshot = l.TakeJournal(wasteful(l.Bytes + recordOverhead*(len(l.Entries)+len(l.Edits)+len(l.Turns))))
	})
	if changes != nil {
		batch.Data, err = history.Encode(changes)
	}
	return batch, err
}

// emptyBatch returns a batch that changes nothing.
func (s storable) emptyBatch() (Batch, error) {
	var status history.Change
	s.c.locked(func() { status = s.c.log.StatusChange() })
	data, err := history.Encode([]history.Change{status})
	return Batch{Data: data}, err
}

// bytes returns the size of the text in memory.
func (s storable) bytes() (n int) {
	s.c.locked(func() { n = s.c.log.Bytes })
	return n
}

func (s storable) outline() (o history.Outline) {
	s.c.locked(func() { o = s.c.log.Outline() })
	return o
}

func (s storable) dialogue() (d history.Dialogue) {
	s.c.locked(func() { d = s.c.log.Dialogue() })
	return d
}

func (s storable) hasErasures() (has bool) {
	s.c.locked(func() { has = len(s.c.log.Erasures) > 0 })
	return has
}

func (s storable) currentIDs(messages []message.ID) (current []message.ID, err error) {
	s.c.locked(func() { current, err = s.c.log.CurrentIDs(messages) })
	return current, err
}

// clear erases all but the system prompt, the settings and the labels.
func (s storable) clear() {
	s.c.CancelSummary()
	s.c.locked(func() {
		s.c.rewind(0, false)
		s.c.log.SetProposals(nil)
		s.c.log.SetErasures(nil)
		s.c.log.Erase(nil)
		s.c.log.NoteErasure()
	})
}
