package engine

import (
	"context"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/content"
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

// difference is what a history has that the log lacks.
type difference struct {
	align.Alignment
	departure    align.Departure
	system, body []message.Message
	// raw holds the new messages, and cleaned the same as the log will hold them. So
	// many of the last are recall steps.
	raw, cleaned []message.Message
	steps        int
}

// run does nothing if someone else changes the log first. It calls back, so no
// lock may be held.
func (s *historySync) run(ctx context.Context) error {
	if s == nil || s.done {
		return nil
	}
	clean := align.HistoryCleaner(&s.c.cfg, s.Messages, s.Parsed)
	d := s.compare(clean)
	if s.Belongs != nil && !s.Belongs(d.departure) {
		return ErrElsewhere
	}
	d.cleaned = make([]message.Message, len(d.raw))
	for i, m := range d.raw {
		d.cleaned[i] = s.c.admit(clean.Clean(m))
	}
	replies, err := s.apply(ctx, d)
	for _, reply := range replies {
		s.c.readSuggestions(reply)
	}
	return err
}

func (s *historySync) compare(clean align.Cleaner) *difference {
	s.c.mu.Lock()
	defer s.c.unlock()
	g, a, departure := s.c.align(&s.History, clean)
	s.messageRevision, s.verbatim = s.c.log.MessageRevision, a.Verbatim
	system, body := align.SplitSystem(s.Messages)
	steps := s.Steps
	if a.Shared == len(body) {
		steps = g.FollowSteps(&a, steps)
	}
	return &difference{a, departure, system, body, append(slices.Clip(body[a.Shared:]), steps...), nil, len(steps)}
}

// apply changes the log wholly or not at all, and returns the new replies.
func (s *historySync) apply(ctx context.Context, d *difference) (replies []rawReply, err error) {
	c := s.c
	c.mu.Lock()
	defer c.unlock()
	if c.log.MessageRevision != s.messageRevision {
		return nil, nil
	}
	revision, counter, before := c.log.Revision, c.counter, c.log.Status
	err = c.try(ctx, func() (err error) {
		if d.Cleared || d.departure.Loses || d.Last != c.log.Tail() && d.Shared < len(d.body) {
			c.log.RewriteStore()
		}
		s.rewind(d.Last, d.departure.Closing, d.cleaned)
		s.forgetUnshared(d.Cleared, d.departure.OtherPrompt)
		s.adoptTerms()
		s.setSystem(d.system)
		s.replace(d.Replaced)
		c.pin(d.Pinned, true)
		replies = s.appendAll(d)
		s.keepCounts(counter, before)
		// Once callbacks have been told of all this, it cannot be taken back.
		if changed := c.log.Revision != revision || c.counter.Fingerprint != counter.Fingerprint; changed && !c.planner().CanSurelyFit() {
			_, err = c.plan(ctx, fitState{})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.messageRevision, s.done = c.log.MessageRevision, true
	for _, m := range d.Renewed {
		c.log.Renew(content.Detach(m))
	}
	return replies, nil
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
