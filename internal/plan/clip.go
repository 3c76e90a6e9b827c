package plan

import (
	"cmp"
	"slices"
	"sort"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

// lastResort follows if the view still does not fit. It hides what steps it may, and then
// cuts the newest output, the newest calls and the brief. If even that is too little, it
// sheds the summaries and the kept steps.
func (k *compaction) lastResort() error {
	enough := func(d *draft) bool { return d.fits() && d.size <= d.hard-d.planTokens() }
	if enough(k.draft) {
		return nil
	}
	yielding := slices.DeleteFunc(k.leastHeldFirst(), func(s *history.Step) bool { return !yieldsToNewest(s) })
	// Costs are estimates until measured, so it may take more than one round.
	for start, n := k.draft, 0; !k.fits() && n < len(yielding); {
		for excess := max(1, k.size-k.hard); excess > 0 && n < len(yielding); n++ {
			excess -= start.stepCost(yielding[n])
		}
		k.draft = start.clone()
		k.hide(history.EditDrop, yielding[:n], k.dropReason())
	}
	if enough(k.draft) {
		return nil
	}
	useful := k.room() // bytes: if less of a part would stay, others give too
	for _, r := range []reach{outputs, calls} {
		if k.clipped(useful, r).fits() && (r == outputs || !k.fits()) && !k.requestCrowdsOut() {
			k.draft = k.clipToFit(r)
			return nil
		}
	}
	reaches := []reach{theBrief}
	switch {
	case k.fits():
		return nil
	case k.in.Cfg.ClipRequest && k.requestCrowdsOut():
		reaches = []reach{theRequest}
	case k.in.Cfg.ClipRequest:
		reaches = []reach{theBrief, theRequest}
	}
	var smallest *draft
	for _, r := range reaches {
		shed := k.shedUntil(k.dropReason(), func(d *draft) bool { return d.clipped(0, r).fits() })
		if smallest = shed.clipped(0, r); smallest.fits() {
			if k.draft = shed; !shed.fits() {
				k.draft = shed.clipToFit(r)
			}
			return nil
		}
	}
	return smallest.budgetError()
}

// trimBrief clips a brief that takes over its share of the room, the longest parts
// first. The task is spared, and so is all that is protected.
func (d *draft) trimBrief() {
	steps := d.steps()
	var others []*history.Step
	allowance, task := portion(d.room(), tuning.briefRoom), d.taskSteps(steps)
	for i, s := range steps {
		if len(task) > 0 && i == task[0] {
			allowance = max(allowance-d.stepCost(s), allowance/2)
		} else if s.Brief && s.Hold == history.Kept && !s.Any(isRestored) {
			others = append(others, s)
		}
	}
	if excess := d.cost(others) - allowance; excess > 0 {
		*d = *d.clipDownTo(d.size-excess, shortMessage, func(keep int) *draft {
			return d.clipSteps(others, keep, theBrief, "the brief is over a third of the room")
		})
	}
}

// requestCrowdsOut reports whether a request that was clipped to fill the view
// now leaves too little for the work on it.
func (d *draft) requestCrowdsOut() bool {
	e := standingRequest(d.Visible)
	return e != nil && len(e.Cuts()) > 0 && d.in.Counter.Entry(e) > d.room()/2
}

// shedUntil returns a copy that has given up the least of what is held for enough
// to be true, or else all of it: steps over the cap, the summaries, other steps.
func (d *draft) shedUntil(reason string, enough func(*draft) bool) *draft {
	d = d.dropFewest(d.leastHeldFirst(), reason, func(d *draft) bool { return !d.overCap() })
	if !enough(d) && (d.Summary != nil && !d.SummaryShed || d.PruneNote != nil && !d.PruneNoteShed) {
		d.add(&history.Edit{Kind: history.EditDrop, ShedsSummaries: true, Reason: "no room for the summary"})
	}
	return d.dropFewest(d.leastHeldFirst(), reason, enough)
}

func (d *draft) leastHeldFirst() []*history.Step {
	steps := slices.DeleteFunc(d.steps(), func(s *history.Step) bool { return s.Hold == history.Protected })
	slices.SortStableFunc(steps, func(a, b *history.Step) int { return cmp.Or(int(a.Hold-b.Hold), b.Rank-a.Rank) })
	return steps
}

// dropFewest returns a copy without the fewest of the first steps that make
// enough true, or else without them all.
func (d *draft) dropFewest(steps []*history.Step, reason string, enough func(*draft) bool) *draft {
	without := func(n int) *draft {
		trial := d.clone()
		trial.hide(history.EditDrop, steps[:n], reason)
		return trial
	}
	if len(steps) == 0 || enough(d) {
		return d.clone()
	}
	return without(1 + sort.Search(len(steps)-1, func(i int) bool { return enough(without(i + 1)) }))
}

// clipToFit keeps as much as it can of each part. The record gets little of the room,
// and only as much as it can use.
func (d *draft) clipToFit(r reach) *draft {
	smallest := d.clipped(0, r)
	spare := d.hard - smallest.size
	target := d.hard - max(min(d.planTokens(), spare/2), min(smallest.expectedRecord(0), spare/8))
	if r == theRequest && d.requestCrowdsOut() {
		target = d.hard - spare/2
	}
	return d.clipDownTo(target, 0, func(keep int) *draft { return d.clipped(keep, r) })
}

// clipDownTo returns the clip that keeps the most bytes of each part, and at least
// least, within target.
func (d *draft) clipDownTo(target, least int, clipped func(keep int) *draft) *draft {
	best, longest := clipped(least), 0
	for _, e := range d.Visible {
		for _, p := range e.Msg.Parts {
			longest = max(longest, len(p.Text), mediaBytes(d.in.Counter, p))
		}
	}
	sort.Search(min(longest, d.room()*render.MostBytesPerToken)-least, func(more int) bool {
		trial := clipped(least + more)
		if trial.size <= target {
			best = trial
		}
		return trial.size > target
	})
	return best
}

// mediaBytes is the length of a text that costs about what the part does.
func mediaBytes(c *render.Counter, p message.Part) int {
	if p.Kind != message.PartMedia {
		return 0
	}
	return 4 * c.Media(*p.Media)
}

// clipped returns a copy in which no part within reach keeps much more than keep bytes.
func (d *draft) clipped(keep int, r reach) *draft {
	return d.clipSteps(d.steps(), keep, r, "too big for the budget")
}

func (d *draft) clipSteps(steps []*history.Step, keep int, r reach, reason string) *draft {
	ed, request := &history.Edit{Kind: history.EditClip, Reason: reason}, history.CurrentRequest(d.Visible)
	for _, s := range steps {
		for _, e := range s.Entries {
			var cuts []history.Cut
			for i, p := range e.Msg.Parts {
				if !mayClip(s, e, p, request, r) || d.sparesAttachments && content.Attached(p) {
					continue
				}
				if c, ok := d.clipPart(e, i, keep); ok {
					cuts = append(cuts, c)
				}
			}
			if (len(cuts) > 0 || e.Recalled() != "") && d.gain(e, cuts) > 0 {
				ed.Messages, ed.Cuts = append(ed.Messages, e.Msg.ID), append(ed.Cuts, cuts...)
			}
		}
	}
	trial := d.clone()
	if slices.Sort(ed.Messages); len(ed.Messages) > 0 {
		trial.add(ed)
	}
	return trial
}

func (d *draft) clipPart(e *history.Entry, i, keep int) (history.Cut, bool) {
	p, id := e.Msg.Parts[i], e.Msg.ID
	old, isCut := e.CutOf(i)
	if !isCut {
		old = p.Text
	} else if markup.IsStub(old, int(id)) {
		return history.Cut{}, false
	}
	var short string
	switch p.Kind {
	case message.PartMedia:
		return history.Cut{Message: id, Part: i, Text: history.Text(d.in.mediaStub(id, p.Media))}, !isCut && mediaBytes(d.in.Counter, p) > keep
	case message.PartToolCall, message.PartToolResult:
		short = clip.JSON(p.Text, keep, markup.ClipMarker(int(id)))
	case message.PartText:
		short = clip.Text(p.Text, keep, markup.ClipMarker(int(id)))
	default:
		return history.Cut{}, false
	}
	return history.Cut{Message: id, Part: i, Text: history.Text(short)}, len(short) < len(old)
}
