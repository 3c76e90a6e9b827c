package contextmgr

import (
	"maps"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// mask puts stubs in place of old tool output, and takes out text that was recalled
// into old messages, until the draft is down to its goal.
func (k *compaction) mask() {
	k.shortenEdge()
	steps := k.byUse(k.steps())
	ed := &edit{Kind: EditMask, Reason: "old tool output and quotes"}
	size, recent := k.size, k.firstRecent(steps)
	worthMasking := func(p *Part, tool string) bool {
		return !k.in.cfg.NoMasking && !slices.Contains(k.in.cfg.UnmaskedTools, tool) &&
			(p.Kind == PartMedia || len(p.Text) > tuning.shortResultBytes && !p.Failed && !gist.Failed(p.Text))
	}
	maskStep := func(s *step, outputs bool) {
		tools := s.tools()
		for _, e := range s.entries {
			var cuts []cut
			if outputs && s.mayShorten(e) {
				cuts = k.in.outputCuts(e, tools, worthMasking)
			}
			if len(cuts) == 0 && (e.recalled() == "" || s.inUse != "") {
				continue
			}
			if gain := k.gain(e, cuts); gain > 0 {
				ed.Messages, ed.Cuts, size = append(ed.Messages, e.msg.ID), append(ed.Cuts, cuts...), size-gain
			}
		}
	}
	for i, s := range steps {
		if size > k.goal {
			maskStep(s, i < recent && (!s.keptOnRequest() || size > k.hardLessLedger()))
		}
	}
	if slices.Sort(ed.Messages); len(ed.Messages) > 0 {
		k.add(ed)
	}
}

// gain returns what the cuts would save.
func (d *draft) gain(e *entry, cuts []cut) int {
	trial := *e
	trial.setRecalled("")
	trial.setCuts(cuts, nil)
	return d.in.counter.entry(e) - d.in.counter.message(trial.current())
}

// outputCuts returns the cuts that put stubs in place of an entry's tool output, or
// of what is chosen if that is not nil.
func (in planner) outputCuts(e *entry, tools map[*Part]string, chosen func(p *Part, tool string) bool) []cut {
	var cuts []cut
	id := int(e.msg.ID)
	for i := range e.msg.Parts {
		p := &e.msg.Parts[i]
		old, isCut := e.cutOf(i)
		switch {
		case p.Sealed || p.Kind != PartToolResult && (p.Kind != PartMedia || p.CallID == "" || isCut):
		case isCut && markup.IsStub(old, id) || chosen != nil && !chosen(p, tools[p]):
		case p.Kind == PartMedia:
			cuts = append(cuts, cut{e.msg.ID, i, text(markup.MediaStub(id))})
		default:
			// Of what the model asked to forget, only a failure is quoted.
			failed, words, rules := p.Failed || gist.Failed(p.Text), "", folderRules(*p)
			if failed || chosen != nil && rules == "" {
				words = strings.Join(gist.Lines(in.withhold(p.Text), tuning.stubBytes), " | ")
			}
			cuts = append(cuts, cut{e.msg.ID, i, text(markup.OutputStub(id, tools[p], failed, p.Text, words, in.withhold(rules)))})
		}
	}
	return cuts
}

// shortenEdge clips an unusually large output that is too big to count as recent, where a stub
// would leave much of the room empty.
func (k *compaction) shortenEdge() {
	steps := k.byUse(k.steps())
	recent := k.firstRecent(steps)
	if recent == 0 || k.in.cfg.NoMasking || steps[recent-1].hold != free || !steps[recent-1].usesTools() || steps[recent-1].has(PartMedia) {
		return
	}
	d, edge := k.draft, steps[recent-1:recent]
	exempt := slices.ContainsFunc(slices.Collect(maps.Values(edge[0].tools())), func(tool string) bool { return slices.Contains(k.in.cfg.UnmaskedTools, tool) })
	spare := k.goal - k.base - k.cost(freeSteps(steps[recent:])) - k.stepCost(steps[len(steps)-1])
	if !exempt && spare > portion(k.goal-k.base, tuning.leastEdge) && k.cost(edge) > max(spare, 2*k.in.usualStep()) {
		k.draft = d.clipDownTo(d.size-d.cost(edge)+spare, tuning.shortResultBytes, func(keep int) *draft {
			return d.clipSteps(edge, keep, outputs, "too big to keep whole")
		})
	}
}
