package contextmgr

import "slices"

// placeOfReply returns the message that a reply follows, given the newest that its
// view held, or zero for the newest of all. System messages go with what they follow.
func (s *snapshot) placeOfReply(answered ID) ID {
	if answered == 0 {
		return s.tail()
	}
	if e := s.resolve(answered); e != nil {
		answered = e.msg.ID
	}
	next, _ := search(s.entries, answered+1)
	for next < len(s.entries) && s.entries[next].msg.instructs() {
		next++
	}
	if next == 0 {
		return 0
	}
	return s.entries[next-1].msg.ID
}

// hasPlaceAfter reports whether the log holds the message, or has erased it from among
// others. Its content is zero if not known.
func (s *snapshot) hasPlaceAfter(id ID, content digest) bool {
	if e := s.resolve(id); e != nil && (content == 0 || contentDigest(e.message()) == content) {
		return true
	}
	return s.mayPrecedeErasure(id) && s.placeOfReply(id) != 0
}

// placeFor returns the message that m follows. That is the newest, unless m answers
// a reply that messages have made way for.
func (s *snapshot) placeFor(m Message) ID {
	if !m.answersCall() || len(s.entries) == 0 || s.entries[len(s.entries)-1].msg.answersCall() {
		return s.tail()
	}
	ids := m.callIDs(PartToolResult)
	caller := lastWhere(s.entries, func(e *entry) bool {
		return slices.ContainsFunc(e.msg.Parts, func(p Part) bool { return p.Kind == PartToolCall && !p.Open && slices.Contains(ids, p.CallID) })
	})
	if caller == nil {
		return s.tail()
	}
	last := caller.index
	for last+1 < len(s.entries) && s.entries[last+1].msg.answersCall() {
		last++
	}
	if last+1 == len(s.entries) || len(s.entries[last+1].formerIDs()) == 0 {
		return s.tail()
	}
	return s.entries[last].msg.ID
}

// lift takes the messages after last out of the log, for putBack.
func (l *log) lift(last ID) []storedMessage {
	if last >= l.tail() {
		return nil
	}
	first, _ := search(l.entries, last+1)
	var lifted []storedMessage
	for _, e := range l.entries[first:] {
		lifted = append(lifted, e.stored())
	}
	if l.lastTurn().After > last {
		defer l.prefixChanged()
	}
	l.rewind(last)
	return lifted
}

// putBack appends lifted messages under new IDs.
func (l *log) putBack(lifted []storedMessage) {
	for _, m := range lifted {
		m.ID, m.Formerly = l.status.LastID+1, append(slices.Clone(m.Formerly), m.ID)
		l.commit(record{Message: &m})
	}
}
