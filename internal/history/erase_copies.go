package history

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// Outline is enough of a log to find, in its branches, the copies of its messages.
type Outline struct {
	marks []mark

	// openings may each be the first message, as that may have been erased. There
	// are none if it went for MaxHidden.
	openings []content.Digest
}

// mark identifies a message by its content, and by its neighbours' or its calls.
type mark struct {
	id                            message.ID
	content, before, after, calls content.Digest
}

func (s *Snapshot) Outline() (o Outline) {
	for _, e := range slices.Concat(s.Head, s.Entries) {
		if e.Blank {
			continue
		}
		m := mark{id: e.Msg.ID, content: content.DigestOf(e.Message())}
		if e.Msg.AnswersCall() {
			m.calls = content.Hash(content.CallIDs(e.Message(), message.PartToolResult)...)
		}
		if last := len(o.marks) - 1; last >= 0 {
			m.before, o.marks[last].after = o.marks[last].content, m.content
		}
		o.marks = append(o.marks, m)
	}
	if len(s.Entries) > 0 {
		if s.Entries[0].Expired().Count > 0 {
			return o
		}
		if !s.Entries[0].Blank {
			first := s.Entries[0].Message()
			o.openings = append(o.openings, content.DigestOf(first), content.DigestOf(content.WithoutTags(first)))
		}
	}
	for _, x := range s.Erasures {
		if x.After == 0 {
			o.openings = append(o.openings, x.Digest)
		}
	}
	return o
}

// MayOpenLike reports whether two logs may start with the same message.
func (o Outline) MayOpenLike(other Outline) bool {
	return o.openings == nil || other.openings == nil ||
		slices.ContainsFunc(o.openings, func(d content.Digest) bool { return slices.Contains(other.openings, d) })
}

// CopiesOf returns the IDs here of some of the source's messages. The same words
// alone do not make a copy: everyone says "yes".
func (o Outline) CopiesOf(source Outline, messages []message.ID) (copies []message.ID) {
	for _, m := range source.marks {
		if !slices.Contains(messages, m.id) {
			continue
		}
		// A client may have shortened a tool's output in one branch only.
		if slices.ContainsFunc(o.marks, func(c mark) bool {
			return c.id == m.id && (c.content == m.content || m.calls != 0 && c.calls == m.calls && c.before == m.before)
		}) {
			copies = append(copies, m.id)
			continue
		}
		for _, c := range o.marks {
			if c.content == m.content && (m.before != 0 && c.before == m.before || m.after != 0 && c.after == m.after) {
				copies = append(copies, c.id)
			}
		}
	}
	return copies
}
