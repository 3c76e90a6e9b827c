package engine

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// rewind takes the log back to last, for the fresh messages to follow. A reply may go only
// because the closing message before it does, and be among them. Its suggestions then
// stand, but not its words, which may repeat that message.
func (s *historySync) rewind(last message.ID, closing bool, fresh []message.Message) {
	l := &s.c.log
	var standing []history.Proposal
	if reply := history.Find(l.Entries, l.Status.Reply); closing && reply != nil && slices.ContainsFunc(fresh, func(m message.Message) bool {
		return m.Role == message.RoleAssistant && align.SameReply(m, reply.Message())
	}) {
		for _, p := range history.FilterSuggestions(l.Proposals, func(s history.Suggested) bool { return s.Message <= last }) {
			if p.Reply == reply.Msg.ID {
				standing = append(standing, history.Proposal{Reply: last, Suggestions: p.Suggestions})
			}
		}
	}
	// The model never saw that reply's ID, and the reply never happened.
	unseen := l.OnlyReplyAfter(last) && l.Status.LastID == l.Status.Reply
	if s.c.rewind(last, closing); unseen {
		l.Update(func(s *history.Status) { s.LastID-- })
	}
	if closing {
		l.Update(func(s *history.Status) { s.Redo = true })
		l.SetProposals(slices.Concat(l.Proposals, history.WithoutWords(standing, 0)))
	}
}

// forgetUnshared takes out what a model wrote from text that an unnamed history lacks. A
// note on a prune comes from the whole view, and a summary from its messages alone.
func (s *historySync) forgetUnshared(cleared, otherPrompt bool) {
	l := &s.c.log
	switch cleared = cleared && s.Unnamed; {
	case cleared && !l.Status.ClearsOutput:
		s.c.job.outdate()
		l.Forget(true)
		l.Update(func(s *history.Status) { s.ClearsOutput = true })
	case cleared || otherPrompt:
		l.Forget(false)
	}
}

// setSystem replaces the system prompt. Its messages keep their IDs by place.
func (s *historySync) setSystem(system []message.Message) {
	c, old, lastID := s.c, s.c.log.Head, s.c.log.Status.LastID
	var head []*history.Entry
	for _, raw := range system {
		m, i := align.Cleaner{Cfg: &c.cfg, NeverTagged: s.Parsed}.Unmark(raw), len(head)
		if len(m.Parts) == 0 && len(raw.Parts) > 0 || c.aligner().SkipsErased(&align.Alignment{}, m) {
			continue
		}
		if i < len(old) {
			m.ID = old[i].Msg.ID
		}
		if i < len(old) && content.Same(m, old[i].Message()) {
			if head = append(head, old[i]); !m.Edited && m.Native != old[i].Msg.Native {
				c.log.Renew(content.Detach(m))
			}
			continue
		}
		// A prompt may change with each request, so only a redaction is worth a whole write.
		if i < len(old) && align.IsMasked(m, old[i].Message()) {
			c.log.RewriteStore()
		}
		e := history.NewEntry(content.Detach(m), history.Scale{})
		if head = append(head, e); i >= len(old) {
			lastID++
			e.Msg.ID = lastID
			c.emit(config.Event{Kind: config.EventMessageAdded, Messages: []message.ID{lastID}, Tokens: c.counter.Entry(e), Detail: string(m.Role)})
		}
	}
	if !slices.Equal(head, old) {
		c.log.Commit(history.SystemChange(head))
		c.log.PrefixChanged()
	}
}

// replace gives known messages their new form, and stubs to match.
func (s *historySync) replace(messages []message.Message) {
	c, reworded := s.c, false
	var replacements []history.Replacement
	changed := map[message.ID]bool{}
	for _, m := range messages {
		old := history.Find(c.log.Entries, m.ID)
		e := history.NewEntry(content.Detach(m), history.Scale{})
		e.Size = c.counter.Entry(e)
		r := history.Replacement{Message: e.Stored()}
		if !content.SameButForCallIDs(m, old.Message()) {
			r.Stubs, reworded = c.planner().OutputCuts(e, nil, nil), reworded || m.ID <= c.log.LastTurn().After
			changed[m.ID] = true
		}
		replacements = append(replacements, r)
	}
	// A recall step that quotes the old text is blanked, and a later one may have quoted that.
	for i := 0; reworded && i < len(c.log.Entries); i++ {
		if e := c.log.Entries[i]; c.log.IsOwnResult(e) && history.QuotesAny(e.Message().Text(), changed) {
			changed[e.Msg.ID] = true
			replacements = append(replacements, history.Replacement{Message: history.BlankEntry(e.Message(), e.Scale).Stored()})
		}
	}
	if replacements != nil {
		c.log.Commit(history.Change{Replace: replacements})
	}
	if reworded {
		c.log.PrefixChanged()
	}
}

// appendAll adds the new messages and returns the replies to ask the Pruner about.
func (s *historySync) appendAll(d *difference) (replies []rawReply) {
	c, g, raw, cleaned := s.c, s.c.aligner(), d.raw, d.cleaned
	scale, lastReply := c.renderer().ScaleForNew(), -1
	if len(cleaned) > 0 {
		c.log.SetErasures(g.WithCallsPassed(&d.Alignment))
	}
	for i, m := range cleaned {
		if m.Role == message.RoleAssistant {
			lastReply = i
		}
	}
	for i, m := range cleaned {
		c.log.Checkpoint()
		if erased := g.ClaimAtEnd(&d.Alignment, m); erased >= 0 {
			s.keepErased(erased, m, i == len(cleaned)-1)
			continue
		}
		if m = g.WithoutStaleNotes(m); len(m.Parts) == 0 && len(cleaned[i].Parts) > 0 {
			continue
		}
		reply := rawReply{msg: raw[i], after: c.log.Tail()}
		if !g.IsBare(raw[i], m) {
			e := history.NewEntry(m, scale)
			if i >= len(cleaned)-d.steps && m.Role == message.RoleAssistant {
				e.SetMarks(history.RecallMarks{OwnTool: history.Text(s.OwnTool)})
			}
			reply.id = c.append(e)
		}
		// Of a backlog, only replies with markup are worth the Pruner's time.
		if m.Role == message.RoleAssistant && (i == lastReply || !content.Same(m, raw[i])) {
			replies = append(replies, reply)
		}
	}
	// The Pruner is shown a copy of the view with each, so a huge backlog has only its newest read.
	const mostCopied = 1_000_000 // messages
	return replies[max(0, len(replies)-1-mostCopied/max(1, len(c.log.Entries))):]
}

// keepErased passes over a message of the history that has been erased, and notes
// its place.
func (s *historySync) keepErased(index int, m message.Message, newest bool) {
	c := s.c
	erasures := slices.Clone(c.log.Erasures)
	x := &erasures[index]
	x.After, x.Adrift, x.Calls = c.log.Tail(), false, history.ErasedCalls(m)
	if history.NeedsBlank(m, newest) && !c.log.AnswersErased(m) {
		x.Message = c.append(history.BlankEntry(content.Detach(m), c.renderer().ScaleForNew()))
	}
	c.log.SetErasures(erasures)
}
