package contextmgr

import (
	"slices"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

// mask shortens old steps until the draft is down to its goal: their tool output,
// the long values in their calls, and text that was recalled into them.
func (k *compaction) mask() {
	k.ledgerRoom = k.expectedLedger(k.target())
	d, goal, steps := k.draft, k.goal(), k.steps()
	recent := d.firstRecent(steps)
	ed := &edit{Kind: EditMask, Reason: "old tool output"}
	size := d.size
	for _, i := range maskOrder(steps) {
		s := steps[i]
		if size <= goal {
			break
		}
		spared := i >= recent || s.keptOnRequest()
		for _, e := range s.entries {
			if !s.mayShorten(e) || spared && size <= d.hardLessLedger() && e.recalled() == "" {
				continue
			}
			cuts := d.maskCuts(s, e)
			if len(cuts) == 0 && e.recalled() == "" {
				continue
			}
			if gain := d.gain(e, cuts); gain > 0 {
				ed.Messages, ed.Cuts, size = append(ed.Messages, e.msg.ID), append(ed.Cuts, cuts...), size-gain
			}
		}
	}
	if len(ed.Messages) > 0 {
		slices.Sort(ed.Messages)
		d.add(ed)
	}
}

// gain returns what the cuts would save.
func (d *draft) gain(e *entry, cuts []cut) int {
	trial := *e
	trial.setRecalled("")
	for _, c := range cuts {
		trial.setCut(c, nil)
	}
	return d.in.counter.entry(e) - d.in.counter.message(trial.current())
}

// maskOrder returns the indexes of steps, oldest first, but with those whose
// every call was made again later at the front.
func maskOrder(steps []*step) []int {
	type call struct{ name, arguments string }
	later := map[call]bool{}
	var superseded, others []int
	for i, s := range slices.Backward(steps) {
		var calls []call
		for _, e := range s.entries {
			for _, p := range e.msg.Parts {
				if p.Kind == PartToolCall {
					calls = append(calls, call{p.Name, p.Text})
				}
			}
		}
		if len(calls) > 0 && !slices.ContainsFunc(calls, func(c call) bool { return !later[c] }) {
			superseded = append(superseded, i)
		} else {
			others = append(others, i)
		}
		for _, c := range calls {
			later[c] = true
		}
	}
	order := append(others, superseded...)
	slices.Reverse(order)
	return order
}

func (d *draft) maskCuts(s *step, e *entry) []cut {
	cfg := d.in.cfg
	if cfg.NoMasking {
		return nil
	}
	exempt := func(part int) bool {
		return len(cfg.UnmaskedTools) > 0 && slices.Contains(cfg.UnmaskedTools, s.toolOf(e, part))
	}
	cuts := slices.DeleteFunc(outputCuts(e), func(c cut) bool {
		p := e.msg.Parts[c.Part]
		return exempt(c.Part) || len(p.Text) <= 2*len(c.Text) && !e.msg.has(PartMedia)
	})
	for i, p := range e.msg.Parts {
		if p.Kind == PartToolCall && !p.Sealed && len(p.Text) > 2*tuning.maskedArgumentBytes && !exempt(i) {
			cuts = append(cuts, cut{e.msg.ID, i, text(clip.JSON(p.Text, tuning.maskedArgumentBytes, markup.ClipMarker(int(e.msg.ID))))})
		}
	}
	return slices.DeleteFunc(cuts, func(c cut) bool {
		old, isCut := e.cutOf(c.Part)
		return isCut && len(old) <= len(c.Text)
	})
}

// outputCuts returns the cuts that put stubs in place of an entry's tool output.
func outputCuts(e *entry) []cut {
	var cuts []cut
	for i, p := range e.msg.Parts {
		switch {
		case p.Sealed:
		case p.Kind == PartToolResult:
			cuts = append(cuts, cut{e.msg.ID, i, text(markup.OutputStub(int(e.msg.ID)))})
		case p.Kind == PartMedia && p.CallID != "":
			// The result's own stub speaks for its media, unless it may not have one.
			stub := markup.MediaStub(int(e.msg.ID))
			if slices.ContainsFunc(e.msg.Parts, func(r Part) bool { return r.Kind == PartToolResult && r.CallID == p.CallID && !r.Sealed }) {
				stub = ""
			}
			cuts = append(cuts, cut{e.msg.ID, i, text(stub)})
		}
	}
	return cuts
}
