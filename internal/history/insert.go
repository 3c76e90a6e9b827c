package history

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// PlaceOfReply returns the message that a reply follows, given the newest that its
// view held, or zero for the newest of all. System messages go with what they follow.
func (s *Snapshot) PlaceOfReply(answered message.ID) message.ID {
	if answered == 0 {
		return s.Tail()
	}
	if e := s.Resolve(answered); e != nil {
		answered = e.Msg.ID
	}
	next, _ := Position(s.Entries, answered+1)
	for next < len(s.Entries) && s.Entries[next].Msg.Instructs() {
		next++
	}
	if next == 0 {
		return 0
	}
	return s.Entries[next-1].Msg.ID
}

// HasPlaceAfter reports whether the log holds the message, or has erased it from among
// others. Its digest is zero if not known.
func (s *Snapshot) HasPlaceAfter(id message.ID, known content.Digest) bool {
	if e := s.Resolve(id); e != nil && (known == 0 || content.DigestOf(e.Message()) == known) {
		return true
	}
	return s.MayPrecedeErasure(id) && s.PlaceOfReply(id) != 0
}

// PlaceFor returns the message that m follows. That is the newest, unless m answers
// a reply that messages have made way for.
func (s *Snapshot) PlaceFor(m message.Message) message.ID {
	if !content.AnswersCall(m) || len(s.Entries) == 0 || s.Entries[len(s.Entries)-1].Msg.AnswersCall() {
		return s.Tail()
	}
	ids := content.CallIDs(m, message.PartToolResult)
	caller := LastWhere(s.Entries, func(e *Entry) bool {
		return slices.ContainsFunc(e.Msg.Parts, func(p message.Part) bool {
			return p.Kind == message.PartToolCall && !p.Open && slices.Contains(ids, p.CallID)
		})
	})
	if caller == nil {
		return s.Tail()
	}
	last := caller.Index
	for last+1 < len(s.Entries) && s.Entries[last+1].Msg.AnswersCall() {
		last++
	}
	if last+1 == len(s.Entries) || len(s.Entries[last+1].formerIDs()) == 0 {
		return s.Tail()
	}
	return s.Entries[last].Msg.ID
}

// InsertAfter has what add appends come directly after last. The messages that make way
// get new IDs.
func (l *Log) InsertAfter(last message.ID, add func()) {
	var later []storedMessage
	for _, e := range After(l.Entries, last) {
		later = append(later, e.Stored())
	}
	wereSent := l.LastTurn().After > last
	if l.Rewind(last) != nil && wereSent {
		l.PrefixChanged()
	}
	add()
	for _, m := range later {
		m.ID, m.Formerly = l.Status.LastID+1, append(slices.Clone(m.Formerly), m.ID)
		l.Commit(Change{Message: &m})
	}
}
