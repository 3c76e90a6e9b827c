package contextmgr

import (
	"cmp"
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
}

// stillAgrees reports whether the log still agrees, and then takes on the request's
// terms, which another may have replaced. The lock must be held.
func (s *historySync) stillAgrees() bool {
	if s == nil {
		return true
	}
	if s.done = s.done && s.c.log.shape == s.shape; s.done {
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

func (s *historySync) unchanged() (unchanged bool) {
	s.c.locked(func() { unchanged = s.done && s.c.log.shape == s.shape })
	return unchanged
}

// run does nothing if someone else changes the log first. It calls back, so no
// lock may be held.
func (s *historySync) run() (err error) {
	if s == nil || s.done {
		return nil
	}
	c := s.c
	system, body := splitSystem(s.Messages)
	var a alignment
	var match Match
	c.locked(func() {
		g := c.aligner()
		g.parsed = s.link.Parsed
		a, s.shape = g.align(body), c.log.shape
		match = g.match(a, len(system))
	})
	if match.Beyond > 0 && !match.OnlyReply && s.link.Belongs != nil && !s.link.Belongs(match.Shared) {
		return link.ErrElsewhere
	}

	raw := body[a.shared:]
	cleaned := make([]Message, len(raw))
	for i, m := range raw {
		cleaned[i] = cleaner{&c.cfg}.clean(m)
	}
	cleaned = c.admit(cleaned)

	var replies []rawReply
	c.locked(func() {
		if c.log.shape != s.shape {
			return
		}
		revision, probe := c.log.revision, c.counter.probe
		c.attempt(func() bool {
			s.adoptTerms()
			s.rewind(a.last)
			s.setSystem(system)
			c.pin(a.pinned, true)
			replies = s.appendAll(raw, cleaned)
			// Once callbacks have been told of all this, it cannot be taken back.
			if changed := c.log.revision != revision || c.counter.probe != probe; changed && !c.planner().canSurelyFit() {
				_, err = c.plan(false, nil)
			}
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

func (s *historySync) adoptTerms() {
	c := s.c
	if s.counter.probe == c.counter.probe {
		s.counter.notes = c.counter.notes
	}
	c.counter, c.prices = s.counter, cmp.Or(s.Prices, c.cfg.Prices).withDefaults()
	c.changeTerms(func(status *status) { status.setRequest(s.History) })
}

func (s *historySync) rewind(last ID) {
	l := &s.c.log
	// The model never saw that reply's ID, and the reply never happened.
	unseen := l.onlyReplyAfter(last) && l.status.LastID == l.status.Reply
	if s.c.rewind(last); unseen {
		l.update(func(s *status) { s.LastID-- })
	}
}

// setSystem replaces the system prompt. Its messages keep their IDs by place.
func (s *historySync) setSystem(system []Message) {
	c, old, lastID := s.c, s.c.log.head, s.c.log.status.LastID
	var head []*entry
	for _, raw := range system {
		m, i := cleaner{&c.cfg}.unmark(raw), len(head)
		if len(m.Parts) == 0 && len(raw.Parts) > 0 {
			continue
		}
		if i < len(old) {
			m.ID = old[i].msg.ID
		}
		if i < len(old) && sameContent(m, old[i].msg) {
			if head = append(head, old[i]); !m.Edited && m.Native != old[i].msg.Native {
				c.log.commit(record{Renew: new(m.detach())})
			}
			continue
		}
		e := &entry{msg: m.detach()}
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
func (s *historySync) appendAll(raw, cleaned []Message) (replies []rawReply) {
	c, scale, lastReply := s.c, s.c.renderer().scale, -1
	for i, m := range cleaned {
		if m.Role == RoleAssistant {
			lastReply = i
		}
	}
	for i, m := range cleaned {
		reply := rawReply{msg: raw[i], after: c.log.tail()}
		shelved := c.log.takeShelved(m)
		if !(cleaner{&c.cfg}).isBare(raw[i], m) {
			reply.id = c.append(m, scale)
		}
		for _, p := range shelved {
			p.Shelved, p.Reply = false, c.log.tail()
			c.log.setProposals(append(slices.Clone(c.log.proposals), p))
		}
		// Of a backlog, only replies with markup are worth the Pruner's time.
		if m.Role == RoleAssistant && len(shelved) == 0 && (i == lastReply || !sameContent(m, raw[i])) {
			replies = append(replies, reply)
		}
	}
	return replies
}
