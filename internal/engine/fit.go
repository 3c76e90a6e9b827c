package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/render"
)

func (c *Conversation) Fit(ctx context.Context) (render.View, error) { return c.fit(ctx, nil) }

// fitState is what one Fit knows beyond the log.
type fitState struct {
	cold, charged, noEdit, tried bool
	failure                      error // of the summary that it tried
	retrieved                    plan.Retrieved
}

// fit plans and commits under the lock, and has summaries written outside it.
func (c *Conversation) fit(ctx context.Context, sync *historySync) (render.View, error) {
	state := fitState{cold: sync != nil && sync.Cold, charged: sync != nil && sync.Charged, noEdit: sync != nil && sync.NoEdit}
	for ctx.Err() == nil {
		if err := cmp.Or(sync.run(ctx), ctx.Err()); err != nil {
			return render.View{}, err
		}
		if c.retrieveForRequest(ctx, sync, &state.retrieved) {
			sync.expire()
			continue
		}
		var view render.View
		var job *summaryJob
		var err error
		overtaken := false
		c.locked(func() {
			// Callbacks run between locks, and may change the log meanwhile.
			if overtaken = !sync.stillAgrees(); !overtaken {
				if view, job, err = c.fitOnce(ctx, state); err == nil && job == nil {
					view = sync.handOver(view)
				}
			}
		})
		if job != nil {
			state.tried, state.failure = true, job.run(c)
			sync.expire()
		} else if !overtaken {
			return view, err
		}
	}
	return render.View{}, ctx.Err()
}

// fitOnce returns a view, or else a job to run before trying again.
func (c *Conversation) fitOnce(ctx context.Context, state fitState) (render.View, *summaryJob, error) {
	p, err := c.plan(ctx, state)
	if err != nil {
		return render.View{}, nil, err
	}
	if state.noEdit && (len(p.Edits) > 0 || p.Request != nil && !c.cfg.BackgroundSummaries) {
		return render.View{}, nil, ErrEditDue
	}
	c.log.SetReady(p.Ready)
	c.log.Update(func(s *history.Status) { s.Calibration, s.Fingerprint = p.Calibration, c.counter.Fingerprint })
	if p.Request != nil {
		job := newSummaryJob(ctx, *p.Request, c.cfg.BackgroundSummaries)
		if c.job = job; !job.background {
			return render.View{}, job, nil
		}
		go func() { _ = job.run(c) }()
	}
	return c.commit(p, state), nil, nil
}

// plan leaves the log as it was if there is no view that fits, or ctx ends first.
func (c *Conversation) plan(ctx context.Context, state fitState) (p plan.Result, err error) {
	c.attempt(func() bool {
		err = c.log.UnlessCancelled(ctx, func() (err error) {
			c.restore(c.planner().MustShow(), "the newest messages are never hidden")
			planner := c.planner()
			planner.Summaries.Tried, planner.Summaries.Failure, planner.Cold = state.tried, state.failure, state.cold
			planner.Retrieved = state.retrieved
			p, err = planner.Plan()
			return err
		})
		return err == nil
	})
	return p, err
}

// commit makes a plan real, and returns the view.
func (c *Conversation) commit(p plan.Result, state fitState) render.View {
	var edits []history.Edit
	for _, ed := range p.Edits {
		c.log.AddEdit(ed)
		event := ed.Event()
		switch ed.Kind {
		case history.EditDrop:
			event.Err = state.failure
		case history.EditSummary:
			c.log.SetReady(nil)
		}
		c.emit(event)
		edits = append(edits, *ed)
	}
	c.log.SetRecord(p.Record)
	c.log.SetProposals(p.Proposals)
	c.emitOnce(p.Rejections...)
	c.log.Update(func(s *history.Status) {
		if len(edits) > 0 {
			s.StatedLimit = 0
		}
		if p.Asks {
			s.AskedIn = history.NewestEntry(c.log.Entries).Msg.ID
		}
		if s.Untagged = p.Untagged; s.PrefixChanged {
			s.LastEdit, s.PrefixChanged = c.log.Tail(), false
		}
	})

	r, after, unedited := c.renderer(), p.Before, p.Before.Total
	if len(edits) > 0 || p.Asks {
		after = r.Current()
		unedited = after.SharedTokens(p.Before)
	}
	if r.HasTags() && r.Status.TallyBase == 0 {
		c.log.Update(func(s *history.Status) { s.TallyBase = after.Preamble })
	}
	view := r.Export(after)
	view.Edits, view.Whole = edits, r.WholeSize()
	if r.HasUnsent() || r.LastTurn().Counted != after.Total || len(edits) > 0 {
		c.log.Commit(history.Change{Turn: new(r.Turn(after))})
		c.meterView(view, unedited, state.charged)
	}
	if erased := c.planner().OverRetention(); len(erased) > 0 {
		c.touch() // The edits may go with their messages.
		c.log.Erase(erased)
		c.emit(config.Event{Kind: config.EventErased, Messages: erased, Detail: fmt.Sprintf("over %d hidden messages", c.cfg.MaxHidden)})
	}
	return view
}
