package contextmgr

// storable is a Conversation as Channels sees it: something to load and to store.
type storable struct{ c *Conversation }

// newStorable returns an empty Conversation for a channel, which keeps a journal if
// there is a Store.
func newStorable(cfg Config, key string, journaled bool) (*Conversation, error) {
	c, err := New(cfg)
	if err != nil {
		return nil, err
	}
	if c.channel = key; journaled {
		c.log.startJournal(true)
	}
	return c, nil
}

// copyFrom gives a new Conversation the log of another.
func (s storable) copyFrom(source *Conversation) (err error) {
	source.locked(func() { err = s.c.log.load(source.log.records()) })
	return err
}

// replay applies a batch from the Store. After an error the Conversation is unfit
// for use.
func (s storable) replay(data []byte) (err error) {
	s.c.locked(func() {
		err = s.c.log.replay(data)
		s.c.log.startJournal(false)
	})
	return err
}

// ahead reports whether the log holds records that the Store does not, as when a
// background summary has finished.
func (s storable) ahead() (ahead bool) {
	s.c.locked(func() { ahead = len(s.c.log.journal.records) > 0 || s.c.log.journal.rewrite })
	return ahead
}

// unsaved returns what has changed since it was last called, or no data. That is
// the whole conversation if wasteful says so, given about how long that would be.
// Stored says that the Store holds some of it.
func (s storable) unsaved(stored bool, wasteful func(needed int) bool) (batch Batch, err error) {
	const recordOverhead = 150
	var records []record
	s.c.locked(func() {
		l := &s.c.log
		batch.Erases = l.journal.rewrite && (stored || len(l.erasures) > 0)
		records, batch.Snapshot = l.takeJournal(wasteful(l.bytes + recordOverhead*(len(l.entries)+len(l.edits)+len(l.turns))))
	})
	if records != nil {
		batch.Data, err = encode(records)
	}
	return batch, err
}

// emptyBatch returns a batch that changes nothing.
func (s storable) emptyBatch() (Batch, error) {
	var status record
	s.c.locked(func() { status = s.c.log.statusRecord() })
	data, err := encode([]record{status})
	return Batch{Data: data}, err
}

// bytes returns the size of the text in memory.
func (s storable) bytes() (n int) {
	s.c.locked(func() { n = s.c.log.bytes })
	return n
}

func (s storable) outline() (o outline) {
	s.c.locked(func() { o = s.c.log.outline() })
	return o
}

func (s storable) dialogue() (d dialogue) {
	s.c.locked(func() { d = s.c.log.dialogue() })
	return d
}

func (s storable) hasErasures() (has bool) {
	s.c.locked(func() { has = len(s.c.log.erasures) > 0 })
	return has
}

func (s storable) currentIDs(messages []ID) (current []ID, err error) {
	s.c.locked(func() { current, err = s.c.log.currentIDs(messages) })
	return current, err
}

// clear erases all but the system prompt, the settings and the labels.
func (s storable) clear() {
	s.c.CancelSummary()
	s.c.locked(func() {
		s.c.rewind(0, false)
		s.c.log.setProposals(nil)
		s.c.log.setErasures(nil)
		s.c.log.erase(nil)
		s.c.log.noteErasure()
	})
}
