package history

import (
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
)

// Rewind removes the messages after last, and returns them.
func (l *Log) Rewind(last message.ID) []message.ID {
	if last >= l.Tail() {
		return nil
	}
	first, _ := Position(l.Entries, last+1)
	removed, spare := IDsOf(l.Entries[first:]), l.spareSummary(last, l.FirstSpokenAfter(last))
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
	kept, _ := Position(s.Entries, last+1)
	return kept == len(s.Entries)-1 && s.Status.Reply == s.Tail()
}

// FirstSpokenAfter returns the user's first message after last, or zero. A
// summariser is shown the user's messages even if it does not cover them.
func (s *Snapshot) FirstSpokenAfter(last message.ID) message.ID {
	first, _ := Position(s.Entries, last+1)
	if i := slices.IndexFunc(s.Entries[first:], (*Entry).Spoken); i >= 0 {
		return s.Entries[first+i].Msg.ID
	}
	return 0
}

// spareSummary returns the newest summary that a rewind to last will undo
// although it has read only messages that stay, so that it need not be paid for
// again.
func (l *Log) spareSummary(last, spoken message.ID) *ReadySummary {
	var spare ReadySummary
	for _, ed := range l.Edits {
		if ed.Needs <= last || ed.Kind != EditSummary || ed.Undone || len(ed.Messages) == 0 {
			continue
		}
		if slices.Max(ed.Messages) > last || spoken != 0 && spoken <= ed.After {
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
	l.Erasures = adriftAfter(l.Erasures, last)
	l.setRecords(slices.DeleteFunc(slices.Clone(l.Records), func(n Record) bool { return gone(n.Needs) }))

	proposals := l.Proposals
	if slices.ContainsFunc(l.Edits, func(ed *Edit) bool { return gone(ed.After) }) {
		var kept []*Edit
		var reopened []Proposal
		for _, ed := range l.Edits {
			switch {
			case !gone(ed.After):
				kept = append(kept, ed)
			case !gone(ed.Needs):
				ed = ed.Without(gone)
				ed.After = last
				kept = append(kept, ed)
			case !ed.Undone:
				reopened = append(reopened, ed.From...)
			}
		}
		l.Edits, proposals = kept, append(reopened, proposals...)
		l.replayEdits()
	}
	l.Proposals = slices.DeleteFunc(slices.Clone(proposals), func(p Proposal) bool { return gone(p.Reply) })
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

func UnknownMessage(id message.ID) error { return fmt.Errorf("contextmgr: %v: %w", id, ErrNotFound) }
