package engine

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// adoptTerms takes on what the History says of its request. Like the rest, it needs the lock.
func (s *historySync) adoptTerms() {
	c := s.c
	if s.counter.Fingerprint == c.counter.Fingerprint {
		s.counter.Notes = c.counter.Notes
	}
	c.counter, c.tariff.Prices = s.counter, cmp.Or(s.Prices, c.cfg.Prices)
	if c.log.Status.Deferral.Tokens != s.Deferral.Tokens {
		c.log.PrefixChanged() // Tools lead the prompt.
	}
	c.changeTerms(func(status *history.Status) {
		// A limit follows the request's model and its room for output, and the prompt must not.
		if status.StatedLimit = cmp.Or(status.StatedLimit, status.Limit); status.StatedLimit == s.Limit || len(c.log.Turns) == 0 {
			status.StatedLimit = 0
		}
		status.ToolTokens, status.Limit, status.Plain = s.ToolTokens, s.Limit, s.Plain
		status.Tools, status.Deferral = s.Tools, s.Deferral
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
