package engine

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// markRecallStep notes what part an entry that is about to be appended plays in a
// recall step. The lock must be held.
func (c *Conversation) markRecallStep(e *history.Entry) {
	l := &c.log
	e.Index = len(l.Entries)
	switch {
	case l.IsOwnResult(e):
		e.Optional = true
	case e.Msg.Role != message.RoleAssistant:
	case e.Marks().OwnTool != "" && !slices.ContainsFunc(e.Msg.Parts, func(p message.Part) bool { return p.Kind == message.PartToolCall && !e.CallsOwnTool(p) }):
		e.Optional = true
	case e.Marks().OwnTool != "" || e.Index > 0 && l.LeadsOn(l.Entries[e.Index-1]):
		e.SetMarks(history.RecallMarks{OwnTool: e.Marks().OwnTool, Copy: content.DigestOf(c.aligner().Strip(l.JoinedReply(e, e.Index)))})
	}
}

// staleRecalls returns blanks for the results of recall steps that quote text
// which the client has since changed.
func (s *historySync) staleRecalls(changed map[message.ID][]history.Cut) (blanks []history.Replacement) {
	for _, e := range s.c.log.Entries {
		if s.c.log.IsOwnResult(e) && history.QuotesAny(e.Message().Text(), changed) {
			changed[e.Msg.ID] = nil // A later recall may have quoted this one.
			blanks = append(blanks, history.Replacement{Message: history.BlankEntry(e.Message(), e.Scale).Stored()})
		}
	}
	return blanks
}
