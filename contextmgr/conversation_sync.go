package contextmgr

import (
	"cmp"
	"context"
	"slices"

	"github.com/winnow/winnow/internal/link"
)

// historySync makes a Conversation's log say what a caller's history says.
// A nil one has nothing to do.
type historySync struct {
	c *Conversation
	History
	counter *counter
	link    *link.Link

	// done says that the log agreed with the history when it had this shape.
	done  bool
	shape int64

	verbatim int // as in that alignment
}

// stillAgrees reports whether the log still agrees, and then takes on the request's
// terms, which another may have replaced. The lock must be held.
func (s *historySync) stillAgrees() bool {
	if s == nil {
		return true
	}
	if s.done = s.done && s.c.log.shape == s.shape && !s.otherTools(); s.done {
		s.adoptTerms()
	}
	return s.done
}

func (s *historySync) otherTools() bool {
	known := s.c.log.status.Tools
	return known != 0 && s.link.Tools != 0 && known != digest(s.link.Tools)
}

// expire has the next run start again, as another history may have come between.
func (s *historySync) expire() {
	if s != nil {
		s.done = false
	}
}

func (s *historySync) unchanged() (unchanged bool) {
	s.c.locked(func() { unchanged = s.done && s.c.log.shape == s.shape && !s.otherTools() })
	return unchanged
}

