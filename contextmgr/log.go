package contextmgr

import (
	"errors"
	"fmt"
	"slices"
)

// keptTurns bounds the statistics of an endless conversation, and keptLedgers
// the ledgers that a rewind can go back to. Before those, one is written afresh.
const keptTurns, keptLedgers = 1000, 3

// snapshot is all that a Conversation knows at one moment. The other layers
// read it, and only the log writes it.
type snapshot struct {
	head      []*entry // the leading system messages
	entries   []*entry
	edits     []*edit
	ledgers   []ledgerNote
	proposals []proposal
	erasures  []erasure
	turns     []turn
	ready     *readySummary
	status    status

	// The rest is derived.
	layout   layout
	dropped  []*entry // hidden with no summary; may hold stale entries
	fullSize int      // of every entry, with no edit
	bytes    int      // of text held
	indexes  *indexes

	// cancelled is closed when the work in hand is no longer wanted.
	cancelled <-chan struct{}
}

// log is a snapshot that changes, and only by having records applied to it, so
// that replaying them gives the same log.
type log struct {
	snapshot
	journal journal

	// revision counts all changes, and shape those to the run of messages.
	revision, shape int64

	// The layout is mended once for a run of records, which keeps loading linear.
	showsHidden, lacksRestored bool

	backup *backup
}

func newLog() log { return log{snapshot: snapshot{indexes: &indexes{}}} }

// commit applies a record of our own making, which cannot be damaged.
func (l *log) commit(r record) {
	if r.Message == nil && r.Status == nil && r.Proposals == nil && r.System == nil {
		l.backup.deepen()
	}
	if err := l.apply(r); err != nil {
		panic("contextmgr: " + err.Error())
	}
	l.mendLayout()
	if r.Renew != nil {
		return
	}
	l.revision++
	if r.Message != nil || r.Rewind != nil || r.System != nil || r.Replace != nil || r.Expire != nil || r.Erase != nil {
		l.shape++
	}
	l.journal.note(r)
}

// load applies records that are stored already. After an error the log is unfit
// for use.
func (l *log) load(records []record) error {
	for i, r := range records {
		if err := l.apply(r); err != nil {
			return fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	l.mendLayout()
	l.revision++
	l.shape++
	return nil
}

// apply changes the log as r says. It fails only on a damaged record.
func (l *log) apply(r record) error {
	switch {
	case r.System != nil:
		return l.applySystem(*r.System)
	case r.Message != nil:
		return l.applyMessage(r.Message)
	case r.Replace != nil:
		return l.applyReplacements(r.Replace)
	case r.Erasures != nil:
		l.erasures = *r.Erasures
	case r.Edit != nil:
		return l.applyEdit(*r.Edit)
	case r.Ledger != nil:
		l.setLedgers(append(l.ledgers, *r.Ledger))
		l.status.LastEdit = l.tail()
	case r.Proposals != nil:
		l.proposals = *r.Proposals
	case r.Ready != nil:
		if l.ready = r.Ready; len(r.Ready.Messages) == 0 {
			l.ready = nil
		}
	case r.Pin != nil:
		e := l.lookup(r.Pin.Message)
		if e == nil {
			return fmt.Errorf("a pin names the unknown %v", r.Pin.Message)
		}
		e.pinned, e.unpinned, e.tagged = r.Pin.Pinned, !r.Pin.Pinned, nil
	case r.Rewind != nil:
		l.applyRewind(*r.Rewind)
	case r.Turn != nil:
		l.applyTurn(*r.Turn)
	case r.Status != nil:
		return l.applyStatus(*r.Status)
	case r.Renew != nil:
		l.applyRenewal(*r.Renew)
	case r.Expire != nil:
		l.applyExpiry(func(id ID) bool { return r.Expire[id] })
	case r.Forget != 0:
		l.applyForgetting(r.Forget)
	case r.Erase != nil:
		l.eraseWithCopies(r.Erase)
	default:
		return errors.New("empty record")
	}
	return nil
}

func (l *log) applySystem(messages []storedMessage) (err error) {
	l.head = make([]*entry, len(messages))
	for i := range messages {
		if l.head[i], err = messages[i].entry(); err != nil {
			return err
		}
	}
	l.status.LastID = max(l.status.LastID, l.highestID())
	return nil
}

func (l *log) applyMessage(m *storedMessage) error {
	e, err := m.entry()
	if err != nil {
		return err
	}
	if m.ID <= l.tail() {
		return fmt.Errorf("%v is out of order", m.ID)
	}
	l.addEntry(e)
	l.status.LastID, l.status.Reply = max(l.status.LastID, m.ID), 0
	return nil
}

func (l *log) addEntry(e *entry) {
	e.index = len(l.entries)
	l.entries = append(l.entries, e)
	l.layout.visible = append(l.layout.visible, e)
	l.fullSize += e.unmanagedSize() + e.erased().Size
	l.bytes += e.bytes()
}

func (l *log) applyRenewal(m Message) {
	e := l.lookup(m.ID)
	m = m.labelledAs(e.message())
	m.Pinned = e.pinned
	m.shareText()
	if m.ID > l.lastTurn().After {
		e.forget()
	}
	l.bytes -= e.bytes()
	e.setMessage(m)
	e.tagged = nil
	l.bytes += e.bytes()
}

func (l *log) applyTurn(t turn) {
	if len(l.turns) > 0 && l.lastTurn().After == t.After {
		l.turns = l.turns[:len(l.turns)-1]
	}
	l.turns = append(l.turns[max(0, len(l.turns)-keptTurns+1):], t)
	l.status.Reply, l.status.Redo = 0, false
}

func (l *log) setLedgers(ledgers []ledgerNote) {
	l.ledgers = slices.Clone(ledgers[max(0, len(ledgers)-keptLedgers):])
	l.layout.ledger = ledgerNote{}
	if len(ledgers) > 0 {
		l.layout.ledger = ledgers[len(ledgers)-1]
	}
}

// discardLedgers has the next Fit write the ledger afresh, in the same place.
func (l *log) discardLedgers() {
	l.ledgers, l.layout.ledger = nil, ledgerNote{Anchor: l.layout.ledger.Anchor}
	l.status.Redo = true
}

// tail returns the newest message after the system prompt, or zero.
func (s *snapshot) tail() ID {
	if len(s.entries) == 0 {
		return 0
	}
	return s.entries[len(s.entries)-1].msg.ID
}

func (s *snapshot) highestID() ID {
	id := s.tail()
	for _, e := range s.head {
		id = max(id, e.msg.ID)
	}
	return id
}

// hasUnsent reports whether there are messages that no view has held yet.
func (s *snapshot) hasUnsent() bool { return len(s.turns) == 0 || s.lastTurn().After != s.tail() }

func (s *snapshot) lastTurn() turn {
	if len(s.turns) == 0 {
		return turn{}
	}
	return s.turns[len(s.turns)-1]
}

// lookup finds a message of the system prompt too.
func (s *snapshot) lookup(id ID) *entry {
	if i := slices.IndexFunc(s.head, func(e *entry) bool { return e.msg.ID == id }); i >= 0 {
		return s.head[i]
	}
	return find(s.entries, id)
}

// resolve is lookup for an ID from the caller, which a message may have had before
// it made way for a reply.
func (s *snapshot) resolve(id ID) *entry {
	if e := s.lookup(id); e != nil {
		return e
	}
	return lastWhere(s.entries, func(e *entry) bool { return slices.Contains(e.formerIDs(), id) })
}
