package history

import (
	"errors"
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// keptTurns bounds the statistics of an endless conversation, and keptRecords
// the records that a rewind can go back to. Before those, one is written afresh.
const keptTurns, keptRecords = 1000, 3

// Snapshot is all that a Conversation knows at one moment. The other layers
// read it, and only the log writes it.
type Snapshot struct {
	Head      []*Entry // the leading system messages
	Entries   []*Entry
	Edits     []*Edit
	Records   []Record
	Proposals []Proposal
	Erasures  []Erasure
	Turns     []Turn
	Ready     *ReadySummary
	Status    Status

	// The rest is derived.
	Layout   Layout
	FullSize int // of every entry, with no edit
	Bytes    int // of text held
	indexes  *indexes

	// cancelled is closed when the work in hand is no longer wanted.
	cancelled <-chan struct{}
}

// Log is a snapshot that changes by having changes applied to it, so that replaying
// them gives the same log. Only a purge and a renewal are no [Change].
type Log struct {
	Snapshot
	Journal journal

	// Revision counts all changes, and MessageRevision those to the run of messages.
	Revision, MessageRevision int64

	// The layout is mended once for a run of changes, which keeps loading linear.
	showsHidden, lacksRestored bool

	backup *backup
}

func NewLog() Log { return Log{Snapshot: Snapshot{indexes: &indexes{}}} }

// Commit applies a change of our own making, which cannot be damaged.
func (l *Log) Commit(c Change) {
	if c.Message == nil && c.Status == nil && c.Proposals == nil && c.System == nil && c.Turn == nil {
		l.backup.deepen()
	}
	otherTools := c.Status != nil && c.Status.Tools != l.Status.Tools
	if err := l.apply(c); err != nil {
		panic("contextmgr: " + err.Error())
	}
	l.mendLayout()
	l.Revision++
	if c.Message != nil || c.Rewind != nil || c.System != nil || c.Replace != nil || otherTools {
		l.MessageRevision++
	}
	l.Journal.note(c)
}

// Load applies changes that are stored already. After an error the log is unfit
// for use.
func (l *Log) Load(changes []Change) error {
	for i, c := range changes {
		if err := l.apply(c); err != nil {
			return fmt.Errorf("change %d: %w", i+1, err)
		}
	}
	l.mendLayout()
	l.Revision++
	l.MessageRevision++
	return nil
}

// apply changes the log as c says. It fails only on a damaged change.
func (l *Log) apply(c Change) error {
	switch {
	case c.System != nil:
		return l.applySystem(*c.System)
	case c.Message != nil:
		return l.applyMessage(c.Message)
	case c.Replace != nil:
		return l.applyReplacements(c.Replace)
	case c.Erasures != nil:
		l.Erasures = *c.Erasures
	case c.Edit != nil:
		return l.applyEdit(*c.Edit)
	case c.Record != nil:
		l.setRecords(append(l.Records, *c.Record))
		l.Status.LastEdit = l.Tail()
	case c.Proposals != nil:
		l.Proposals = slices.DeleteFunc(slices.Clone(*c.Proposals), func(p Proposal) bool { return p.Shelved })
	case c.Ready != nil:
		if l.Ready = c.Ready; len(c.Ready.Messages) == 0 {
			l.Ready = nil
		}
	case c.Pin != nil:
		e := l.Lookup(c.Pin.Message)
		if e == nil {
			return fmt.Errorf("a pin names the unknown %v", c.Pin.Message)
		}
		e.Pinned, e.Unpinned, e.Tagged = c.Pin.Pinned, !c.Pin.Pinned, nil
	case c.Rewind != nil:
		l.applyRewind(*c.Rewind)
	case c.Turn != nil:
		l.applyTurn(*c.Turn)
	case c.Status != nil:
		return l.applyStatus(*c.Status)
	default:
		return errors.New("it is empty")
	}
	return nil
}

func (l *Log) applySystem(messages []storedMessage) (err error) {
	l.Head = make([]*Entry, len(messages))
	for i := range messages {
		if l.Head[i], err = messages[i].entry(); err != nil {
			return err
		}
	}
	l.Status.LastID = max(l.Status.LastID, l.HighestID())
	return nil
}

func (l *Log) applyMessage(m *storedMessage) error {
	e, err := m.entry()
	if err != nil {
		return err
	}
	if m.ID <= l.Tail() {
		return fmt.Errorf("%v is out of order", m.ID)
	}
	l.addEntry(e)
	l.Status.LastID, l.Status.Reply = max(l.Status.LastID, m.ID), 0
	return nil
}

func (l *Log) addEntry(e *Entry) {
	e.Index = len(l.Entries)
	l.Entries = append(l.Entries, e)
	l.Layout.Visible = append(l.Layout.Visible, e)
	l.FullSize += e.unmanagedSize() + e.Expired().Size
	l.Bytes += e.bytes()
}

// Renew gives a known message a new encoding, such as with a cache marker. That is not
// stored, since every history brings it again.
func (l *Log) Renew(m message.Message) {
	l.backup.deepen()
	e := l.Lookup(m.ID)
	m = content.LabelledAs(m, e.Message())
	m.Pinned = e.Pinned
	content.ShareText(&m)
	if m.ID > l.LastTurn().After {
		e.forget()
	}
	l.Bytes -= e.bytes()
	e.setMessage(m)
	e.Tagged = nil
	l.Bytes += e.bytes()
}

func (l *Log) applyTurn(t Turn) {
	if len(l.Turns) > 0 && l.LastTurn().After == t.After {
		l.Turns = slices.Clip(l.Turns[:len(l.Turns)-1]) // A backup may share it.
	}
	l.Turns = append(l.Turns[max(0, len(l.Turns)-keptTurns+1):], t)
	l.Status.Reply, l.Status.Redo = 0, false
}

func (l *Log) setRecords(records []Record) {
	l.Records = slices.Clone(records[max(0, len(records)-keptRecords):])
	l.Layout.Record = lastOrZero(records)
}

// discardRecords has the next Fit write the record afresh, in the same place.
func (l *Log) discardRecords() {
	l.Records, l.Layout.Record = nil, Record{Anchor: l.Layout.Record.Anchor}
	l.Status.Redo = true
}

// Tail returns the newest message after the system prompt, or zero.
func (s *Snapshot) Tail() message.ID {
	if len(s.Entries) == 0 {
		return 0
	}
	return s.Entries[len(s.Entries)-1].Msg.ID
}

func (s *Snapshot) HighestID() message.ID {
	id := s.Tail()
	for _, e := range s.Head {
		id = max(id, e.Msg.ID)
	}
	return id
}

// HasUnsent reports whether there are messages that no view has held yet.
func (s *Snapshot) HasUnsent() bool { return len(s.Turns) == 0 || s.LastTurn().After != s.Tail() }

func (s *Snapshot) LastTurn() Turn { return lastOrZero(s.Turns) }

func lastOrZero[T any](items []T) (last T) {
	if len(items) > 0 {
		last = items[len(items)-1]
	}
	return last
}
