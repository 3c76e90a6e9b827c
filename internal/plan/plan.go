// Package plan decides which edits a view needs. It changes nothing, and reaches no lock,
// clock or model.
package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/count/calibrate"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// Planner decides what a Fit should do. It reads a snapshot and changes nothing.
type Planner struct {
	*render.Renderer
	Prices    cost.Prices
	Summaries SummaryState

	// Cold says that the provider's cache has expired, so that an edit breaks nothing.
	Cold bool

	Retrieved Retrieved
}

// SummaryState is what the planner is told of the Compressor.
type SummaryState struct {
	Possible, Running bool

	// Tried says that this Fit has asked for one already, and failure how that went.
	Tried   bool
	Failure error
}

// Result is what a Fit should commit.
type Result struct {
	Before render.Rendering // the view with no new edit

	Edits      []*history.Edit
	Record     *history.Record // nil if it stays as it is
	Proposals  []history.Proposal
	Rejections []config.Event

	// Request, if set, is a summary to ask for. Ready is the one still waiting.
	Request *SummaryRequest
	Ready   *history.ReadySummary

	// Asks says that the newest message is to ask the model for its suggestions.
	Asks        bool
	Untagged    bool
	Calibration calibrate.Model
}

// Plan leaves a view that needs no edit as it is. An edit is planned with all that
// waits for one, so that the cache breaks once.
func (p Planner) Plan() (Result, error) {
	edited := p
	edited.Renderer = p.AfterEdit()
	if edited.TagsWanted == p.TagsWanted && edited.OwnToolTokens() == p.OwnToolTokens() && edited.Budget == p.Budget {
		return p.planToFit()
	}
	before := p.Render(&p.Layout, p.HasTags())
	if !p.IsOver(before.ViewSize) {
		idle, err := p.planView(before, p.HasTags())
		if err == nil && len(idle.Edits) == 0 && (idle.Request == nil || p.Cfg.BackgroundSummaries) {
			return idle, nil
		}
	}
	result, err := edited.planToFit()
	// Rendered again, not kept: a first request may be many times the budget.
	result.Before = p.Render(&p.Layout, p.HasTags())
	return result, err
}

// planToFit gives up the tags, and then a doubtful calibration, before it fails.
func (p Planner) planToFit() (Result, error) {
	result, err := p.planWithOrWithoutTags()
	if err != nil && p.Calibration.Surprise > 0 {
		// If one wild report stopped every request, none would come to correct it.
		p.Renderer = new(p.CalibratedBy(calibrate.Model{}))
		if result, retryErr := p.planWithOrWithoutTags(); retryErr == nil {
			return result, nil
		}
	}
	return result, err
}

// CanSurelyFit is a quick test that plan will not fail.
func (p Planner) CanSurelyFit() bool {
	if len(p.MustShow()) > 0 {
		return false
	}
	v := p.Size()
	if !p.IsOver(v) {
		return true
	}
	return p.withoutFreeSteps(false).fits()
}

func (p Planner) withoutFreeSteps(tagged bool) *draft {
	d := p.newDraft(tagged, p.Limits(p.Preamble(tagged)))
	d.hide(history.EditDrop, slices.DeleteFunc(d.steps(), func(s *history.Step) bool { return s.Hold != history.Free }), "")
	return d
}

// CheckRestored says why what has been restored since the last view would not be in the next.
func (p Planner) CheckRestored() error {
	if v := p.Size(); !p.IsOver(v) && v.Total <= p.Limits(v.Preamble).Trigger {
		return nil
	}
	d := p.withoutFreeSteps(p.HasTags())
	d.trimBrief()
	if d.fits() && !slices.ContainsFunc(p.justRestored(), func(id message.ID) bool { return history.Find(d.Visible, id) == nil }) {
		return nil
	}
	return fmt.Errorf("%w: with the brief and the newest step, that is over the budget of %d tokens", ErrNoRoom, p.Budget.Input)
}

// justRestored returns the messages that have been restored, and not sent since.
func (p Planner) justRestored() (messages []message.ID) {
	for _, ed := range slices.Backward(p.Edits) {
		if !p.Status.PrefixChanged || ed.Kind != history.EditRestore || ed.After < p.LastTurn().After {
			break
		}
		if ed.Undoes == 0 && !ed.Undone {
			messages = append(messages, ed.Messages...)
		}
	}
	return messages
}

// ErrNoRoom is why a restore is refused.
var ErrNoRoom = errors.New("contextmgr: there is no room for what would be restored")

func (p Planner) planWithOrWithoutTags() (Result, error) {
	if p.TagsWanted && p.hasRoomForTags() {
		if result, err := p.planView(p.Render(&p.Layout, true), true); err == nil {
			return result, nil
		}
	}
	return p.planView(p.Render(&p.Layout, false), false)
}

// hasRoomForTags asks for room to spare before a view gains them, since each change of
// mind breaks the cache: the conversation must keep more than the instructions take from it.
func (p Planner) hasRoomForTags() bool {
	if !p.Status.Untagged && (p.Status.TallyBase > 0 || !p.AsksOnce()) {
		return true
	}
	bare, instructed := p.Preamble(false), p.Preamble(true)
	if p.AsksOnce() && p.Budget.Input-p.Scale.Size(instructed) < int(tuning.roomForTags) {
		return false
	}
	return (p.HasUnsent() || !p.Status.Untagged) && p.Limits(instructed).workspace() > instructed-bare
}

func (p Planner) planView(before render.Rendering, tagged bool) (Result, error) {
	result := Result{
		Before: before, Proposals: p.Proposals, Ready: p.Ready,
		Untagged: tagged != p.TagsWanted, Calibration: p.Calibration,
	}
	if result.Untagged != p.Status.Untagged {
		ed := &history.Edit{Kind: history.EditNotes, Reason: history.ReasonRetagged, Needs: p.Tail()}
		if result.Untagged {
			ed.Reason = history.ReasonUntagged
		}
		ed.Saved = p.Scale.Size(p.Size().Total - result.Before.Total)
		result.Edits = append(result.Edits, ed)
	}
	size := before.Total
	if k := p.newCompaction(before, tagged); k != nil {
		d, err := k.run()
		if err != nil {
			return Result{}, err
		}
		result.Request, result.Ready, size = k.request, k.ready, d.size
		d.fill(&result)
	}
	breaksCache := slices.ContainsFunc(result.Edits, func(ed *history.Edit) bool { return ed.Kind != history.EditRecall })
	result.Asks = !breaksCache && p.timeToAsk(before.Preamble, size)
	return result, nil
}
