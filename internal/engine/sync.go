package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// historySync makes a Conversation's log say what a caller's history says.
// A nil one has nothing to do.
type historySync struct {
	c *Conversation
	History
	counter *render.Counter

	// done says that the log agreed with the history at this revision.
	done            bool
	messageRevision int64

	verbatim int // as in that alignment
}

// stillAgrees reports whether the log still agrees, and then takes on the request's
// terms, which another may have replaced. The lock must be held.
func (s *historySync) stillAgrees() bool {
	if s == nil {
		return true
	}
	if s.done = s.done && s.c.log.MessageRevision == s.messageRevision; s.done {
		s.adoptTerms()
	}
	return s.done
}

// expire has the next run start again, as another history may have come between.
func (s *historySync) expire() {
	if s != nil {
		s.done = false
	}
}

// run does nothing if someone else changes the log first. It calls back, so no
// lock may be held.
func (s *historySync) run(ctx context.Context) (err error) {
	if s == nil || s.done {
		return nil
	}
	c := s.c
	system, body := align.SplitSystem(s.Messages)
	clean, steps := align.HistoryCleaner(&c.cfg, s.Messages, s.Parsed), s.Steps
	var a align.Alignment
	var departure align.Departure
	c.locked(func() {
		var g align.Aligner
		g, a, departure = c.align(&s.History, clean)
		s.messageRevision, s.verbatim = c.log.MessageRevision, a.Verbatim
		if a.Shared == len(body) {
			steps = g.FollowSteps(&a, steps)
		}
	})
	if s.Belongs != nil && !s.Belongs(departure) {
		return ErrElsewhere
	}

	raw := append(slices.Clip(body[a.Shared:]), steps...)
	cleaned := make([]message.Message, len(raw))
	for i, m := range raw {
		cleaned[i] = clean.Clean(m)
	}
	cleaned = c.admit(cleaned)

	var replies []rawReply
	c.locked(func() {
		if c.log.MessageRevision != s.messageRevision {
			return
		}
		revision, counter, before := c.log.Revision, c.counter, c.log.Status
		change := func() (err error) {
			if a.Cleared || departure.Loses || a.Last != c.log.Tail() && a.Shared < len(body) {
				c.log.RewriteStore()
			}
			s.rewind(a.Last, departure.Closing, cleaned)
			s.forgetUnshared(a.Cleared, departure.OtherPrompt)
			s.adoptTerms()
			s.setSystem(system)
			s.replace(a.Replaced)
			c.pin(a.Pinned, true)
			replies = s.appendAll(&a, raw, cleaned, len(steps))
			s.keepCounts(counter, before)
			// Once callbacks have been told of all this, it cannot be taken back.
			if changed := c.log.Revision != revision || c.counter.Fingerprint != counter.Fingerprint; changed && !c.planner().CanSurelyFit() {
				_, err = c.plan(ctx, fitState{})
			}
			return err
		}
		c.attempt(func() bool {
			err = c.log.UnlessCancelled(ctx, change)
			return err == nil
		})
		if s.messageRevision, s.done = c.log.MessageRevision, err == nil; s.done {
			for _, m := range a.Renewed {
				c.log.Commit(history.Change{Renew: new(content.Detach(m))})
			}
		}
	})
	if err != nil {
		return err
	}
	for _, reply := range replies {
		c.readSuggestions(reply)
	}
	return nil
}

// handOver returns the view as the caller may have it. The transport changes no part
// in place, so it needs no copy, and it is told which texts it has already, which
// spares it two passes over the history. The lock must be held.
func (s *historySync) handOver(view render.View) render.View {
	if s == nil || !s.Parsed {
		view.Messages = content.CloneAll(view.Messages)
		return view
	}
	view.MessageRevision = s.messageRevision
	if s.Share == nil || view.Untouched || s.c.log.MessageRevision != s.messageRevision { // Messages that expire move the others.
		return view
	}
	system, _ := align.SplitSystem(s.Messages)
	for _, e := range s.c.log.Layout.Visible {
		if e.Index >= s.verbatim {
			break
		}
		if e.Rewording != nil {
			continue
		}
		shown := e.Msg.Parts
		if e.Tagged != nil && e.Tagged.Parts != nil {
			shown = e.Tagged.Parts
		}
		for i := range shown {
			text := shown[i].Text
			s.Share(len(system)+e.Index, e.Msg.Native, shown[i].Source, text[len(text)-len(e.Msg.Parts[i].Text):])
		}
	}
	return view
}

