package contextmgr

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/link"
)

// markRecallStep notes what part an entry that is about to be appended plays in a
// recall step. The lock must be held.
func (c *Conversation) markRecallStep(e *entry) {
	l := &c.log
	m := e.message()
	if tool, own := strings.CutPrefix(m.Key, link.OwnTool); own {
		m.Key = ""
		e.setMessage(m)
		e.setMarks(recallMarks{OwnTool: text(tool)})
	}
	e.index = len(l.entries)
	switch {
	case l.isOwnResult(e):
		e.Optional = true
	case e.msg.Role != RoleAssistant:
	case e.marks().OwnTool != "" && !slices.ContainsFunc(e.msg.Parts, func(p Part) bool { return p.Kind == PartToolCall && !e.callsOwnTool(p) }):
		e.Optional = true
	case e.marks().OwnTool != "" || e.index > 0 && l.leadsOn(l.entries[e.index-1]):
		e.setMarks(recallMarks{e.marks().OwnTool, contentDigest(c.aligner().strip(l.joinedReply(e, e.index)))})
	}
}

// staleRecalls returns blanks for the results of recall steps that quote text
// which the client has since changed.
func (s *historySync) staleRecalls(changed map[ID][]cut) (blanks []replacement) {
	for _, e := range s.c.log.entries {
		if s.c.log.isOwnResult(e) && quotesAny(e.message().Text(), changed) {
			changed[e.msg.ID] = nil // A later recall may have quoted this one.
			blanks = append(blanks, replacement{Message: blankEntry(e.message(), e.scale).stored()})
		}
	}
	return blanks
}

// correctSavings takes back what a fit has credited for a round after a recall, which
// the client would never have sent. Before is the turn that came before the fit.
func (s *historySync) correctSavings(before turn) {
	l, prices := &s.c.log, s.c.prices
	if t := l.lastTurn(); t != before && len(l.entries) >= 2 {
		output := l.entries[len(l.entries)-2].size
		l.addSavings(-t.Unmanaged-output, -prices.input(t.Unmanaged, before.Unmanaged)-prices.output(output))
	}
}
