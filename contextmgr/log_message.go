package contextmgr

import "time"

// essentials are the fields of a Message that nearly every one has.
type essentials struct {
	ID     ID
	Role   Role
	Parts  []Part
	Native string
}

func (m *essentials) has(kind PartKind) bool { return hasPart(m.Parts, kind) }
func (m *essentials) instructs() bool        { return m.Role.instructs() }
func (m *essentials) answersCall() bool      { return m.Role == RoleTool || m.has(PartToolResult) }

// labels are the others. They are never changed in place.
type labels struct {
	speaker, key string
	time         time.Time
}

func newEntry(m Message, scale scale) *entry {
	e := &entry{scale: scale}
	e.setMessage(m)
	return e
}

func (e *entry) setMessage(m Message) {
	e.msg, e.labels, e.pinned, e.edited = essentials{m.ID, m.Role, m.Parts, m.Native}, nil, m.Pinned, m.Edited
	if m.Speaker != "" || m.Key != "" || !m.Time.IsZero() {
		e.labels = &labels{m.Speaker, m.Key, m.Time}
	}
}

// message returns the original, which shares its parts with the log.
func (e *entry) message() Message {
	m := Message{ID: e.msg.ID, Role: e.msg.Role, Parts: e.msg.Parts, Native: e.msg.Native, Pinned: e.pinned, Edited: e.edited}
	if l := e.labels; l != nil {
		m.Speaker, m.Key, m.Time = l.speaker, l.key, l.time
	}
	return m
}
