package contextmgr

import "slices"

// outline is enough of a log to find, in its branches, the copies of its messages.
type outline struct {
	marks []mark

	// openings may each be the first message, as that may have been erased. There
	// are none if it went for MaxHidden.
	openings []digest
}

// mark identifies a message by its content, and by its neighbours' or its calls.
type mark struct {
	id                            ID
	content, before, after, calls digest
}

func (s *snapshot) outline() (o outline) {
	for _, e := range slices.Concat(s.head, s.entries) {
		if e.Blank {
			continue
		}
		m := mark{id: e.msg.ID, content: contentDigest(e.message())}
		if e.msg.answersCall() {
			m.calls = hashOf(e.message().callIDs(PartToolResult)...)
		}
		if last := len(o.marks) - 1; last >= 0 {
			m.before, o.marks[last].after = o.marks[last].content, m.content
		}
		o.marks = append(o.marks, m)
	}
	if len(s.entries) > 0 {
		if s.entries[0].expired().Count > 0 {
			return o
		}
		if !s.entries[0].Blank {
			first := s.entries[0].message()
			o.openings = append(o.openings, contentDigest(first), contentDigest(withoutTags(first)))
		}
	}
	for _, x := range s.erasures {
		if x.After == 0 {
			o.openings = append(o.openings, x.Digest)
		}
	}
	return o
}

func (o outline) mayOpenLike(other outline) bool {
	return o.openings == nil || other.openings == nil ||
		slices.ContainsFunc(o.openings, func(d digest) bool { return slices.Contains(other.openings, d) })
}

// copiesOf returns the IDs here of some of the source's messages. The same words
// alone do not make a copy: everyone says "yes".
func (o outline) copiesOf(source outline, messages []ID) (copies []ID) {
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
