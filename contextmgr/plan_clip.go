package contextmgr

import (
	"cmp"
	"slices"
	"sort"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

func (k *compaction) shouldClip() bool { return k.over && !k.fits() }

// clip is the last resort, when every free step has gone. It clips what is
// left, and sheds the summaries and the kept steps if even that is too little.
func (k *compaction) clip() {
	yielding := slices.DeleteFunc(k.steps(), func(s *step) bool { return !s.yieldsToNewest() })
	k.draft = k.dropFewest(yielding, k.dropReason(), (*draft).fits)
	if k.fits() {
		return
	}
	mayClipRequest := []bool{false}
	switch {
	case k.in.cfg.ClipRequest && k.requestCrowdsOut():
		mayClipRequest = []bool{true}
	case k.in.cfg.ClipRequest:
		mayClipRequest = []bool{false, true}
	}
	var smallest *draft
	for _, request := range mayClipRequest {
		shed := k.shedUntil(k.dropReason(), func(d *draft) bool { return d.clipped(0, request).fits() })
		smallest = shed.clipped(0, request)
		if smallest.fits() {
			k.draft = shed.clipToFit(request)
			return
		}
	}
	k.err = smallest.budgetError()
}

// requestCrowdsOut reports whether a request that was clipped to fill the view
// now leaves too little for the work on it.
func (d *draft) requestCrowdsOut() bool {
	e := standingRequest(d.visible)
	return e != nil && len(e.cuts()) > 0 && d.in.counter.entry(e) > d.room()/2
}

// shedUntil returns a copy that has given up the least of what is held for enough
// to be true, or else all of it: steps over the cap, the summaries, other steps.
func (d *draft) shedUntil(reason string, enough func(*draft) bool) *draft {
	d = d.dropFewest(d.leastHeldFirst(), reason, func(d *draft) bool { return !d.overCap() })
	if !enough(d) && (d.summary != nil && !d.summaryShed || d.breadcrumb != nil && !d.breadcrumbShed) {
		d.add(&edit{Kind: EditDrop, ShedsSummaries: true, Reason: "no room for the summary"})
	}
	return d.dropFewest(d.leastHeldFirst(), reason, enough)
}

func (d *draft) leastHeldFirst() []*step {
	steps := slices.DeleteFunc(d.steps(), func(s *step) bool { return s.hold == protected })
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Or(int(a.hold-b.hold), b.rank-a.rank) })
	return steps
}

// dropFewest returns a copy without the fewest of the first steps that make
// enough true, or else without them all.
func (d *draft) dropFewest(steps []*step, reason string, enough func(*draft) bool) *draft {
	without := func(n int) *draft {
		trial := d.clone()
		trial.dropSteps(steps[:n], reason)
		return trial
	}
	if len(steps) == 0 || enough(d) {
		return d.clone()
	}
	return without(1 + sort.Search(len(steps)-1, func(i int) bool { return enough(without(i + 1)) }))
}

// clipToFit keeps as much as it can of each part. The clipped text is about to
// be lost to the model, so the ledger gets its share of what room there is.
func (d *draft) clipToFit(request bool) *draft {
	if d.fits() {
		return d
	}
	best := d.clipped(0, request)
	target := max(best.size, d.hard-min(d.ledgerAllowance(), portion(d.hard-best.size, tuning.ledgerClipped)))
	if request && d.requestCrowdsOut() {
		target = (best.size + d.hard) / 2
	}
	longest := 0
	for _, e := range d.visible {
		for _, p := range e.msg.Parts {
			longest = max(longest, len(p.Text), mediaBytes(d.in.counter, p))
		}
	}
	sort.Search(min(longest, d.room()*bytesPerToken), func(keep int) bool {
		trial := d.clipped(keep, request)
		if trial.size <= target {
			best = trial
		}
		return trial.size > target
	})
	return best
}

// mediaBytes is the length of a text that costs about what the part does.
func mediaBytes(c *counter, p Part) int {
	if p.Kind != PartMedia {
		return 0
	}
	return 4 * c.media(*p.Media)
}

// clipped returns a copy in which no part that may be clipped keeps much more
// than keep bytes. The user's words may be only with request, and only the latest.
func (d *draft) clipped(keep int, request bool) *draft {
	trial := d.clone()
	ed := &edit{Kind: EditClip, Reason: "too big for the budget"}
	var current *entry
	if request {
		current = currentRequest(trial.visible)
	}
	for _, e := range trial.visible {
		if e.untouchable() {
			continue
		}
		var cuts []cut
		for i, p := range e.msg.Parts {
			if !mayClip(e, p, current) {
				continue
			}
			if c, ok := d.clipPart(e, i, keep); ok {
				cuts = append(cuts, c)
			}
		}
		if (len(cuts) > 0 || e.recalled() != "") && d.gain(e, cuts) > 0 {
			ed.Messages, ed.Cuts = append(ed.Messages, e.msg.ID), append(ed.Cuts, cuts...)
		}
	}
	if len(ed.Messages) > 0 {
		trial.add(ed)
	}
	return trial
}

func (d *draft) clipPart(e *entry, i, keep int) (cut, bool) {
	p, id := e.msg.Parts[i], e.msg.ID
	old, isCut := e.cutOf(i)
	if !isCut {
		old = p.Text
	} else if old == markup.OutputStub(int(id)) {
		return cut{}, false
	}
	var short string
	switch p.Kind {
	case PartMedia:
		return cut{id, i, text(markup.MediaStub(int(id)))}, !isCut && mediaBytes(d.in.counter, p) > keep
	case PartToolCall:
		short = clip.JSON(p.Text, keep, markup.ClipMarker(int(id)))
	case PartText, PartToolResult:
		short = clip.Text(p.Text, keep, markup.ClipMarker(int(id)))
	default:
		return cut{}, false
	}
	return cut{id, i, text(short)}, len(short) < len(old)
}
