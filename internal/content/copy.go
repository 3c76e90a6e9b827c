package content

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
)

// Clone returns a copy that shares only immutable strings with m.
func Clone(m message.Message) message.Message { return CloneAll([]message.Message{m})[0] }

// CloneAll replaces each message with its clone. Their parts take one allocation.
func CloneAll(messages []message.Message) []message.Message {
	n := 0
	for i := range messages {
		n += len(messages[i].Parts)
	}
	parts := make([]message.Part, 0, n)
	for i := range messages {
		if m := &messages[i]; m.Parts != nil {
			parts = append(parts, m.Parts...)
			m.Parts = parts[len(parts)-len(m.Parts) : len(parts) : len(parts)]
		}
	}
	for i := range parts {
		if parts[i].Media != nil {
			parts[i].Media = new(*parts[i].Media)
		}
	}
	return messages
}

// Detach also copies the strings, which may be slices of a whole request body
// that the log must not keep alive.
func Detach(m message.Message) message.Message {
	m = Clone(m)
	// A text that does not stand in its Native was decoded from it, and so is a copy
	// already. One that does is about to share its bytes.
	longest := longestText(&m)
	if longest != nil && len(*longest) > len(m.Native) {
		longest = nil
	}
	m.Role, m.Native = knownRole(m.Role), strings.Clone(m.Native)
	m.Speaker, m.Key, m.Time = strings.Clone(m.Speaker), strings.Clone(m.Key), m.Time.Round(0)
	for i := range m.Parts {
		p := &m.Parts[i]
		if p.CallID, p.Name = strings.Clone(p.CallID), strings.Clone(p.Name); &p.Text != longest {
			p.Text = strings.Clone(p.Text)
		}
		if d := p.Media; d != nil {
			d.Type, d.Detail, d.Ref = strings.Clone(d.Type), strings.Clone(d.Detail), strings.Clone(d.Ref)
			d.Title = strings.Clone(d.Title)
		}
	}
	ShareText(&m)
	return m
}

// LabelledAs returns m with the speaker, time and key of known, where that has them.
func LabelledAs(m message.Message, known message.Message) message.Message {
	m.Speaker, m.Key = cmp.Or(known.Speaker, m.Speaker), cmp.Or(known.Key, m.Key)
	if !known.Time.IsZero() {
		m.Time = known.Time
	}
	return m
}

// ShareText makes the longest part's text a slice of Native, if it stands there
// word for word, so that it is held once.
func ShareText(m *message.Message) {
	longest := longestText(m)
	if longest == nil {
		return
	}
	if at := strings.Index(m.Native, *longest); at >= 0 {
		*longest = m.Native[at : at+len(*longest)]
	}
}

func longestText(m *message.Message) (longest *string) {
	for i := range m.Parts {
		if text := &m.Parts[i].Text; longest == nil || len(*text) > len(*longest) {
			longest = text
		}
	}
	return longest
}
