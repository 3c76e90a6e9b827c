package history

import (
	"time"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// essentials are the fields of a Message that nearly every one has.
type essentials struct {
	ID     message.ID
	Role   message.Role
	Parts  []message.Part
	Native string
}

func (m *essentials) Has(kind message.PartKind) bool { return content.HasPart(m.Parts, kind) }

func (m *essentials) Instructs() bool { return content.Instructing(m.Role) }

func (m *essentials) AnswersCall() bool {
	return m.Role == message.RoleTool || m.Has(message.PartToolResult)
}

// labels are the others. They are never changed in place.
type labels struct {
	speaker, key string
	time         time.Time
}

func NewEntry(m message.Message, scale Scale) *Entry {
	e := &Entry{Scale: scale}
	e.setMessage(m)
	return e
}

func (e *Entry) setMessage(m message.Message) {
	e.Msg, e.labels, e.Pinned, e.Edited = essentials{m.ID, m.Role, m.Parts, m.Native}, nil, m.Pinned, m.Edited
	if m.Speaker != "" || m.Key != "" || !m.Time.IsZero() {
		e.labels = &labels{m.Speaker, m.Key, m.Time}
	}
}

// Message returns the original, which shares its parts with the log.
func (e *Entry) Message() message.Message {
	m := message.Message{ID: e.Msg.ID, Role: e.Msg.Role, Parts: e.Msg.Parts, Native: e.Msg.Native, Pinned: e.Pinned, Edited: e.Edited}
	if l := e.labels; l != nil {
		m.Speaker, m.Key, m.Time = l.speaker, l.key, l.time
	}
	return m
}