// run does nothing if someone else changes the log first. It calls back, so no
// lock may be held.
func (s *historySync) run(ctx context.Context) (err error) {
	if s == nil || s.done {
		return nil
	}
	c := s.c
	system, body := splitSystem(s.Messages[:len(s.Messages)-s.link.Steps])
	steps := s.Messages[len(s.Messages)-s.link.Steps:]
	clean := historyCleaner(&c.cfg, s.Messages, s.link.Parsed)
	var a alignment
	var departure link.Departure
	c.locked(func() {
		g := c.aligner()
		g.parsed, g.own, g.unnamed = s.link.Parsed, clean.own, s.link.Unnamed
		g.otherPrompt = g.unnamed && (s.otherTools() || !g.hasPrompt(system))
		a, s.shape = g.align(body), c.log.shape
		departure, s.verbatim = g.departure(a, system, body), a.verbatim
		if a.shared == len(body) {
			steps = g.followSteps(&a, steps)
		}
	})
	if s.link.Belongs != nil && !s.link.Belongs(departure) {
		return link.ErrElsewhere
	}

	raw := append(slices.Clip(body[a.shared:]), steps...)
	cleaned := make([]Message, len(raw))
	for i, m := range raw {
		cleaned[i] = clean.clean(m)
	}
	cleaned = c.admit(cleaned)

	var replies []rawReply
	c.locked(func() {
		if c.log.shape != s.shape {
			return
		}
		revision, counter, before := c.log.revision, c.counter, c.log.status
		change := func() (err error) {
			if a.cleared || departure.Loses || a.last != c.log.tail() && a.shared < len(body) {
				c.log.rewriteStore()
			}
			displaced := s.rewind(a.last, departure.Closing)
			s.forgetUnshared(a.cleared, departure.OtherPrompt)
			s.adoptTerms()
			s.setSystem(system)
			s.replace(a.replaced)
			c.pin(a.pinned, true)
			replies = s.appendAll(&a, raw, cleaned, displaced)
			s.keepCounts(counter, before)
			// Once callbacks have been told of all this, it cannot be taken back.
			if changed := c.log.revision != revision || c.counter.probe != counter.probe; changed && !c.planner().canSurelyFit() {
				_, err = c.plan(ctx, fitState{})
			}
			return err
		}
		c.attempt(func() bool {
			err = c.log.unlessCancelled(ctx, change)
			return err == nil
		})
		if s.shape, s.done = c.log.shape, err == nil; s.done {
			for _, m := range a.renewed {
				c.log.commit(record{Renew: new(m.detach())})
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
func (s *historySync) handOver(ctx context.Context, view View) View {
	if s == nil || !s.link.Parsed {
		view.Messages = cloneAll(view.Messages)
		return view
	}
	r := s.c.renderer()
	s.link.Untouched, s.link.Offers = r.untouched(), r.ownToolTokens() > 0
	share := link.ShareOf(ctx)
	if share == nil || s.link.Untouched || s.c.log.shape != s.shape { // Messages that expire move the others.
		return view
	}
	system, _ := splitSystem(s.Messages)
	for _, e := range s.c.log.layout.visible {
		if e.index >= s.verbatim {
			break
		}
		if e.rewording != nil {
			continue
		}
		shown := e.msg.Parts
		if e.tagged != nil && e.tagged.parts != nil {
			shown = e.tagged.parts
		}
		for i := range shown {
			text := shown[i].Text
			share(len(system)+e.index, e.msg.Native, shown[i].Source, text[len(text)-len(e.msg.Parts[i].Text):])
		}
	}
	return view
}

func (s *historySync) adoptTerms() {
	c := s.c
	if s.counter.probe == c.counter.probe {
		s.counter.notes = c.counter.notes
	}
	c.counter, c.prices = s.counter, cmp.Or(s.Prices, c.cfg.Prices).withDefaults()
	stated := c.log.statedLimit(s.Limit)
	if stated == s.Limit {
		stated = 0
	}
	c.changeTerms(func(status *status) {
		status.ToolTokens, status.Limit, status.Plain, status.StatedLimit = s.ToolTokens, s.Limit, s.Plain, stated
		status.Tools = digest(s.link.Tools)
		status.OwnToolTokens, status.Start = s.link.OwnToolTokens, s.start()
	})
}

// start keeps a conversation as it began, once a model has answered a view of it.
func (s *historySync) start() link.Start {
	l := &s.c.log
	answered := slices.ContainsFunc(l.entries, func(e *entry) bool { return e.msg.Role == RoleAssistant })
	if !answered && len(l.erasures) == 0 || l.status.Start == link.Lazy && s.link.Start != link.Lazy {
		return s.link.Start
	}
	return l.status.Start
}

// keepCounts lets a request that is sent again, to another model, keep the counts
// that its tags had, so long as it fits by that model's count too.
func (s *historySync) keepCounts(counter *counter, before status) {
	c := s.c
	same := counter.probe == c.counter.probe && before.ToolTokens == s.ToolTokens
	if same || !s.link.Parsed || c.log.hasUnsent() || c.log.status.PrefixChanged || counter.probe != before.Probe {
		return
	}
	if p := c.planner(); p.hasTags() && !p.isOver(p.size()) {
		s.counter, s.ToolTokens = counter, before.ToolTokens
		s.adoptTerms()
	}
}

// forgetUnshared takes out what a model wrote from text that an unnamed history lacks. A
// note on a prune comes from the whole view, and a summary from its messages alone.
func (s *historySync) forgetUnshared(cleared, otherPrompt bool) {
	l := &s.c.log
	switch cleared = cleared && s.link.Unnamed; {
	case cleared && !l.status.ClearsOutput:
		s.c.job.outdate()
		l.forget(summariesToo)
		l.update(func(s *status) { s.ClearsOutput = true })
	case cleared || otherPrompt:
		l.forget(pruneNotes)
	}
}

// displacedReply is a reply that went with the closing message before it. If the
// history holds it further on, its suggestions stand, but not its words, which may repeat that message.
type displacedReply struct {
	msg       Message
	proposals []proposal
}

func (s *historySync) rewind(last ID, closing bool) (displaced displacedReply) {
	l := &s.c.log
	if reply := find(l.entries, l.status.Reply); closing && reply != nil {
		own := slices.DeleteFunc(slices.Clone(l.proposals), func(p proposal) bool { return p.Shelved || p.Reply != reply.msg.ID })
		displaced = displacedReply{reply.message(), withoutWords(filterSuggestions(own, func(s suggested) bool { return s.Message <= last }), 0)}
	}
	// The model never saw that reply's ID, and the reply never happened.
	unseen := l.onlyReplyAfter(last) && l.status.LastID == l.status.Reply
	if s.c.rewind(last, closing); unseen {
		l.update(func(s *status) { s.LastID-- })
	}
	if closing {
		l.update(func(s *status) { s.Redo = true })
	}
	return displaced
}

// replace gives known messages their new form, and stubs to match.
func (s *historySync) replace(messages []Message) {
	c, reworded := s.c, false
	var replacements []replacement
	changed := map[ID][]cut{}
	for _, m := range messages {
		old := find(c.log.entries, m.ID)
		e := newEntry(m.detach(), scale{})
		e.size = c.counter.entry(e)
		r := replacement{Message: e.stored()}
		if !sameButForCallIDs(m, old.message()) {
			r.Stubs, reworded = c.planner().outputCuts(e, nil, nil), reworded || m.ID <= c.log.lastTurn().After
			changed[m.ID] = nil
		}
		replacements = append(replacements, r)
	}
	if reworded {
		replacements = append(replacements, s.staleRecalls(changed)...)
	}
	if replacements != nil {
		c.log.commit(record{Replace: replacements})
	}
	if reworded {
		c.log.prefixChanged()
	}
}

// setSystem replaces the system prompt. Its messages keep their IDs by place.
func (s *historySync) setSystem(system []Message) {
	c, old, lastID := s.c, s.c.log.head, s.c.log.status.LastID
	var head []*entry
	for _, raw := range system {
		m, i := cleaner{cfg: &c.cfg, neverTagged: s.link.Parsed}.unmark(raw), len(head)
		if len(m.Parts) == 0 && len(raw.Parts) > 0 || c.aligner().skipsErased(&alignment{}, m) {
			continue
		}
		if i < len(old) {
			m.ID = old[i].msg.ID
		}
		if i < len(old) && sameContent(m, old[i].message()) {
			if head = append(head, old[i]); !m.Edited && m.Native != old[i].msg.Native {
				c.log.commit(record{Renew: new(m.detach())})
			}
			continue
		}
		e := newEntry(m.detach(), scale{})
		if head = append(head, e); i >= len(old) {
			lastID++
			e.msg.ID = lastID
			c.emit(Event{Kind: EventMessageAdded, Messages: []ID{lastID}, Tokens: c.counter.entry(e), Detail: string(m.Role)})
		}
	}
	if !slices.Equal(head, old) {
		c.log.commit(systemRecord(head))
		c.log.prefixChanged()
	}
}

// appendAll adds the new messages and returns the replies to ask the Pruner about.
func (s *historySync) appendAll(a *alignment, raw, cleaned []Message, displaced displacedReply) (replies []rawReply) {
	c, scale, lastReply := s.c, s.c.renderer().scaleForNew(), -1
	if len(cleaned) > 0 {
		c.log.setErasures(c.aligner().withCallsPassed(a))
	}
	for i, m := range cleaned {
		if m.Role == RoleAssistant {
			lastReply = i
		}
	}
	for i, m := range cleaned {
		c.log.checkpoint()
		if erased := c.aligner().claimAtEnd(a, m); erased >= 0 {
			s.keepErased(erased, m, i == len(cleaned)-1)
			continue
		}
		if m = c.aligner().withoutStaleNotes(m); len(m.Parts) == 0 && len(cleaned[i].Parts) > 0 {
			continue
		}
		reply := rawReply{msg: raw[i], after: c.log.tail()}
		shelved := c.log.takeShelved(m)
		if displaced.proposals != nil && m.Role == RoleAssistant {
			if sameReply(m, displaced.msg) {
				shelved = displaced.proposals
			}
			displaced.proposals = nil
		}
		if !(cleaner{cfg: &c.cfg}).isBare(raw[i], m) {
			reply.id = c.append(newEntry(m, scale))
		}
		for _, p := range shelved {
			p.Shelved, p.After, p.Reply = false, reply.after, c.log.tail()
			c.log.setProposals(append(slices.Clone(c.log.proposals), p))
		}
		// Of a backlog, only replies with markup are worth the Pruner's time.
		if m.Role == RoleAssistant && len(shelved) == 0 && (i == lastReply || !sameContent(m, raw[i])) {
			replies = append(replies, reply)
		}
	}
	// The Pruner is shown a copy of the view with each, so a huge backlog has only its newest read.
	const mostCopied = 1_000_000 // messages
	return replies[max(0, len(replies)-1-mostCopied/max(1, len(c.log.entries))):]
}

// keepErased passes over a message of the history that has been erased, and notes
// its place.
func (s *historySync) keepErased(index int, m Message, newest bool) {
	c := s.c
	erasures := slices.Clone(c.log.erasures)
	x := &erasures[index]
	x.After, x.Adrift, x.Calls = c.log.tail(), false, erasedCalls(m)
	if needsBlank(m, newest) && !c.log.answersErased(m) {
		x.Message = c.append(blankEntry(m.detach(), c.renderer().scaleForNew()))
	}
	c.log.setErasures(erasures)
}
