package contextmgr

import "github.com/winnow/winnow/internal/count/calibrate"

// planner decides what a Fit should do. It reads a snapshot and changes nothing.
type planner struct {
	*renderer
	prices    Prices
	summaries summaryState

	// cold says that the provider's cache has expired, so that an edit breaks nothing.
	cold bool
}

// summaryState is what the planner is told of the Compressor.
type summaryState struct {
	possible, running bool

	// tried says that this Fit has asked for one already, and failure how that went.
	tried   bool
	failure error
}

// plan is what a Fit should commit.
type plan struct {
	before rendering // the view with no new edit

	edits      []*edit
	ledger     *ledgerNote // nil if it stays as it is
	proposals  []proposal
	rejections []Event

	// request, if set, is a summary to ask for. Ready is the one still waiting.
	request *summaryRequest
	ready   *readySummary

	untagged    bool
	calibration calibrate.Model
}

// plan leaves a view that needs no edit as it is. The first edit is planned with all
// that begins with it, so that the cache breaks once.
func (p planner) plan() (plan, error) {
	edited := p
	edited.renderer = new(p.asEdited(true))
	if edited.tagsWanted == p.tagsWanted && edited.ownToolTokens() == p.ownToolTokens() {
		return p.planToFit()
	}
	before := p.render(&p.layout, p.hasTags())
	if !p.isOver(before.viewSize) {
		idle, err := p.planView(before, p.hasTags())
		if err == nil && len(idle.edits) == 0 && (idle.request == nil || p.cfg.BackgroundSummaries) {
			return idle, nil
		}
	}
	result, err := edited.planToFit()
	result.before = before
	return result, err
}

// planToFit gives up the tags, and then a doubtful calibration, before it fails.
func (p planner) planToFit() (plan, error) {
	result, err := p.planWithOrWithoutTags()
	if err != nil && p.calibration.Surprise > 0 {
		// If one wild report stopped every request, none would come to correct it.
		p.renderer = new(p.calibratedBy(calibrate.Model{}))
		if result, retryErr := p.planWithOrWithoutTags(); retryErr == nil {
			return result, nil
		}
	}
	return result, err
}

// canSurelyFit is a quick test that plan will not fail.
func (p planner) canSurelyFit() bool {
	if len(p.mustShow()) > 0 {
		return false
	}
	v := p.size()
	if !p.isOver(v) {
		return true
	}
	d := p.newDraft(false, p.limits(v.preamble))
	d.dropSteps(freeSteps(d.steps()), "")
	return d.fits()
}

func (p planner) planWithOrWithoutTags() (plan, error) {
	if p.tagsWanted && (!p.status.Untagged || p.hasRoomForTagsAgain()) {
		if result, err := p.planView(p.render(&p.layout, true), true); err == nil {
			return result, nil
		}
	}
	return p.planView(p.render(&p.layout, false), false)
}

// hasRoomForTagsAgain asks for room to spare, since each change of mind breaks
// the cache: the conversation must keep more than the instructions take from it.
func (p planner) hasRoomForTagsAgain() bool {
	bare, instructed := p.measure(&layout{}, false).preamble, p.measure(&layout{}, true).preamble
	return p.hasUnsent() && p.limits(instructed).workspace() > instructed-bare
}

func (p planner) planView(before rendering, tagged bool) (plan, error) {
	result := plan{
		before: before, proposals: p.proposals, ready: p.ready,
		untagged: tagged != p.tagsWanted, calibration: p.calibration,
	}
	if result.untagged != p.status.Untagged {
		ed := &edit{Kind: EditNotes, Reason: reasonRetagged, Needs: p.tail()}
		if result.untagged {
			ed.Reason = reasonUntagged
		}
		ed.Saved = p.scale.size(p.size().total - result.before.total)
		result.edits = append(result.edits, ed)
	}
	k := p.newCompaction(result.before, tagged)
	if k == nil {
		return result, nil
	}
	d, err := k.run()
	if err != nil {
		return plan{}, err
	}
	result.request, result.ready = k.request, k.ready
	d.fill(&result)
	return result, nil
}