func (s *historySync) adoptTerms() {
	c := s.c
	if s.counter.Fingerprint == c.counter.Fingerprint {
		s.counter.Notes = c.counter.Notes
	}
	c.counter, c.prices = s.counter, cmp.Or(s.Prices, c.cfg.Prices)
	s.adoptDeferral()
	c.changeTerms(func(status *history.Status) {
		// A limit follows the request's model and its room for output, and the prompt must not.
		if status.StatedLimit = cmp.Or(status.StatedLimit, status.Limit); status.StatedLimit == s.Limit || len(c.log.Turns) == 0 {
			status.StatedLimit = 0
		}
		status.ToolTokens, status.Limit, status.Plain = s.ToolTokens, s.Limit, s.Plain
		status.Tools = s.Tools
		status.OwnToolTokens, status.Start = s.OwnToolTokens, s.start()
	})
}

// start keeps a conversation as it began, once a model has answered a view of it.
func (s *historySync) start() history.Start {
	l := &s.c.log
	answered := slices.ContainsFunc(l.Entries, func(e *history.Entry) bool { return e.Msg.Role == message.RoleAssistant })
	if !answered && len(l.Erasures) == 0 || l.Status.Start == history.Lazy && s.Start != history.Lazy {
		return s.Start
	}
	return l.Status.Start
}

// keepCounts lets a request that is sent again, to another model, keep the counts that
// its tags had, so long as it fits by that model's count too. A provider may credit
// such a retry only if its body is the same.
func (s *historySync) keepCounts(counter *render.Counter, before history.Status) {
	c := s.c
	same := counter.Fingerprint == c.counter.Fingerprint && before.ToolTokens == s.ToolTokens
	if same || !s.Parsed || c.log.HasUnsent() || c.log.Status.PrefixChanged || counter.Fingerprint != before.Fingerprint {
		return
	}
	if p := c.planner(); p.HasTags() && !p.IsOver(p.Size()) {
		s.counter, s.ToolTokens = counter, before.ToolTokens
		s.adoptTerms()
	}
}

// forgetUnshared takes out what a model wrote from text that an unnamed history lacks. A
// note on a prune comes from the whole view, and a summary from its messages alone.
func (s *historySync) forgetUnshared(cleared, otherPrompt bool) {
	l := &s.c.log
	switch cleared = cleared && s.Unnamed; {
	case cleared && !l.Status.ClearsOutput:
		s.c.job.outdate()
		l.Forget(history.SummariesToo)
		l.Update(func(s *history.Status) { s.ClearsOutput = true })
	case cleared || otherPrompt:
		l.Forget(history.PruneNotes)
	}
}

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

// replace gives known messages their new form, and stubs to match.
func (s *historySync) replace(messages []message.Message) {
	c, reworded := s.c, false
	var replacements []history.Replacement
	changed := map[message.ID][]history.Cut{}
	for _, m := range messages {
		old := history.Find(c.log.Entries, m.ID)
		e := history.NewEntry(content.Detach(m), history.Scale{})
		e.Size = c.counter.Entry(e)
		r := history.Replacement{Message: e.Stored()}
		if !content.SameButForCallIDs(m, old.Message()) {
			r.Stubs, reworded = c.planner().OutputCuts(e, nil, nil), reworded || m.ID <= c.log.LastTurn().After
			changed[m.ID] = nil
		}
		replacements = append(replacements, r)
	}
	if reworded {
		replacements = append(replacements, s.staleRecalls(changed)...)
	}
	if replacements != nil {
		c.log.Commit(history.Change{Replace: replacements})
	}
	if reworded {
		c.log.PrefixChanged()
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
				c.log.Commit(history.Change{Renew: new(content.Detach(m))})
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

// appendAll adds the new messages and returns the replies to ask the Pruner about.
// So many of the last are recall steps.
func (s *historySync) appendAll(a *align.Alignment, raw, cleaned []message.Message, steps int) (replies []rawReply) {
	c, scale, lastReply := s.c, s.c.renderer().ScaleForNew(), -1
	if len(cleaned) > 0 {
		c.log.SetErasures(c.aligner().WithCallsPassed(a))
	}
	for i, m := range cleaned {
		if m.Role == message.RoleAssistant {
			lastReply = i
		}
	}
	for i, m := range cleaned {
		c.log.Checkpoint()
		if erased := c.aligner().ClaimAtEnd(a, m); erased >= 0 {
			s.keepErased(erased, m, i == len(cleaned)-1)
			continue
		}
		if m = c.aligner().WithoutStaleNotes(m); len(m.Parts) == 0 && len(cleaned[i].Parts) > 0 {
			continue
		}
		reply := rawReply{msg: raw[i], after: c.log.Tail()}
		if !(align.Cleaner{Cfg: &c.cfg}).IsBare(raw[i], m) {
			e := history.NewEntry(m, scale)
			if i >= len(cleaned)-steps && m.Role == message.RoleAssistant {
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
