package history

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
)

// Rewind removes the messages after last, and returns them.
func (l *Log) Rewind(last message.ID) []message.ID {
	if last >= l.Tail() {
		return nil
	}
	removed, spare := IDsOf(After(l.Entries, last)), l.spareSummary(last)
	l.Commit(Change{Rewind: &last})
	if spare != nil {
		spare.Base = l.SummaryNumber()
		l.SetReady(spare)
	}
	return removed
}

// OnlyReplyAfter reports whether all that follows last is a reply that no view
// has held.
func (s *Snapshot) OnlyReplyAfter(last message.ID) bool {
	return len(After(s.Entries, last)) == 1 && s.Status.Reply == s.Tail()
}

// SpokenBetween reports whether the user wrote a message after last, and no later than
// until. A summariser is shown the user's messages even if it does not cover them.
func (s *Snapshot) SpokenBetween(last, until message.ID) bool {
	return slices.ContainsFunc(After(s.Entries, last), func(e *Entry) bool { return e.Msg.ID <= until && e.Spoken() })
}

// spareSummary returns the newest summary that a rewind to last will undo
// although it has read only messages that stay, so that it need not be paid for
// again.
func (l *Log) spareSummary(last message.ID) *ReadySummary {
	var spare ReadySummary
	for _, ed := range l.Edits {
		if ed.Needs <= last || ed.Kind != EditSummary || ed.Undone || len(ed.Messages) == 0 {
			continue
		}
		if slices.Max(ed.Messages) > last || l.SpokenBetween(last, ed.After) {
			break
		}
		spare.Text, spare.Messages = string(ed.Text), append(spare.Messages, ed.Messages...)
	}
	if spare.Text == "" {
		return nil
	}
	return &spare
}

// forgetReady discards a waiting summary of messages that are gone.
func (l *Log) forgetReady(gone func(message.ID) bool) {
	if l.Ready != nil && slices.ContainsFunc(l.Ready.Messages, gone) {
		l.Ready = nil
	}
}

func (l *Log) forgetTurnsAfter(last message.ID) {
	for len(l.Turns) > 0 && l.LastTurn().After > last {
		l.Turns = l.Turns[:len(l.Turns)-1]
	}
}

func (l *Log) applyRewind(last message.ID) {
	edits, record := len(l.Edits), l.Layout.Record
	gone := func(id message.ID) bool { return id > last }
	keep, _ := Position(l.Entries, last+1)
	for _, e := range l.Entries[keep:] {
		l.FullSize -= e.unmanagedSize() + e.Expired().Size
		l.Bytes -= e.bytes()
	}
	l.Entries = slices.Delete(l.Entries, keep, len(l.Entries))
	shown, _ := Position(l.Layout.Visible, last+1)
	l.Layout.Visible = slices.Delete(l.Layout.Visible, shown, len(l.Layout.Visible))
	l.indexes.keepFirst(keep)
	l.forgetReady(gone)
	l.forgetTurnsAfter(last)
	l.Erasures = slices.Clone(l.Erasures)
	for i, x := range l.Erasures {
		l.Erasures[i].Adrift = x.Adrift || gone(x.After)
	}
	l.setRecords(slices.DeleteFunc(slices.Clone(l.Records), func(n Record) bool { return gone(n.Needs) }))

	var reopened []Proposal
	if slices.ContainsFunc(l.Edits, func(ed *Edit) bool { return gone(ed.After) }) {
		l.reviseEdits(func(ed *Edit) *Edit {
			switch {
			case !gone(ed.After):
				return ed
			case !gone(ed.Needs):
				ed = ed.Without(gone)
				ed.After = last
				return ed
			case !ed.Undone:
				reopened = append(reopened, ed.From...)
			}
			return nil
		})
	}
	l.Proposals = slices.DeleteFunc(slices.Concat(reopened, l.Proposals), func(p Proposal) bool { return gone(p.Reply) })
	l.Status.Reply, l.Status.LastEdit = 0, min(l.Status.LastEdit, last)
	if len(l.Edits) < edits || l.Layout.Record != record {
		l.Status.Redo, l.Status.LastEdit = true, last
	}
}

// RewindPoint turns an ID from the caller into one for [Log.Rewind].
func (s *Snapshot) RewindPoint(last message.ID) (message.ID, error) {
	switch e := s.Resolve(last); {
	case e != nil && !slices.Contains(s.Head, e):
		return e.Msg.ID, nil
	case last == 0 || e != nil:
		return 0, nil
	}
	return 0, UnknownMessage(last)
}
