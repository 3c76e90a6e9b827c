package contextmgr

import (
	"cmp"
	"context"
	"fmt"
)

// Fit returns the messages to send next, within the budget.
//
// Approved prunes take effect first. At the trigger, Fit masks old tool output
// and, if that is not enough, has the oldest steps summarised or recorded. Only
// when the view is over the budget does it drop steps, and then clip.
//
// If what may not be hidden is too big, Fit changes nothing and returns a
// [*BudgetError]. Its only other error is that of ctx, whose end stops the work.
func (c *Conversation) Fit(ctx context.Context) (View, error) { return c.fit(ctx, nil) }

// fitState is what one Fit knows beyond the log.
type fitState struct {
	cold, tried bool
	failure     error // of the summary that it tried
}

// fit plans and commits under the lock, and has summaries written outside it.
func (c *Conversation) fit(ctx context.Context, history *historySync) (View, error) {
	state := fitState{cold: history != nil && history.link.Cold}
	for ctx.Err() == nil {
		if err := cmp.Or(history.run(ctx), ctx.Err()); err != nil {
			return View{}, err
		}
		var view View
		var job *summaryJob
		var err error
		overtaken := false
		c.locked(func() {
			// Callbacks run between locks, and may change the log meanwhile.
			if overtaken = !history.stillAgrees(); !overtaken {
				if view, job, err = c.fitOnce(ctx, state); err == nil && job == nil {
					view = history.handOver(ctx, view)
				}
			}
		})
		if job != nil {
			state.tried, state.failure = true, job.run(c)
			history.expire()
		} else if !overtaken {
			return view, err
		}
	}
	return View{}, ctx.Err()
}

// fitOnce returns a view, or else a job to run before trying again.
func (c *Conversation) fitOnce(ctx context.Context, state fitState) (View, *summaryJob, error) {
	p, err := c.plan(ctx, state)
	if err != nil {
		return View{}, nil, err
	}
	c.log.setReady(p.ready)
	c.log.update(func(s *status) { s.Calibration, s.Probe = p.calibration, c.counter.probe })
	if p.request != nil {
		job := newSummaryJob(ctx, *p.request, c.cfg.BackgroundSummaries)
		if c.job = job; !job.background {
			return View{}, job, nil
		}
		go func() { _ = job.run(c) }()
	}
	return c.commit(p, state.failure), nil, nil
}

// plan leaves the log as it was if there is no view that fits, or ctx ends first.
func (c *Conversation) plan(ctx context.Context, state fitState) (p plan, err error) {
	c.attempt(func() bool {
		err = c.log.unlessCancelled(ctx, func() (err error) {
			c.restore(c.planner().mustShow(), "the newest messages are never hidden")
			planner := c.planner()
			planner.summaries.tried, planner.summaries.failure, planner.cold = state.tried, state.failure, state.cold
			p, err = planner.plan()
			return err
		})
		return err == nil
	})
	return p, err
}

// commit makes a plan real, and returns the view. Failure is the Compressor's.
func (c *Conversation) commit(p plan, failure error) View {
	var edits []Edit
	for _, ed := range p.edits {
		c.log.addEdit(ed)
		event := ed.event()
		switch ed.Kind {
		case EditDrop:
			event.Err = failure
		case EditSummary:
			c.log.setReady(nil)
		}
		c.emit(event)
		edits = append(edits, ed.export())
	}
	c.log.setLedger(p.ledger)
	c.log.setProposals(p.proposals)
	c.emit(p.rejections...)
	c.log.update(func(s *status) {
		if s.Untagged = p.untagged; s.PrefixChanged {
			s.LastEdit, s.PrefixChanged = c.log.tail(), false
		}
	})

	r, after, unedited := c.renderer(), p.before, p.before.total
	if len(edits) > 0 {
		after = r.current()
		unedited = after.sharedTokens(p.before)
	}
	if r.hasTags() && r.status.TallyBase == 0 {
		c.log.update(func(s *status) { s.TallyBase = after.preamble })
	}
	if r.hasUnsent() || r.lastTurn().Counted != after.total || len(edits) > 0 {
		c.log.addTurn(r.account(after, unedited, c.prices))
	}
	view := r.export(after)
	view.Edits = edits
	if erased := c.planner().overRetention(); len(erased) > 0 {
		c.touch() // The edits may go with their messages.
		c.log.erase(erased)
		c.emit(Event{Kind: EventErased, Messages: erased, Detail: fmt.Sprintf("over %d hidden messages", c.cfg.MaxHidden)})
	}
	return view
}
