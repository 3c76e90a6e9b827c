package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// mask puts stubs in place of old tool output, and takes out text that was recalled
// into old messages, until the draft is down to its goal.
func (k *compaction) mask() {
	k.shortenEdge()
	steps := k.byUse(k.steps())
	ed := &history.Edit{Kind: history.EditMask, Reason: "old tool output and quotes"}
	size, recent := k.size, k.firstRecent(steps)
	worthMasking := func(p *message.Part, tool string) bool {
		return !k.in.Cfg.NoMasking && !slices.Contains(k.in.Cfg.UnmaskedTools, tool) &&
			(p.Kind == message.PartMedia || len(p.Text) > tuning.shortResultBytes && !p.Failed && !gist.Failed(p.Text))
	}
	maskStep := func(s *history.Step, outputs bool) {
		tools := s.Tools()
		for _, e := range s.Entries {
			var cuts []history.Cut
			if outputs && mayShorten(s, e) {
				cuts = k.in.OutputCuts(e, tools, worthMasking)
			}
			if len(cuts) == 0 && (e.Recalled() == "" || s.InUse != "") {
				continue
			}
			if gain := k.gain(e, cuts); gain > 0 {
				ed.Messages, ed.Cuts, size = append(ed.Messages, e.Msg.ID), append(ed.Cuts, cuts...), size-gain
			}
		}
	}
	for i, s := range steps {
		if size > k.goal {
			maskStep(s, i < recent && (!keptOnRequest(s) || size > k.hardLessRecord()))
		}
	}
	if slices.Sort(ed.Messages); len(ed.Messages) > 0 {
		k.add(ed)
	}
}

// gain returns what the cuts would save.
func (d *draft) gain(e *history.Entry, cuts []history.Cut) int {
	trial := *e
	trial.SetRecalled("")
	trial.SetCuts(cuts, nil)
	return d.in.Counter.Entry(e) - d.in.Counter.Message(trial.Current())
}

// OutputCuts returns the cuts that put stubs in place of an entry's tool output, or
// of what is chosen if that is not nil.
func (in Planner) OutputCuts(e *history.Entry, tools map[*message.Part]string, chosen func(p *message.Part, tool string) bool) []history.Cut {
	var cuts []history.Cut
	id := int(e.Msg.ID)
	for i := range e.Msg.Parts {
		p := &e.Msg.Parts[i]
		old, isCut := e.CutOf(i)
		switch {
		case p.Sealed || p.Kind != message.PartToolResult && (p.Kind != message.PartMedia || p.CallID == "" || isCut):
		case isCut && markup.IsStub(old, id) || chosen != nil && !chosen(p, tools[p]):
		case p.Kind == message.PartMedia:
			cuts = append(cuts, history.Cut{Message: e.Msg.ID, Part: i, Text: history.Text(markup.MediaStub(id))})
		default:
			// Of what the model asked to forget, only a failure is quoted.
			failed, words, rules := p.Failed || gist.Failed(p.Text), "", folderRules(*p)
			if failed || chosen != nil && rules == "" {
				words = strings.Join(gist.Lines(in.Withhold(p.Text), tuning.stubBytes), " | ")
			}
			cuts = append(cuts, history.Cut{Message: e.Msg.ID, Part: i, Text: history.Text(markup.OutputStub(id, tools[p], failed, p.Text, words, in.Withhold(rules)))})
		}
	}
	return cuts
}

// shortenEdge clips an unusually large output that is too big to count as recent, where a stub
// would leave much of the room empty.
func (k *compaction) shortenEdge() {
	steps := k.byUse(k.steps())
	recent := k.firstRecent(steps)
	if recent == 0 || k.in.Cfg.NoMasking || steps[recent-1].Hold != history.Free || !usesTools(steps[recent-1]) || steps[recent-1].Has(message.PartMedia) {
		return
	}
	d, edge := k.draft, steps[recent-1:recent]
	exempt := slices.ContainsFunc(slices.Collect(maps.Values(edge[0].Tools())), func(tool string) bool { return slices.Contains(k.in.Cfg.UnmaskedTools, tool) })
	spare := k.goal - k.base - k.cost(freeSteps(steps[recent:])) - k.stepCost(steps[len(steps)-1])
	if !exempt && spare > portion(k.goal-k.base, tuning.leastEdge) && k.cost(edge) > max(spare, 2*k.in.usualStep()) {
		k.draft = d.clipDownTo(d.size-d.cost(edge)+spare, tuning.shortResultBytes, func(keep int) *draft {
			return d.clipSteps(edge, keep, outputs, "too big to keep whole")
		})
	}
}
