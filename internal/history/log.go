// Package history is the log of a conversation: its messages, the edits that hide them, its
// stored format, and erasure. It knows no budget and no policy.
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
	dropped  []*Entry // hidden with no summary; may hold stale entries
	FullSize int      // of every entry, with no edit
	Bytes    int      // of text held
	indexes  *indexes

	// cancelled is closed when the work in hand is no longer wanted.
	cancelled <-chan struct{}
}

// Log is a snapshot that changes, and only by having changes applied to it, so
// that replaying them gives the same log.
type Log struct {
	Snapshot
	Journal journal

	// Revision counts all changes, and shape those to the run of messages.
	Revision, MessageRevision int64

	// The layout is mended once for a run of changes, which keeps loading linear.
	showsHidden, lacksRestored bool

	backup *backup
}

func NewLog() Log { return Log{Snapshot: Snapshot{indexes: &indexes{}}} }

// Commit applies a change of our own making, which cannot be damaged.
func (l *Log) Commit(r Change) {
	if r.Message == nil && r.Status == nil && r.Proposals == nil && r.System == nil && r.Turn == nil {
		l.backup.deepen()
	}
	otherTools := r.Status != nil && r.Status.Tools != l.Status.Tools
	if err := l.apply(r); err != nil {
		panic("contextmgr: " + err.Error())
	}
	l.mendLayout()
	if r.Renew != nil {
		return
	}
	l.Revision++
	if r.Message != nil || r.Rewind != nil || r.System != nil || r.Replace != nil || r.Expire != nil || r.Erase != nil || otherTools {
		l.MessageRevision++
	}
	l.Journal.note(r)
}

// Load applies changes that are stored already. After an error the log is unfit
// for use.
func (l *Log) Load(changes []Change) error {
	for i, r := range changes {
		if err := l.apply(r); err != nil {
			return fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	l.mendLayout()
	l.Revision++
	l.MessageRevision++
	return nil
}

// apply changes the log as r says. It fails only on a damaged change.
func (l *Log) apply(r Change) error {
	switch {
	case r.System != nil:
		return l.applySystem(*r.System)
	case r.Message != nil:
		return l.applyMessage(r.Message)
	case r.Replace != nil:
		return l.applyReplacements(r.Replace)
	case r.Erasures != nil:
		l.Erasures = *r.Erasures
	case r.Edit != nil:
		return l.applyEdit(*r.Edit)
	case r.Record != nil:
		l.setRecords(append(l.Records, *r.Record))
		l.Status.LastEdit = l.Tail()
	case r.Proposals != nil:
		l.Proposals = *r.Proposals
	case r.Ready != nil:
		if l.Ready = r.Ready; len(r.Ready.Messages) == 0 {
			l.Ready = nil
		}
	case r.Pin != nil:
		e := l.Lookup(r.Pin.Message)
		if e == nil {
			return fmt.Errorf("a pin names the unknown %v", r.Pin.Message)
		}
		e.Pinned, e.Unpinned, e.Tagged = r.Pin.Pinned, !r.Pin.Pinned, nil
	case r.Rewind != nil:
		l.applyRewind(*r.Rewind)
	case r.Turn != nil:
		l.applyTurn(*r.Turn)
	case r.Status != nil:
		return l.applyStatus(*r.Status)
	case r.Renew != nil:
		l.applyRenewal(*r.Renew)
	case r.Expire != nil:
		l.applyExpiry(func(id message.ID) bool { return r.Expire[id] })
	case r.Forget != 0:
		l.applyForgetting(r.Forget)
	case r.Erase != nil:
		l.eraseWithCopies(r.Erase)
	default:
		return errors.New("empty record")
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
	l.FullSize += e.unmanagedSize() + e.Erased().Size
	l.Bytes += e.bytes()
}

func (l *Log) applyRenewal(m message.Message) {
	e := l.Lookup(m.ID)
	m = content.LabelledAs(m, e.Message())
	m.Pinned = e.Pinned
	content.ShareText(&m)
	if m.ID > l.LastTurn().After {
		e.forget()
	}
	l.Bytes -= e.bytes()
	e.SetMessage(m)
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
	l.Layout.Record = Record{}
	if len(records) > 0 {
		l.Layout.Record = records[len(records)-1]
	}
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

func (s *Snapshot) LastTurn() Turn {
	if len(s.Turns) == 0 {
		return Turn{}
	}
	return s.Turns[len(s.Turns)-1]
}

// Lookup finds a message of the system prompt too.
func (s *Snapshot) Lookup(id message.ID) *Entry {
	if i := slices.IndexFunc(s.Head, func(e *Entry) bool { return e.Msg.ID == id }); i >= 0 {
		return s.Head[i]
	}
	return Find(s.Entries, id)
}

// Resolve is lookup for an ID from the caller, which a message may have had before
// it made way for a reply.
func (s *Snapshot) Resolve(id message.ID) *Entry {
	if e := s.Lookup(id); e != nil {
		return e
	}
	return LastWhere(s.Entries, func(e *Entry) bool { return slices.Contains(e.formerIDs(), id) })
}

// ErrNotFound says that there is no such message, edit, suggestion or channel.
var ErrNotFound = errors.New("not found")
