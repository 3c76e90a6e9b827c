package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/render"
)

func (c *Conversation) Fit(ctx context.Context) (render.View, error) { return c.fit(ctx, fitState{}) }

// fitState is what one Fit knows beyond the log.
type fitState struct {
	sync                  *historySync // nil if there is no history
	cold, charged, noEdit bool         // as in the History

	tried     bool
	failure   error // of the summary that it tried
	retrieved plan.Retrieved
}

// errOvertaken says that the log changed between locks, as a callback may make it.
var errOvertaken = errors.New("the log no longer agrees with the history")

// fit plans and commits under the lock, and has summaries written outside it.
func (c *Conversation) fit(ctx context.Context, state fitState) (render.View, error) {
	for ctx.Err() == nil {
		if err := cmp.Or(state.sync.run(ctx), ctx.Err()); err != nil {
			return render.View{}, err
		}
		if !c.retrieveForRequest(ctx, &state) {
			view, job, err := c.fitOnce(ctx, state)
			if job != nil {
				state.tried, state.failure = true, job.run(c)
			} else if !errors.Is(err, errOvertaken) {
				return view, err
			}
		}
		state.sync.expire()
	}
	return render.View{}, ctx.Err()
}

// fitOnce returns a view, or else a job to run before trying again.
func (c *Conversation) fitOnce(ctx context.Context, state fitState) (render.View, *summaryJob, error) {
	c.mu.Lock()
	defer c.unlock()
	if !state.sync.stillAgrees() {
		return render.View{}, nil, errOvertaken
	}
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
		if job := c.startSummary(ctx, *p.Request); job != nil {
			return render.View{}, job, nil
		}
	}
	return state.sync.handOver(c.commit(p, state)), nil, nil
}

// plan leaves the log as it was if there is no view that fits, or ctx ends first.
func (c *Conversation) plan(ctx context.Context, state fitState) (p plan.Result, err error) {
	err = c.try(ctx, func() (err error) {
		c.restore(c.planner().MustShow(), "the newest messages are never hidden")
		planner := c.planner()
		planner.Summaries.Tried, planner.Summaries.Failure, planner.Cold = state.tried, state.failure, state.cold
		planner.Retrieved = state.retrieved
		p, err = planner.Plan()
		return err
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
		c.meterView(view, unedited, after.HeadTokens(), state.charged)
	}
	if erased := c.planner().OverRetention(); len(erased) > 0 {
		c.touch() // The edits may go with their messages.
		c.log.Expire(erased)
		c.emit(config.Event{Kind: config.EventErased, Messages: erased, Detail: fmt.Sprintf("over %d hidden messages", c.cfg.MaxHidden)})
	}
	return view
}
